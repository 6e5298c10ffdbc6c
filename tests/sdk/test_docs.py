"""Each Python block in these pages names its file in a comment. The files are written out and run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from meadows.cli.scaffold import write_bot

DOCS = Path(__file__).parents[2] / "docs"
EARLIER = Path(__file__).with_name("earlier_manual")


def blocks(page, manual=DOCS):
    found = re.findall(r"^```python\n(.*?)^```", (manual / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [re.fullmatch(r"# (\w+\.py)\n(.*)", block, re.DOTALL).groups() for block in found]


def write_out(page, folder, manual):
    for name, code in blocks(page, manual):
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write(code)


@pytest.mark.parametrize("manual", [DOCS, EARLIER], ids=["today", "earlier"])
def test_the_tests_on_the_pages_pass_against_their_bots(manual, tmp_path):
    for page in ("first-bot.md", "sdk.md", "temporal-bots.md"):
        write_out(page, tmp_path, manual)
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # Other plugins are slow to load.
    command = [sys.executable, "-m", "pytest", "-p", "meadows.testing.plugin"]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()


def test_the_tutorial_shows_the_bot_that_the_command_writes(tmp_path):
    assert write_bot("hello", tmp_path)[0].read_text() == blocks("first-bot.md")[0][1]


@pytest.mark.parametrize("manual", [DOCS, EARLIER], ids=["today", "earlier"])
def test_the_client_example(hub, manual, tmp_path):
    write_out("sdk.md", tmp_path, manual)
    environment = {**os.environ, "MEADOWS_SERVER_URL": hub.url, "MEADOWS_JWT_TOKEN": hub.token("ada")}
    printed = subprocess.check_output([sys.executable, "report.py"], cwd=tmp_path, env=environment, text=True)
    assert printed == "100 messages so far\n"
