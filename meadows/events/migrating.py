"""Runs the numbered migrations that bring a directory's logs to the current format."""

import json
import runpy
from codecs import BOM_UTF8
from itertools import chain, islice
from pathlib import Path
from typing import Any

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.loading import UTF_16_MARKS, Progress
from meadows.events.records import FORMAT

_PACKAGE = Path(__file__).parents[1]
_FOLDERS = (_PACKAGE / "migrations", _PACKAGE.parent / "migrations")
"""Where they are in the wheel, and in a checkout."""


class NewerFormat(Exception):
    pass


def format_of(path: Path) -> int | None:
    """The format that a log's first record names: 0 for one that names none, None for a damaged or empty one."""
    with path.open("rb") as file:
        lines = (line for line in file if line.removeprefix(BOM_UTF8).strip())
        first = next(lines, b"")
        if not first or first.startswith(UTF_16_MARKS):
            return None
        if isinstance(version := _fields(first).get("format"), int):
            return version
        return None if any(map(_is_numbered, chain([first], islice(lines, 100)))) else 0


def _is_numbered(line: bytes) -> bool:
    """A `seq` shows that a log is ours. Only a whole record can say that the key is merely in its metadata."""
    return "seq" in fields if (fields := _fields(line)) else b'"seq":' in line


def _fields(line: bytes) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def migrate(layout: Layout, disk: Disk, progress: Progress) -> None:
    """Each migration finds its own work, and may be killed and run again."""
    for path in layout.group_logs() + layout.private_logs():
        if (version := format_of(path) or 0) > FORMAT:
            raise NewerFormat(
                f"{path} has log format {version}, and this release reads up to {FORMAT}. "
                "Upgrade meadows-hub; nothing was changed."
            )
    folder = next(folder for folder in _FOLDERS if folder.is_dir())
    for script in sorted(folder.glob("[0-9]*.py")):
        runpy.run_path(str(script))["migrate"](layout, disk, progress)
