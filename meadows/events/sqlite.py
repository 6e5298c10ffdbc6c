"""Opening one of the hub's SQLite files."""

import os
import sqlite3
from pathlib import Path


def open_database(path: Path) -> sqlite3.Connection:
    """Only this process uses it, so SQLite need not map a file, which would kill the hub if someone emptied it."""
    if not path.exists():
        path.touch(0o600)
    address = path.absolute().as_uri() + ("?vfs=unix-excl" if os.name == "posix" else "")
    return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
