"""The published packages. They are also imported as `meadows`, so they need an environment of their own."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from interop.rig import PEERS, Unavailable
from interop.rig.conda import conda_command

PACKAGES = [f"meadows-{name}==0.1.0" for name in ("server", "bot", "client", "web", "tui")]


def add_python_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--peer-python",
        metavar="PATH",
        default=os.environ.get("MEADOWS_PEER_PYTHON"),
        help="a Python with the published 0.1.0 packages (or MEADOWS_PEER_PYTHON); by default one is made in .peer/",
    )


def published_python(given: str | None) -> Path:
    if given:
        if not (found := shutil.which(given)):
            raise Unavailable(f"{given} is not a program. Name a Python, or leave --peer-python out to have one made.")
        return Path(found).absolute()  # not resolved: a venv's Python is a link
    home = PEERS / "published"
    finished = home / "installed"
    if not finished.exists():
        print(f"Installing the published packages in {home}", file=sys.stderr)
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run(_creation_command(home), check=True, stdout=sys.stderr)
        subprocess.run([_python_in(home), "-m", "pip", "install", "--quiet", *PACKAGES], check=True, stdout=sys.stderr)
        finished.touch()
    return _python_in(home)


def _creation_command(home: Path) -> list[str]:
    # A version manager's shim may be on PATH with no interpreter behind it.
    if (python := shutil.which("python3.14")) and not subprocess.run([python, "-V"], capture_output=True).returncode:
        return [python, "-m", "venv", str(home)]
    if command := conda_command(home, "python=3.14", "pip"):
        return command
    raise Unavailable("The published packages need Python 3.14. Put python3.14, micromamba or conda on PATH.")


def _python_in(home: Path) -> Path:
    return next(path for name in ("bin/python", "Scripts/python.exe", "python.exe") if (path := home / name).exists())
