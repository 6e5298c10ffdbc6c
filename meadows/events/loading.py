"""Reading a log at start. Only a torn last line is ever passed over, and that is kept and reported."""

import json
import logging
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from meadows.events.layout import free_path
from meadows.events.records import GroupCreated, Record, StreamOpened, decode, decode_as_written
from meadows.events.stream import Stream

logger = logging.getLogger("meadows")

_BLOCK_BYTES = 1 << 16
UTF_16_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE)

Progress = Callable[[int], None]
"""Told of each further count of bytes read."""


class Damaged(Exception):
    def __init__(
        self, path: Path, line_number: int, reason: str, remedy: str = "Stop the server and run `meadows log repair`."
    ) -> None:
        super().__init__(f"{path.name} is damaged at line {line_number}: {reason}. {remedy}")


def load(stream: Stream, progress: Progress) -> Iterator[list[Record]]:
    """Yield the file's records in batches, and leave the stream ready to be appended to."""
    reading = _Reading(stream)
    with stream.path.open("rb") as file:
        mark = file.read(len(BOM_UTF8))
        if mark.startswith(UTF_16_MARKS):
            raise Damaged(stream.path, 1, "it was saved as UTF-16", "Save it as UTF-8 and start again.")
        stream.offsets[0] = file.seek(len(mark) if mark == BOM_UTF8 else 0)
        last_line = b""
        while block := file.readlines(_BLOCK_BYTES):
            start, last_line = stream.offsets[-1], block[-1]
            yield reading.take_clean(block) or list(reading.take_one_by_one(block))
            progress(stream.offsets[-1] - start)
    if not reading.next_seq:
        raise Damaged(stream.path, 1, "the log's opening record is missing")
    stream.last_seq = stream.synced_seq = reading.next_seq - 1
    _mend_end(stream, reading.torn, whole=last_line.endswith(b"\n"))


class _Reading:
    def __init__(self, stream: Stream) -> None:
        self.next_seq = 0
        self.torn = b""
        self._stream = stream
        self._line_number = 0

    def take_clean(self, block: list[bytes]) -> list[Record] | None:
        """The quick way, for a block that is all records as the server writes them, and in order."""
        records = decode_as_written(block) if self.next_seq else None
        if not records or [each.seq for each in records] != list(range(self.next_seq, self.next_seq + len(block))):
            return None
        offsets = self._stream.offsets
        offsets.extend(accumulate(map(len, block), initial=offsets.pop()))
        self.next_seq += len(block)
        self._line_number += len(block)
        return records

    def take_one_by_one(self, block: list[bytes]) -> Iterator[Record]:
        offsets = self._stream.offsets
        for line in block:
            self._line_number += 1
            try:
                record = decode(line)
            except ValueError as problem:
                if line.isspace():
                    offsets[-1] += len(line)
                elif line.endswith(b"\n") or is_json(line):
                    raise self._damage(str(problem)) from None
                else:
                    self.torn = line
                continue
            if not self.next_seq:
                if not isinstance(record, (GroupCreated, StreamOpened)) or record.seq < 1:
                    raise self._damage("the log's opening record is missing")
                self._stream.first_seq = self.next_seq = record.seq
            if record.seq != self.next_seq:
                raise self._damage(f"its seq is {record.seq} where {self.next_seq} is due")
            self.next_seq += 1
            offsets.append(offsets[-1] + len(line))
            yield record

    def _damage(self, reason: str) -> Damaged:
        return Damaged(self._stream.path, self._line_number, reason)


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
