"""What a damaged log still holds: runs of consecutive records, and the remains of others."""

from array import array
from dataclasses import dataclass, field

from meadows.audit.logs import LogFile
from meadows.audit.reading import Damage, Line, Scanner
from meadows.audit.salvage import split_records
from meadows.audit.verifying import opens
from meadows.events.records import Record


@dataclass(eq=False)
class Run:
    """Records that follow each other in the file and in seq. Memory holds where they lie, not what they say."""

    line_number: int
    first: Record
    last: Record
    starts: "array[int]" = field(default_factory=lambda: array("Q"))
    ends: "array[int]" = field(default_factory=lambda: array("Q"))

    @property
    def seqs(self) -> range:
        return range(self.first.seq, self.first.seq + len(self.starts))


@dataclass
class Remains:
    after: Record | None
    """The record before them in the file."""
    data: bytes


class Survey:
    def __init__(self, log: LogFile) -> None:
        self.log = log
        self.runs: list[Run] = []
        self.remains: list[Remains] = []
        self.damaged_lines = 0
        self.recovered = 0
        """Whole records that were found in damaged lines."""
        scanner = Scanner(log)
        stretch: list[Damage] = []
        for line in scanner.lines():
            if stretch and not _continues(stretch[-1], line):
                self._salvage(stretch)
                stretch = []
            if isinstance(line, Damage):
                stretch.append(line)
            else:
                self._add(line.number, line.offset, line.offset + len(line.text), line.record)
        if stretch:
            self._salvage(stretch)
        self.unfinished = scanner.unfinished
        openings = (run for run in self.runs if opens(log, run.first))
        self.opening = max(openings, key=lambda run: len(run.seqs), default=None)

    def _salvage(self, stretch: list[Damage]) -> None:
        number, offset = stretch[0].number, stretch[0].offset
        found, remains = split_records(b"".join(line.text for line in stretch))
        self.damaged_lines += len(stretch)
        self.recovered += len(found)
        for at, data in enumerate(remains):
            if data:
                self.remains.append(Remains(self.runs[-1].last if self.runs else None, data))
            if at < len(found):
                self._add(number, offset + found[at].start, offset + found[at].end, found[at].record)

    def _add(self, line_number: int, start: int, end: int, record: Record) -> None:
        if not self.runs or record.seq != self.runs[-1].last.seq + 1:
            self.runs.append(Run(line_number, record, record))
        run = self.runs[-1]
        run.last = record
        run.starts.append(start)
        run.ends.append(end)


def _continues(earlier: Damage, later: Line) -> bool:
    """A record that was spread over several lines goes on until one begins with a brace."""
    adjoins = earlier.offset + len(earlier.text) == later.offset
    return adjoins and isinstance(later, Damage) and not later.text.startswith(b"{")
