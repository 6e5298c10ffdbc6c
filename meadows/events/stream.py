"""One log file: it numbers the records, appends them, and reads bytes back.

The hub must be the file's only writer, but an operator can replace, rotate or edit it at any time. So the file is
compared with what the hub left there before each event that reads it, and around each commit. Nothing is
acknowledged into a file that has stopped being the log, and nothing is read from one at offsets that no longer hold.
"""

import asyncio
import os
import zlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from io import FileIO
from pathlib import Path
from typing import NamedTuple, Protocol

import aiofiles.threadpool

from meadows.events.disk import Disk
from meadows.events.records import Record, StreamOpened, encode
from meadows.events.stale import Stale

_GAP_BYTES = 8_192
"""Reading over a gap of this size costs less than a second read."""
_DENSE_BYTES = 1_000
"""With a line in each stretch of this size, looking for gaps would cost more than reading over them."""


class LogChanged(Stale):
    def __init__(self, stream: "Stream") -> None:
        super().__init__(f"{stream.path.name} was changed by another program")
        self.stream = stream


class Span(Protocol):
    """Where a line lies, with any white space before it and the newline after it."""

    start: int
    end: int


class Stream:
    def __init__(self, disk: Disk, path: Path, first_seq: int = 1) -> None:
        self.disk = disk
        self.path = path
        self.last_seq = self.synced_seq = first_seq - 1
        self.last_bytes = self.synced_bytes = 0
        """The file's size once the unsynced lines are written, and its size without them."""
        self.checksum = 0
        """The CRC-32 of the synced bytes, by which the index recognises the log that it was made from."""
        self.modified_ns = 0
        self.unsynced: list[bytes] = []
        self._name = str(path)
        self._inode = 0
        self._opening_seq = self._earlier_opening_seq = first_seq
        self._is_being_written = False
        self._needs_trim = False
        self._is_all_on_disk = False
        """Not before our first write: a log that has just been restored may still be only in the system's cache."""

    def append(self, record: Record, line: bytes = b"") -> bytes:
        """Give the record its seq and hold its line for the next commit. One that comes with its line has its seq."""
        seq = self.last_seq + 1
        if not line:
            record.seq = seq
            line = encode(record)
        if type(record) is StreamOpened:
            self._earlier_opening_seq, self._opening_seq = self._opening_seq, record.seq
        self.last_seq = seq
        self.last_bytes += len(line) + 1
        self.unsynced.append(line)
        return line

    def take_back(self, record: Record) -> None:
        """Undoes the last `append`, whose line must not have gone into a write."""
        self.last_seq -= 1
        self.last_bytes -= len(self.unsynced.pop()) + 1
        if type(record) is StreamOpened:
            self._opening_seq = self._earlier_opening_seq

    @property
    def opening_seq(self) -> int:
        """It changes when the file is begun anew."""
        return self._opening_seq

    def begin_write(self) -> "Write":
        self._is_being_written = True
        if self._opening_seq > self.synced_seq:
            self.disk.forget(self.path)
        skipped = self._opening_seq - self.synced_seq - 1
        data, is_new_file = b"\n".join([*self.unsynced[max(skipped, 0) :], b""]), skipped >= 0
        size, checksum = (0, 0) if is_new_file else (self.synced_bytes, self.checksum)
        # The checksum is not left to the writing thread, which would wait for the interpreter's lock again after it.
        return Write(data, self.last_seq, size + len(data), zlib.crc32(data, checksum), is_new_file)

    def store(self, write: "Write") -> None:
        """Write and sync, or raise and leave the file as it was. Runs off the event loop."""
        if self._needs_trim:
            self._trim()
        if not self.synced_bytes and self.path.exists():
            raise LogChanged(self)
        try:
            if write.is_new_file:
                self.disk.create(self.path, [write.data])
            else:
                self.disk.append(self.path, write.data, to_synced=self._is_all_on_disk)
            self._is_all_on_disk = True
        except Exception:
            self._needs_trim = True
            self._trim()
            raise

    def finish_write(self, write: "Write") -> None:
        """Raises LogChanged if the lines went anywhere but to the end of the log."""
        status = self._status()
        if not status or status.st_size != write.size or not (write.is_new_file or status.st_ino == self._inode):
            raise LogChanged(self)
        del self.unsynced[: write.last_seq - self.synced_seq]
        self.synced_seq, self.synced_bytes, self.checksum = write.last_seq, write.size, write.checksum
        if write.is_new_file:
            self.last_bytes = write.size + sum(len(line) + 1 for line in self.unsynced)
        self.recognise(status)
        self._is_being_written = False

    def drop_unsynced(self) -> None:
        self.unsynced.clear()
        self.last_seq, self.last_bytes = self.synced_seq, self.synced_bytes
        self._opening_seq = 0 if self.synced_bytes else self.synced_seq + 1
        self._is_being_written = False
        if status := self._status():  # Cutting the failed write off has changed the file's time.
            self.modified_ns = status.st_mtime_ns

    def recognise(self, status: os.stat_result) -> None:
        """Take the file, as it is now, for the log."""
        self._inode, self.modified_ns = status.st_ino, status.st_mtime_ns

    def check(self) -> None:
        """Raises LogChanged unless the file is as the hub left it."""
        status = self._status()
        is_in_flux = self._is_being_written or self._needs_trim
        if not self.synced_bytes:
            is_ours = status is None or is_in_flux
        elif status is None:
            is_ours = False
        elif is_in_flux:
            is_being_replaced = self._opening_seq > self.synced_seq
            is_ours = is_being_replaced or (status.st_ino == self._inode and status.st_size >= self.synced_bytes)
        else:
            found = (status.st_ino, status.st_size, status.st_mtime_ns)
            is_ours = found == (self._inode, self.synced_bytes, self.modified_ns)
        if not is_ours:
            raise LogChanged(self)

    def lines(self, spans: Sequence[Span]) -> list[bytes]:
        """The lines at these spans, which are in ascending order."""
        return self._lines_by(self._read, spans) if spans else []

    def line(self, span: Span) -> bytes:
        return self._read(span.start, span.end).strip()

    def lines_in_thread(self, spans: Sequence[Span]) -> Awaitable[list[bytes]]:
        """The file is opened at once, so the read is unharmed if the log is archived meanwhile."""
        self.check()
        file = FileIO(self.path)

        def read(start: int, end: int) -> bytes:
            file.seek(start)
            return file.read(end - start)

        async def read_all() -> list[bytes]:
            with file:
                if len(list(_runs(spans))) > 1:  # With aiofiles, each block would be a trip to a thread.
                    return await asyncio.to_thread(self._lines_by, read, spans)
                file.seek(spans[0].start)
                return self._cut(spans, await aiofiles.threadpool.wrap(file).read(spans[-1].end - spans[0].start))

        return asyncio.shield(read_all())  # The file must not be closed under the thread.

    def _lines_by(self, read: Callable[[int, int], bytes], spans: Sequence[Span]) -> list[bytes]:
        return [line for run in _runs(spans) for line in self._cut(run, read(run[0].start, run[-1].end))]

    def _cut(self, run: Sequence[Span], block: bytes) -> list[bytes]:
        start = run[0].start
        if block[run[-1].end - start - 1 :] != b"\n":  # An edit has slipped in since the check.
            raise LogChanged(self)
        return [block[span.start - start : span.end - start - 1].strip() for span in run]

    def _read(self, start: int, end: int) -> bytes:
        try:
            return self.disk.read(self.path, start, end)
        except FileNotFoundError:
            raise LogChanged(self) from None

    def _status(self) -> os.stat_result | None:
        try:
            return os.stat(self._name)
        except FileNotFoundError:
            return None

    def _trim(self) -> None:
        if not self.synced_bytes:
            self.path.unlink(missing_ok=True)
        elif (status := self._status()) and status.st_ino == self._inode and status.st_size >= self.synced_bytes:
            self.disk.truncate(self.path, self.synced_bytes)
        self._needs_trim = False


class Write(NamedTuple):
    """What one commit adds to one file, with the file's size and checksum after that."""

    data: bytes
    last_seq: int
    size: int
    checksum: int
    is_new_file: bool


def _runs(spans: Sequence[Span]) -> Iterator[Sequence[Span]]:
    """Near neighbours share a read."""
    first = 0
    if spans[-1].end - spans[0].start > max(8 * _GAP_BYTES, len(spans) * _DENSE_BYTES):
        for at in range(1, len(spans)):
            if spans[at].start - spans[at - 1].end > _GAP_BYTES:
                yield spans[first:at]
                first = at
    yield spans[first:]
