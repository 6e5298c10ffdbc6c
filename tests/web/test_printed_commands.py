"""After `make run`, the commands that the hub and the page print work as printed, with no `meadows` on PATH."""

import asyncio
import os
import re
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.support.wire import until

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(sys.platform == "win32" or not shutil.which("make"), reason="it needs make and sh")


@pytest_asyncio.fixture(loop_scope="session")
async def type_in(tmp_path):
    """Starts a command in a folder that is as `make run` leaves a clone, and waits for a pattern in its output."""
    script, started = tmp_path / ".venv" / "bin" / "meadows", []
    script.parent.mkdir(parents=True)
    script.write_text(f"#!{sys.executable}\nfrom meadows.cli import main\n\nmain()\n")
    script.chmod(0o755)
    shutil.copy(ROOT / "Makefile", tmp_path)
    for name in ("pyproject.toml", ".venv/bin/python", ".venv/.run"):
        (tmp_path / name).touch()
    folders = [each for each in os.get_exec_path() if not shutil.which("meadows", path=each)]
    environment = {**os.environ, "PATH": os.pathsep.join(folders), "PYTHONPATH": str(ROOT), "MAKEFLAGS": ""}

    async def run(command, wanted):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.out"
        with path.open("wb") as output:
            options = {"cwd": tmp_path, "env": environment, "stdout": output, "stderr": output}
            started.append(await asyncio.create_subprocess_shell(command, start_new_session=True, **options))
        return (await until(lambda: re.search(wanted, path.read_text("utf-8"), re.DOTALL))).groups()

    yield run
    for shell in started:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        await shell.wait()


async def test_a_moderator_signs_in_and_runs_a_bot(type_in, visit):
    url, advice = await type_in("make run MEADOWS_PORT=0", r"(http://\S+)/#token=.*stop it and (.*?)\n")
    assert advice == "add MEADOWS_HOST=0.0.0.0 after `make run`"
    second = f"make run MEADOWS_MESSAGES_DIR=other MEADOWS_PORT={url.rpartition(':')[2]}"
    await type_in(second, r"For another, add MEADOWS_PORT=\d+ after `make run`")

    host = await visit()
    await host.page.goto(url)
    (token,) = await type_in(await host.page.locator("code").inner_text(), r"(\S+)\n")
    await host.page.goto(f"{url}/#token={token}")
    await host.button("Invite").click()
    await host.button("A bot").click()
    await host.dialog.get_by_label("Name").fill("Quiz-Master")
    await host.button("Create invite").click()
    command = await host.dialog.get_by_label("Command that runs").input_value()
    await host.button("Done").click()
    (run, greeting) = await type_in(command, r"(\S+ bot run \S+)\n.*(@\S+ greet Ada)")
    assert command.endswith(run)
    await host.say(greeting)
    await expect(host.row("Hello, Ada!")).to_be_visible()
