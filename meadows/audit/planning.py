"""Which line of a damaged log goes at which seq. The log's lines are held in memory.

A good record keeps its seq, since clients and durable subscriptions resume by it. For the same reason no seq that may
have been used is left free: a place too many costs one line, and a place too few makes a client skip a new message.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import msgspec

from meadows.audit.logs import LogFile
from meadows.audit.reading import Entry, Scanner
from meadows.audit.verifying import opens
from meadows.erasure.salvage import pieces_of
from meadows.events.records import GroupDeleted, Record, UnknownRecord, decode
from meadows.protocol.text import counted

_LONGEST_GAP = 1_000_000
_GUESSED_PLACES = 1_000
"""The most that are held at either end on a guess. Whoever cut off a log's beginning does not want it all back."""
_SHORTEST_RECORD_BYTES = 90
_SEPARATORS = b" \t\r\n\xef\xbb\xbf"  # Files that were joined with `cat` have byte-order marks in the middle.


class NeedsAPerson(Exception):
    """Its text is the rest of a sentence that begins with the file's name."""


@dataclass(eq=False)
class _Run:
    """Records that follow each other in the file and in seq, and the damaged bytes that come next."""

    line_number: int
    first: int
    is_opening: bool = False
    lines: list[bytes] = field(default_factory=list)
    remains: list[bytes] = field(default_factory=list)

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1


class Plan:
    """`due_first_seq` is where the log should begin, as far as the directory tells."""

    def __init__(self, log: LogFile, due_first_seq: int) -> None:
        self.notes: list[str] = []
        self.lines: dict[int, bytes] = {}
        self.remains: defaultdict[int, list[bytes]] = defaultdict(list)
        """Damaged bytes, by the first seq that they may have held."""
        self.scanner = Scanner(log)
        start, *runs = self._read_runs(log)
        believed = _without_strays(runs)
        opening = max((run for run in runs if run.is_opening), key=lambda run: len(run.lines), default=None)
        self.first_seq = _first_seq(believed, opening, due_first_seq)
        highest = _highest_seq(believed, self.first_seq)
        if opening:
            self.lines[self.first_seq] = opening.lines[0]
            if opening.first != self.first_seq:
                self._renumber(opening, self.first_seq)
                runs.remove(opening)
                believed = [run for run in believed if run is not opening]
                start.remains += opening.remains
        # Where two records claim a seq, the one with more neighbours in order is the true one.
        placed = {run for run in sorted(believed, key=lambda run: -len(run.lines)) if self._place(run)}
        if any(later.first < run.first for run, later in pairwise(run for run in runs if run in placed)):
            self.notes.append("put the records in the order of their seq")
        self._settle(start, runs, placed, highest)
        self.last_seq = self._last_seq(log, highest)

    def _read_runs(self, log: LogFile) -> list[_Run]:
        """The first run has no records. It holds the damaged bytes that come before any."""
        runs = [_Run(0, 0)]
        for number, text, record in self._pieces():
            # In a private stream, a record of an unknown kind may be a revocation with a letter changed.
            if record is None or (log.is_private and isinstance(record, UnknownRecord)):
                runs[-1].remains += [text] if text.strip(_SEPARATORS) else []
                continue
            if not runs[-1].lines or record.seq != runs[-1].last + 1:
                runs.append(_Run(number, record.seq, opens(log, record)))
            runs[-1].lines.append(text.strip())
            runs[-1].remains.clear()  # No seq is missing here, so they held no record.
        if len(runs) == 1 and b"\n" in b"".join(runs[0].remains).strip():
            raise NeedsAPerson(
                "holds no record that can be read. If a program saved it in another form or encoding, turn it back "
                "into UTF-8 with one record a line. Otherwise move it out of the directory."
            )
        return runs

    def _pieces(self) -> Iterator[tuple[int, bytes, Record | None]]:
        """Each with the number of its line, or of the first line of its damaged stretch."""
        damaged = recovered = 0
        for is_whole, lines in groupby(self.scanner.lines(), lambda line: isinstance(line, Entry)):
            if is_whole:
                yield from ((line.number, line.text, line.record) for line in lines if isinstance(line, Entry))
                continue
            damaged += len(stretch := list(lines))
            # A record that was spread over several lines goes on until one begins with a brace.
            for data in re.split(rb"(?m)^(?=\{)", b"".join(line.text for line in stretch)):
                for text, record in pieces_of(data):
                    recovered += record is not None
                    yield stretch[0].number, text, record
        if damaged:
            self.notes.append(f"found {counted(recovered, 'whole record')} in {counted(damaged, 'damaged line')}")

    def _place(self, run: _Run) -> bool:
        """False if the run is one record, and another has its seq."""
        repeats = rivals = 0
        for seq, line in enumerate(run.lines, run.first):
            holder = self.lines.setdefault(seq, line) if seq > self.first_seq else self.lines.get(seq)
            if holder is not line:
                is_repeat = holder is not None and decode(holder) == decode(line)
                repeats, rivals = repeats + is_repeat, rivals + (not is_repeat)
        if repeats:
            self.notes.append(f"from line {run.line_number}: dropped {counted(repeats, 'repeated record')}")
        if rivals and len(run.lines) > 1:
            self.notes.append(f"from line {run.line_number}: left out {counted(rivals, 'record')} with another's seq")
        return not rivals or len(run.lines) > 1

    def _settle(self, start: _Run, runs: list[_Run], placed: set[_Run], highest: int) -> None:
        """A record without a place gets one if it lies in a gap of one. Otherwise it counts as damaged bytes."""
        seq, remains = self.first_seq + 1, start.remains
        for run, after in pairwise([*runs, None]):
            assert run
            if run in placed:
                self.remains[seq] += remains
                seq, remains = max(run.last, self.first_seq) + 1, []
            elif after and after.first == seq + 1 and seq not in self.lines:
                self._renumber(run, seq)
            else:
                self.notes.append(f"line {run.line_number}: left out, since its seq cannot be {run.first}")
                remains.append(run.lines[0] + b"\n")
            remains += run.remains
        self.remains[highest + 1] += remains

    def _renumber(self, run: _Run, seq: int) -> None:
        fields = msgspec.json.decode(run.lines[0], type=dict[str, msgspec.Raw])
        self.lines[seq] = msgspec.json.encode({**fields, "seq": seq})
        self.notes.append(f"line {run.line_number}: its seq read {run.first}, and can only have been {seq}")

    def _last_seq(self, log: LogFile, highest: int) -> int:
        """Damaged bytes at the end get a place for each record that they may have been, and each seq that they name."""
        if highest in self.lines and isinstance(decode(self.lines[highest]), GroupDeleted):
            return highest
        if log.archived_at:
            return max(log.archived_at, highest + 1)
        tail = self.remains[highest + 1]
        places = sum(data.strip().count(b"\n") + 1 + data.count(0) // _SHORTEST_RECORD_BYTES for data in tail)
        last = highest + places - bool(places and not self.lines)  # With no record left, one was the opening.
        named = (int(seq) for data in tail for seq in re.findall(rb'"seq": ?([0-9]{1,18})', data))
        return max([last, *(seq for seq in named if seq <= last + _GUESSED_PLACES)])


def _without_strays(runs: list[_Run]) -> list[_Run]:
    """A lone record that is out of order and far beyond the rest has a damaged seq, not a gap before it."""
    in_order = [run for run, later in pairwise(runs) if len(run.lines) > 1 or later.first > run.last]
    reach = max((run.last for run in (*in_order, *runs[-1:])), default=0) + sum(1 + len(run.remains) for run in runs)
    return [run for run in runs if run.first <= reach]


def _first_seq(runs: list[_Run], opening: _Run | None, due: int) -> int:
    """That of the opening record, unless it stands alone and good records would come before it."""
    others = [run for run in runs if run is not opening and run.last > 1]
    if opening and opening in runs:
        is_overtaken = any(len(run.lines) > 1 and 1 < run.first <= opening.first for run in others)
        if len(opening.lines) > 1 or not is_overtaken:
            return opening.first
    latest = min((max(run.first - 1, 1) for run in others), default=due)
    return max(min(due, latest), latest - _GUESSED_PLACES)


def _highest_seq(runs: list[_Run], first_seq: int) -> int:
    highest = first_seq
    for run in sorted(runs, key=lambda run: run.first):
        if run.first - highest > _LONGEST_GAP:
            raise NeedsAPerson(
                f"jumps from seq {highest} to {run.first} at line {run.line_number}, which is more than "
                f"{_LONGEST_GAP:,} places. If that seq is itself the damage, correct it and repair again."
            )
        highest = max(highest, run.last)
    return highest
