"""Files that a tool writes under sudo. The server must still own them, or it could not open them."""

import os
import sys
from pathlib import Path


def give_to_owner(like: os.stat_result, *paths: Path) -> None:
    if sys.platform != "win32" and os.geteuid() == 0:
        for path in paths:
            os.chown(path, like.st_uid, like.st_gid, follow_symlinks=False)
