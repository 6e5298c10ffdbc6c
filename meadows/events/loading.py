"""Reading a log from where its stream stands. Only a torn last line is passed over, and that is kept and reported."""

import json
import logging
import os
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from itertools import accumulate
from pathlib import Path

from meadows.events.layout import free_path
from meadows.events.records import GroupCreated, Record, StreamOpened, decode, decode_as_written
from meadows.events.stream import Stream
from meadows.protocol.program import PROGRAM

logger = logging.getLogger("meadows")

_BATCH_BYTES = 1 << 16
_LONGEST_LINE_BYTES = 4_000_000
UTF_16_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE)

Progress = Callable[[int], None]
"""Told of each further count of bytes read."""
Batch = list[tuple[Record, int]]
"""Records, each with the offset at which its line ends."""


class Damaged(Exception):
    """A log that cannot be served as it is."""


def damaged_at(
    path: Path, offset: int, reason: str, remedy: str = f"Stop the server and run `{PROGRAM} log repair`."
) -> Damaged:
    line_number = 1 + sum(chunk.count(b"\n") for chunk in chunks_of(path, 0, offset))
    return Damaged(f"{path.name} is damaged at line {line_number}: {reason}. {remedy}")


def chunks_of(path: Path, start: int, end: int) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        file.seek(start)
        while start < end and (chunk := file.read(min(end - start, 1 << 20))):
            start += len(chunk)
            yield chunk


def checksum_of(chunks: Iterable[bytes]) -> int:
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    return checksum


def first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return next(filter(None, (line.removeprefix(BOM_UTF8).strip() for line in file)), b"")


def last_record(file: BufferedReader, size: int) -> tuple[int, Record | None]:
    """Where the last whole record ends, and that record. A line that is torn or still being written lies beyond."""
    start = file.seek(max(0, size - _LONGEST_LINE_BYTES))
    tail = file.read(size - start)
    end = len(tail)
    while end:
        line_start = tail.rfind(b"\n", 0, end - 1) + 1
        try:
            record = decode(tail[line_start:end].removeprefix(BOM_UTF8))
        except ValueError:
            end = line_start
        else:
            return start + max(end, tail.rfind(b"\n") + 1), record
    return size, None


def is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def load(stream: Stream, progress: Progress) -> Iterator[Batch]:
    """The records after the stream's synced bytes. The stream moves along, and can be appended to at the end."""
    path, disk = stream.path, stream.disk
    has_opening, torn = bool(stream.synced_bytes), b""
    with path.open("rb") as file:
        if file.read(2) in UTF_16_MARKS:
            raise damaged_at(path, 0, "it was saved as UTF-16", "Save it as UTF-8.")
        file.seek(stream.synced_bytes)
        while lines := file.readlines(_BATCH_BYTES):
            if not lines[-1].endswith(b"\n"):
                if is_json(lines[-1]) or lines[-1].isspace():
                    lines[-1] += b"\n"
                else:
                    torn = lines.pop()
            batch = (has_opening and _decode_clean(stream, lines)) or _decode_with_care(stream, lines, has_opening)
            data = b"".join(lines)
            stream.last_bytes = stream.synced_bytes = stream.synced_bytes + len(data)
            stream.checksum = zlib.crc32(data, stream.checksum)
            if batch:
                has_opening = True
                stream.last_seq = stream.synced_seq = batch[-1][0].seq
                yield batch
            progress(len(data))
        if not has_opening:
            raise damaged_at(path, 0, "the log's opening record is missing")
        if torn:
            kept = free_path(path.with_suffix(".torn"))
            disk.create(kept, [torn])
            disk.truncate(path, stream.synced_bytes)
            logger.warning("%s ended in a torn line, as a crash can leave. It is in %s.", path, kept)
        else:  # This also syncs: a killed server may have left records that are still only in the page cache.
            disk.append(path, b"\n" * (stream.synced_bytes - file.tell()))
        stream.recognise(os.fstat(file.fileno()))


def _decode_clean(stream: Stream, lines: list[bytes]) -> Batch | None:
    """The quick way, for lines that are all records as the server writes them, and in order."""
    records, due = decode_as_written(lines), stream.synced_seq + 1
    if not records or [each.seq for each in records] != list(range(due, due + len(lines))):
        return None
    ends = accumulate(map(len, lines), initial=stream.synced_bytes)
    next(ends)
    return list(zip(records, ends, strict=True))


def _decode_with_care(stream: Stream, lines: list[bytes], has_opening: bool) -> Batch:
    batch: Batch = []
    end, due = stream.synced_bytes, stream.synced_seq + 1
    for line in lines:
        start, end = end, end + len(line)
        if (text := line if start else line.removeprefix(BOM_UTF8)).isspace():
            continue
        try:
            record = decode(text)
        except ValueError as problem:
            raise damaged_at(stream.path, start, str(problem)) from None
        if not has_opening:
            if not isinstance(record, (GroupCreated, StreamOpened)) or record.seq < 1:
                raise damaged_at(stream.path, start, "the log's opening record is missing")
            has_opening, due = True, record.seq
        if record.seq != due:
            raise damaged_at(stream.path, start, f"its seq is {record.seq} where {due} is due")
        due += 1
        batch.append((record, end))
    return batch
