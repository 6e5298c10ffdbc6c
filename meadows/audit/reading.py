"""Reading a log that a server may be writing: in blocks, with no lock, and with no file held open."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from msgspec import Struct

from meadows.audit.logs import LogFile, format_problem
from meadows.erasure.salvage import pieces_of
from meadows.events.layout import Layout
from meadows.events.loading import is_json
from meadows.events.records import Record, decode
from meadows.protocol.program import PROGRAM
from meadows.protocol.times import as_timestamp, moment

BLOCK_BYTES = 1 << 18
_TIMESTAMP_CHARS = len("2027-01-01T00:00:00.000000Z")

Warn = Callable[[str], None]
"""Told of whatever had to be left out."""


class Line(Struct, gc=False):
    log: LogFile
    number: int
    text: bytes


class Entry(Line, gc=False):
    record: Record


class Damage(Line, gc=False):
    reason: str


class Scanner:
    """Each call goes on from where the last one stopped, up to the end that the file had when it began."""

    def __init__(self, log: LogFile, block_bytes: int = BLOCK_BYTES) -> None:
        self.log = log
        self.unfinished = b""
        """A last line that is still being written, or that a crash cut short. Nobody has been told of it."""
        self._block_bytes = block_bytes
        self._position = 0
        self._number = 1
        self._last_read = b""

    def lines(self, wanted: Callable[[bytes], bool] | None = None) -> Iterator[Entry | Damage]:
        """Blocks that are not `wanted` are not decoded, which is most of the cost."""
        log = self.log
        for block in self._blocks():
            is_first, first = not self._position, self._number
            self._position += len(block)
            self._number += block.count(b"\n")
            if wanted and not wanted(block):
                continue
            for number, text in enumerate(BytesIO(block.removeprefix(BOM_UTF8) if is_first else block), first):
                try:
                    record = decode(text)
                except ValueError as problem:
                    if not text.isspace():
                        yield Damage(log, number, text, _reason(text, problem))
                else:
                    yield Entry(log, number, text, record)

    def entries(self, warn: Warn, wanted: Callable[[bytes], bool] | None = None) -> Iterator[Entry]:
        """The records alone, with their times in UTC. Nothing is passed over in silence."""
        path = self.log.path
        try:
            if not self._position and (problem := format_problem(self.log)):
                warn(f"{path} {problem}")
                return
            for line in self.lines(wanted):
                if isinstance(line, Entry):
                    if len(time := line.record.timestamp) != _TIMESTAMP_CHARS or time[-1] != "Z" or time[10] != "T":
                        with suppress(ValueError, OverflowError):  # Another program wrote it.
                            line.record.timestamp = as_timestamp(moment(time))
                    yield line
                else:
                    warn(f"{path}:{line.number}: left out, since {line.reason}. Run `{PROGRAM} log verify`.")
        except OSError as failure:
            warn(f"{path} was not read to its end: {failure.strerror or failure}.")

    def is_in_step(self) -> bool:
        """False once what was read has been cut back, repaired or replaced by a new group's log."""
        return self._read(self.log.path, 0) is not None

    def _blocks(self) -> Iterator[bytes]:
        path, self.unfinished = self.log.path, b""
        end = path.stat().st_size
        while self._position < end and not self.unfinished:
            if (block := self._read(path, self._block_bytes)) is None:
                path, block = self._find_archived()
            if not block.endswith(b"\n") and _is_unfinished(last := block[block.rfind(b"\n") + 1 :]):
                block, self.unfinished = block[: -len(last)], last
            if not block:
                return
            self._last_read = (self._last_read + block[-256:])[-256:]
            yield block

    def _read(self, path: Path, size: int) -> bytes | None:
        """Whole lines from the position on; None if this is not the file that was read up to there."""
        try:
            with path.open("rb") as file:
                file.seek(self._position - len(self._last_read))
                if file.read(len(self._last_read)) != self._last_read:
                    return None
                return file.read(size) + file.readline() if size else b""
        except FileNotFoundError:
            return None

    def _find_archived(self) -> tuple[Path, bytes]:
        """A group may be deleted while it is read."""
        for path in Layout(self.log.path.parent).archive.glob(f"{self.log.group_id}.*.jsonl"):
            if self._last_read and (block := self._read(path, self._block_bytes)) is not None:
                return path, block
        raise OSError("it was changed meanwhile; run the command again")


def _is_unfinished(line: bytes) -> bool:
    is_cut_short = bool(line.removeprefix(BOM_UTF8).strip()) and not is_json(line)
    return is_cut_short and not any(record for _, record in pieces_of(line))


def _reason(line: bytes, problem: ValueError) -> str:
    if isinstance(problem, UnicodeDecodeError) or line.decode(errors="ignore").encode() != line:
        return "it is not UTF-8"
    if nuls := line.count(b"\0"):
        return f"it holds {nuls:,} NUL bytes"
    if b"}\r{" in line:
        return "its records are separated by CR alone"
    return f"it is not one whole record ({str(problem)[:200]})"
