"""Which bytes of a damaged log go at which seq.

A good record keeps its seq, since clients and durable subscriptions resume by it. For the same reason no seq that may
have been used is left free: a place too many costs one line, and a place too few makes a client skip a new message.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

from meadows.audit.surveying import Remains, Run, Survey
from meadows.events.records import GroupDeleted, Record, decode
from meadows.protocol.text import counted

_LONGEST_GAP = 1_000_000
_PLACES_AT_THE_START = 1_000  # someone who cut off a log's beginning does not want a line back for each
_SHORTEST_RECORD_BYTES = 90
_SEQ = re.compile(rb'"seq": ?([0-9]{1,18})')


class NeedsAPerson(Exception):
    """The rest of a sentence that begins with the file's name."""


class Plan:
    """`due_first_seq` is where the log should begin, as far as the directory tells."""

    def __init__(self, survey: Survey, read: Callable[[int, int], bytes], due_first_seq: int) -> None:
        self.notes: list[str] = []
        self.put_back: dict[int, Record] = {}
        """Records whose own seq was damaged, by the only place that they can have had."""
        self.remains: defaultdict[int, list[bytes]] = defaultdict(list)
        """By the first seq that they may have held."""
        self._survey = survey
        self._read = read
        if not survey.runs and survey.damaged_lines > 1:
            raise NeedsAPerson(
                "holds no record that can be read. If a program saved it in another form or encoding, turn it back "
                "into UTF-8 with one record a line. Otherwise move it out of the directory."
            )
        runs = _without_strays(survey)
        opening = _believed_opening(survey, runs)
        self.first_seq = opening.first.seq if opening else _first_seq(survey, runs, due_first_seq)
        highest = _highest_seq(runs, self.first_seq)
        self._starts = array("Q", bytes(8 * (highest + 1 - self.first_seq)))
        self._ends = self._starts[:]
        if opening:
            self._starts[0], self._ends[0] = opening.starts[0], opening.ends[0]
        placeless = set(survey.runs) - set(runs)
        # Where two records claim a seq, the one with more neighbours in order is the true one.
        for run in sorted(runs, key=lambda run: -len(run.seqs)):
            if not self._place(run):
                placeless.add(run)
        if any(later.first.seq < run.first.seq for run, later in pairwise(r for r in runs if r not in placeless)):
            self.notes.append("put the records in the order of their seq")
        remains = survey.remains + self._settle(placeless)
        self.last_seq = self._last_seq(highest, remains)

    def bytes_at(self, seq: int) -> bytes | None:
        at = seq - self.first_seq
        return self._read(self._starts[at], self._ends[at]) if 0 <= at < len(self._ends) and self._ends[at] else None

    def _place(self, run: Run) -> bool:
        """False if the run is one record, and another has its seq."""
        repeats = rivals = 0
        for seq, start, end in zip(run.seqs, run.starts, run.ends, strict=True):
            at = seq - self.first_seq
            if at > 0 and not self._ends[at]:
                self._starts[at], self._ends[at] = start, end
            elif (holder := self.bytes_at(seq)) is None or decode(holder) != decode(self._read(start, end)):
                rivals += 1
            elif self._starts[at] != start:
                repeats += 1
        if repeats:
            self.notes.append(f"from line {run.line_number}: dropped {counted(repeats, 'repeated record')}")
        if rivals and len(run.seqs) > 1:
            self.notes.append(f"from line {run.line_number}: left out {counted(rivals, 'record')} with another's seq")
        return not rivals or len(run.seqs) > 1

    def _settle(self, placeless: set[Run]) -> list[Remains]:
        """Each is put back if it lies in a gap of one, and is otherwise no better than damaged bytes."""
        remains: list[Remains] = []
        runs: list[Run | None] = [None, *self._survey.runs, None]
        opening = None if self._ends[0] else self._survey.opening
        for before, run, after in zip(runs, runs[1:], runs[2:], strict=False):
            if run is None or run not in placeless or run is opening:
                continue
            seq = before.last.seq + 1 if before else 0
            if after and after.first.seq == seq + 1 and seq > self.first_seq and self.bytes_at(seq) is None:
                self.put_back[seq] = run.first
                self.notes.append(f"line {run.line_number}: its seq read {run.first.seq}, and can only have been {seq}")
            else:
                self.notes.append(f"line {run.line_number}: left out, since its seq cannot be {run.first.seq}")
                data = self._read(run.starts[0], run.ends[0])
                remains.append(Remains(before.last if before else None, data))
        return remains

    def _last_seq(self, highest: int, remains: list[Remains]) -> int:
        last_in_file = self._survey.runs[-1].last if self._survey.runs else None
        for each in remains:
            follows = each.after.seq if each.after else 0
            at_the_end = each.after is last_in_file or follows >= highest
            self.remains[highest + 1 if at_the_end else max(follows, self.first_seq) + 1].append(each.data)
        archived_at = self._survey.log.archived_at
        if (last := self.bytes_at(highest)) and isinstance(decode(last), GroupDeleted):
            return highest
        if archived_at:
            return max(archived_at, highest + 1)
        tail = self.remains.get(highest + 1, [])
        places = sum(data.strip().count(b"\n") + 1 + data.count(0) // _SHORTEST_RECORD_BYTES for data in tail)
        named = (int(seq) for data in tail for seq in _SEQ.findall(data))
        plausible = [seq for seq in named if seq <= highest + places + _PLACES_AT_THE_START]
        if places and not self._survey.runs:
            places -= 1  # one of them was the opening record
        return max([highest + places, *plausible])


def _without_strays(survey: Survey) -> list[Run]:
    """A lone record that is out of order and far beyond the rest has a damaged seq, not a gap before it."""
    runs = survey.runs
    in_order = [run for run, later in pairwise(runs) if len(run.seqs) > 1 or later.first.seq > run.last.seq]
    reach = max((run.last.seq for run in (*in_order, *runs[-1:])), default=0) + len(runs) + len(survey.remains)
    return [run for run in runs if run.first.seq <= reach]


def _believed_opening(survey: Survey, runs: list[Run]) -> Run | None:
    """Not one whose seq would leave out a run of good records."""
    opening = survey.opening
    if opening is None or opening not in runs:
        return None
    earlier = any(len(run.seqs) > 1 and 1 < run.first.seq <= opening.first.seq for run in runs if run is not opening)
    return None if earlier and len(opening.seqs) == 1 else opening


def _first_seq(survey: Survey, runs: list[Run], due: int) -> int:
    opening = survey.opening
    lowest = min((max(run.first.seq, 2) for run in runs if run is not opening and run.last.seq > 1), default=due + 1)
    return max(min(due, lowest - 1), lowest - 1 - _PLACES_AT_THE_START)


def _highest_seq(runs: list[Run], first_seq: int) -> int:
    highest = first_seq
    for run in sorted(runs, key=lambda run: run.first.seq):
        if run.first.seq - highest > _LONGEST_GAP:
            raise NeedsAPerson(
                f"jumps from seq {highest} to {run.first.seq} at line {run.line_number}, which is more than "
                f"{_LONGEST_GAP:,} places. If that seq is itself the damage, correct it and repair again."
            )
        highest = max(highest, run.last.seq)
    return highest
