"""What to call the `meadows` command in advice, so that the advice works as printed."""

import os
import shlex
import sys
from pathlib import Path

_started_as = Path(sys.argv[0] if sys.argv else "")

PROGRAM = shlex.quote(sys.argv[0]) if _started_as.name == "meadows" and not _started_as.is_absolute() else "meadows"
"""After `make run` it is not on PATH. An absolute path is never given, since strangers read some of the advice."""


def how_to_set(setting: str, value: object) -> str:
    """For one of `meadows serve`'s settings. Make takes no flags for it, but passes variables on."""
    if os.environ.get("MEADOWS_STARTED_BY") == "make":
        return f"add MEADOWS_{setting.upper()}={value} after `make run`"
    return f"add --{setting} {value}"
