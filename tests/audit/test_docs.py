"""Runs the examples of docs/auditing.md in order, on the sample directory."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "auditing.md"


def test_the_examples_print_what_the_page_says(directory):
    if not all(map(shutil.which, ("bash", "jq"))) and not os.environ.get("CI"):
        pytest.skip("bash or jq is absent")
    blocks = "".join(re.findall(r"```console\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))
    examples = [example.split("\n", 1) for example in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]
    assert len(examples) > 10
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, expected in examples:
        script = ["bash", "-c", f"exec 2>&1; {command}"]
        printed = subprocess.run(script, cwd=directory.parent, env=environment, capture_output=True, encoding="utf-8")
        assert printed.stdout == expected, command
