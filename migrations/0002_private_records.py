"""Format 1 to 2: bots' memory moves from labels, which anyone could read, to records of its own under the same seq.

Every other record of format 1 is valid as it is. The number in each opening record changes, which makes an older
release refuse the log where it would misread it. In a log with no memory that is one byte, overwritten in place, and
any other log is replaced in one rename. So a kill leaves each file old or new.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path

import msgspec

from meadows.events.disk import OWNER_ONLY, Disk
from meadows.events.layout import Layout
from meadows.events.loading import Progress, first_line
from meadows.events.migrating import format_of

_NUMBER = re.compile(rb'(?<!\\)"format"\s*:\s*(1)')
_MEMORY = b'"memory"'


def migrate(layout: Layout, disk: Disk, progress: Progress) -> None:
    old = [path for path in layout.group_logs() + layout.private_logs() if format_of(path) == 1]
    if old:  # These go first, so that a run after a kill comes back to them.
        old = [path for path in layout.archives() if format_of(path) == 1] + old
        for path in (*layout.originals.glob("*"), *old):
            with suppress(PermissionError):  # The file is someone else's, who has chosen to share it.
                path.chmod(OWNER_ONLY if path.is_file() else 0o700)
    for path in old:
        if not (found := _NUMBER.search(opening := first_line(path))):
            continue
        with path.open("rb") as file:
            at = file.read(len(opening) + 65_536).index(opening) + found.start(1)
        if any(_MEMORY in block for block in _blocks(path, progress)):
            disk.create(path, _converted(path, at))
        else:
            with FileIO(path, "r+") as raw:
                raw.seek(at)
                disk.write(raw, b"2")
                disk.sync(raw)


def _blocks(path: Path, progress: Progress) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(1 << 20) + file.readline():
            progress(len(block))
            yield block


def _converted(path: Path, number_at: int) -> Iterator[bytes]:
    for count, block in enumerate(_blocks(path, lambda size: None)):
        if not count:
            block = block[:number_at] + b"2" + block[number_at + 1 :]
        yield b"\n".join(_as_memory(line) if _MEMORY in line else line for line in block.split(b"\n"))


def _as_memory(line: bytes) -> bytes:
    """The SDK wrote each change as one label, `memory`, with the bot as its origin and the key in its metadata."""
    try:
        record = msgspec.json.decode(line)
        (label,) = record["labels"]
        change, bot = label["metadata"], record["applied_by"]
        if (label["label"], label["origin"]) != ("memory", bot) or not isinstance(change["key"], str):
            return line
        if not change.keys() <= {"key", "value"}:
            return line
        head = {"event": "memory_set", "seq": record["seq"], "timestamp": record["timestamp"], "user_id": bot}
        return msgspec.json.encode({**head, **change, "message_id": record["target_msg_id"]})
    except (ValueError, TypeError, KeyError):
        return line
