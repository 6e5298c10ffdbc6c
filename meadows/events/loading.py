"""Reading a log at start. Only a torn last line is ever passed over, and that is kept and reported."""

import json
import logging
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from pathlib import Path

from meadows.events.layout import free_path
from meadows.events.records import GroupCreated, Record, StreamOpened, decode
from meadows.events.stream import Stream

logger = logging.getLogger("meadows")

UTF_16_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE)

Progress = Callable[[int], None]
"""Told of each further count of bytes read."""


class Damaged(Exception):
    def __init__(
        self, path: Path, line_number: int, reason: str, remedy: str = "Stop the server and run `meadows log repair`."
    ) -> None:
        super().__init__(f"{path.name} is damaged at line {line_number}: {reason}. {remedy}")


def load(stream: Stream, progress: Progress) -> Iterator[Record]:
    """Yield the file's records, and leave the stream ready to be appended to."""
    path, offsets = stream.path, stream.offsets
    number = expected = 0
    torn = line = b""
    with path.open("rb") as file:
        mark = file.read(len(BOM_UTF8))
        if mark.startswith(UTF_16_MARKS):
            raise Damaged(path, 1, "it was saved as UTF-16", "Save it as UTF-8 and start again.")
        offsets[0] = position = len(mark) if mark == BOM_UTF8 else 0
        file.seek(position)
        while block := file.readlines(1 << 20):
            block_start = position
            for line in block:
                number += 1
                position += len(line)
                try:
                    record = decode(line)
                except ValueError as problem:
                    if line.isspace():
                        offsets[-1] = position
                    elif line.endswith(b"\n") or is_json(line):
                        raise Damaged(path, number, str(problem)) from None
                    else:
                        torn = line
                    continue
                if record.seq != expected or not expected:
                    if expected:
                        raise Damaged(path, number, f"its seq is {record.seq} where {expected} is due")
                    if not isinstance(record, (GroupCreated, StreamOpened)) or record.seq < 1:
                        raise Damaged(path, number, "the log's opening record is missing")
                    stream.first_seq = expected = record.seq
                expected += 1
                offsets.append(position)
                yield record
            progress(position - block_start)
    if not expected:
        raise Damaged(path, 1, "the log's opening record is missing")
    stream.last_seq = stream.synced_seq = expected - 1
    _mend_end(stream, torn, whole=line.endswith(b"\n"))


def is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _mend_end(stream: Stream, torn: bytes, *, whole: bool) -> None:
    """Also syncs: a killed server may have written records that are still only in the page cache."""
    disk, path = stream.disk, stream.path
    if torn:
        kept = free_path(path.with_suffix(".torn"))
        disk.create(kept, [torn], 0o600)
        disk.truncate(path, stream.offsets[-1])
        logger.warning("%s ended in a torn line, which nobody had been told of. It is in %s.", path, kept)
    else:
        ending = b"" if whole else b"\n"
        disk.append(path, ending)
        stream.offsets[-1] += len(ending)
