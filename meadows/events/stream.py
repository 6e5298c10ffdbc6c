"""One log file: numbers its records, remembers where each lies, and reads them back by seq."""

import asyncio
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path

from meadows.events.disk import Disk
from meadows.events.records import Record, decode, encode


class Stream:
    def __init__(self, disk: Disk, path: Path, first_seq: int = 1, mode: int = 0o666) -> None:
        self.disk = disk
        self.path = path
        self.first_seq = first_seq
        self.last_seq = self.synced_seq = first_seq - 1
        self.offsets = array("Q", [0])
        """Record `first_seq + n` lies between entries n and n + 1, with any white space around it."""
        self.unsynced: list[bytes] = []
        self._mode = mode
        self._needs_trim = False

    @property
    def synced_bytes(self) -> int:
        return self.offsets[self.synced_seq + 1 - self.first_seq]

    def append(self, record: Record) -> bytes:
        """Give the record its seq and hold its line for the next commit."""
        record.seq = self.last_seq + 1
        line = encode(record)
        self.last_seq += 1
        self.unsynced.append(line)
        self.offsets.append(self.offsets[-1] + len(line) + 1)
        return line

    def store(self, lines: list[bytes]) -> None:
        """Write and sync lines, or raise and leave the file as it was. Runs off the event loop."""
        data = b"\n".join([*lines, b""])
        if self._needs_trim:
            self._trim()
        if not self.synced_bytes and self.path.exists():
            raise FileExistsError(f"{self.path.name} appeared after the start; restart to read it")
        try:
            if self.synced_bytes:
                self.disk.append(self.path, data)
            else:
                self.disk.create(self.path, [data], self._mode)
        except Exception:
            self._needs_trim = True
            self._trim()
            raise

    def mark_synced(self, count: int) -> None:
        self.synced_seq += count
        del self.unsynced[:count]

    def drop_unsynced(self) -> None:
        del self.offsets[len(self.offsets) - len(self.unsynced) :]
        self.unsynced.clear()
        self.last_seq = self.synced_seq

    def line(self, seq: int) -> bytes:
        if seq > self.synced_seq:
            return self.unsynced[seq - self.synced_seq - 1]
        at = seq - self.first_seq
        return self.disk.read(self.path, self.offsets[at], self.offsets[at + 1]).strip()

    def record(self, seq: int) -> Record:
        return decode(self.line(seq))

    def size_of(self, seq: int) -> int:
        at = seq - self.first_seq
        return self.offsets[at + 1] - self.offsets[at]

    def lines(self, seqs: Iterable[int]) -> Iterator[bytes]:
        """The lines of synced records in ascending order; near neighbours share a read."""
        offsets, block, block_start, block_end = self.offsets, b"", 0, 0
        for seq in seqs:
            start, end = offsets[seq - self.first_seq], offsets[seq - self.first_seq + 1]
            if end > block_end:
                block_start, block_end = start, max(end, start + 16_384)
                block = self.disk.read(self.path, block_start, block_end)
            yield block[start - block_start : end - block_start].strip()

    async def block_after(self, seq: int, last_seq: int, size: int) -> list[bytes]:
        """About `size` bytes of the synced lines after `seq`, read off the event loop."""
        at = seq + 1 - self.first_seq
        stop = bisect_right(self.offsets, self.offsets[at] + size, at + 1, last_seq + 1 - self.first_seq)
        data = await asyncio.to_thread(_read, self.path, self.offsets[at], self.offsets[stop])
        return [line for line in map(bytes.strip, data.split(b"\n")) if line]

    def _trim(self) -> None:
        if self.synced_bytes:
            self.disk.truncate(self.path, self.synced_bytes)
        else:
            self.path.unlink(missing_ok=True)
        self._needs_trim = False


def _read(path: Path, start: int, end: int) -> bytes:
    with path.open("rb", buffering=0) as file:
        file.seek(start)
        return file.read(end - start)
