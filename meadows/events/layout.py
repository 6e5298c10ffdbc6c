"""Where things lie in a messages directory."""

import re
import sys
from pathlib import Path

from meadows.protocol.group_ids import GROUP_ID

ARCHIVE_NAME = re.compile(rf"({GROUP_ID.pattern})\.([0-9]+)(?:-[0-9]+)?\.jsonl")


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.archive = root / "archive"
        self.private = root / "private"
        self.originals = root / "originals"
        self.index = root / "index"
        self.search_index = self.index / "search.sqlite"
        self.cluster_position = root / "cluster.json"
        self.lock = root / ".lock"

    def group_log(self, group_id: str) -> Path:
        return self.root / f"{group_id}.jsonl"

    def private_log(self, name: str) -> Path:
        return self.private / f"{name}.jsonl"

    def group_logs(self) -> list[Path]:
        return sorted(path for path in self.root.glob("*.jsonl") if GROUP_ID.fullmatch(path.stem))

    def private_logs(self) -> list[Path]:
        return sorted(self.private.glob("*.jsonl"))

    def archives(self, group_id: str = "*") -> list[Path]:
        return sorted(path for path in self.archive.glob(f"{group_id}.*.jsonl") if ARCHIVE_NAME.fullmatch(path.name))

    def archived_seqs(self) -> dict[str, int]:
        """The last seq of each deleted group. It stands in the name, so no archive is read at start."""
        last: dict[str, int] = {}
        for path in self.archive.glob("*.jsonl"):
            if named := ARCHIVE_NAME.fullmatch(path.name):
                last[named[1]] = max(last.get(named[1], 0), int(named[2]))
        return last

    def remove_search_index(self) -> None:
        """With the files that SQLite keeps beside it."""
        for path in self.index.glob(f"{self.search_index.name}*"):
            path.unlink()

    def free_archive_path(self, group_id: str, last_seq: int) -> Path:
        return free_path(self.archive / f"{group_id}.{last_seq}.jsonl")


def is_device_name(group_id: str) -> bool:
    """On Windows, a file such as `nul.jsonl` is a device, which would swallow the log."""
    return sys.platform == "win32" and bool(re.fullmatch("con|prn|aux|nul|(com|lpt)[0-9]", group_id))


def free_path(wanted: Path) -> Path:
    """`wanted`, or a numbered sibling if that is taken: nothing is ever overwritten."""
    path, number = wanted, 1
    while path.exists():
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")
    return path
