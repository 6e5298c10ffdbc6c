"""Programs from conda-forge."""

import shutil
from pathlib import Path


def conda_command(home: Path, *packages: str) -> list[str] | None:
    """What installs `packages` in `home`, or None on a machine with neither micromamba nor conda."""
    if not (conda := shutil.which("micromamba") or shutil.which("conda")):
        return None
    channel = ["--override-channels", "--channel", "conda-forge"]
    return [conda, "create", "--yes", "--quiet", "--prefix", str(home), *channel, *packages]
