"""`meadows log verify`. Memory holds the message ids of one log at a time."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from meadows.audit.fields import subject_of
from meadows.audit.logs import LogFile, format_problem
from meadows.audit.reading import Damage, Scanner
from meadows.events.copies import deleted_twin, misnamed
from meadows.events.layout import Layout
from meadows.events.records import (
    GroupCreated,
    GroupDeleted,
    ReactionRemoved,
    Record,
    SetAside,
    StreamOpened,
    UnknownRecord,
)
from meadows.protocol import Message
from meadows.protocol.refusal import shown
from meadows.protocol.text import printable

REPAIR_PREFIX = "repair: "
"""Begins the reason of each `set_aside` that stands for a lost record."""

REPAIRABLE = ("damaged", "gap", "out_of_order", "no_opening", "no_ending")
_NO_FAULT = ("lost", "unfinished", "set_aside", "unknown", "bad_sender")


class Finding(Struct):
    file: str
    line: int
    kind: str
    detail: str

    @property
    def is_fault(self) -> bool:
        return self.kind not in _NO_FAULT

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}: {self.kind}: {self.detail}")


def opens(log: LogFile, record: Record) -> bool:
    return isinstance(record, StreamOpened if log.is_private else GroupCreated) and record.seq > 0


def seq_range(first: int, last: int) -> str:
    return f"seq {first}" if first == last else f"seq {first} to {last}"


class Verifier:
    """Checks one log."""

    def __init__(self, layout: Layout, log: LogFile, first_ids: dict[str, Path]) -> None:
        """`first_ids` is shared between logs. It gathers the first id of each, by which a copy is recognised."""
        self.records = 0
        self._layout = layout
        self._first_ids = first_ids
        self._log = log
        self._ids: set[str] = set()
        self._senders: set[str] = set()
        self._last: Record | None = None
        self._highest_seq = 0
        self._has_losses = False
        self._loss: tuple[int, int] | None = None
        """The line and seq at which a stretch of places held by a repair began."""

    def findings(self) -> Iterator[Finding]:
        try:
            if problem := format_problem(self._log):
                yield self._finding(1, "format", f"it {problem}")
            else:
                yield from self._check_lines()
        except OSError as failure:
            yield self._finding(1, "unreadable", f"{failure.strerror or failure}")

    def _check_lines(self) -> Iterator[Finding]:
        scanner, number, ids = Scanner(self._log), 0, self._ids
        after_damage = False
        for line in scanner.lines():
            number = line.number
            if isinstance(line, Damage):
                yield self._finding(number, "damaged", line.reason)
                after_damage = True
                continue
            record = line.record
            if not ids or type(record) in (SetAside, UnknownRecord):
                yield from self._check_kind(number, record)
            if self._loss or type(record) is SetAside:
                yield from self._check_loss(number, record)
            if self._last is None or record.seq != self._last.seq + 1:
                yield from self._check_seq(number, record, after_damage)
            self._last, after_damage = record, False
            self.records += 1
            if (parent := subject_of(record)) and (parent not in ids or type(record) is ReactionRemoved):
                yield from self._check_references(number, record, parent)
            if isinstance(record, Message):
                if record.id in ids and record.seq > self._highest_seq:
                    yield self._finding(number, "repeated_id", f"an earlier message has the id {shown(record.id)}")
                ids.add(record.id)
                if record.user_id not in self._senders:
                    yield from self._check_sender(number, record.user_id)
        yield from self._check_loss(number, None)
        yield from self._check_end(number, scanner.unfinished, after_damage)

    def _check_kind(self, number: int, record: Record) -> Iterator[Finding]:
        log = self._log
        is_live = not (log.is_private or log.archived_at)
        if isinstance(record, SetAside) and not record.reason.startswith(REPAIR_PREFIX):
            yield self._finding(number, "set_aside", f"the hub serves nothing for this line ({record.reason})")
        elif isinstance(record, UnknownRecord):  # The hub does not start on one in a private stream.
            kind = "damaged" if log.is_private else "unknown"
            yield self._finding(number, kind, f"this release does not know the kind of record {shown(record.kind)}")
        elif isinstance(record, GroupCreated) and is_live:
            if problem := misnamed(log.path, record):
                yield self._finding(number, "copy", f"it {problem}")
            elif archive := deleted_twin(self._layout, log.path):
                yield self._finding(number, "copy", f"it is an old copy of the deleted group in {archive}; remove it")
        elif isinstance(record, Message) and is_live and self._first_ids.setdefault(record.id, log.path) != log.path:
            yield self._finding(number, "copy", f"this message is also in {self._first_ids[record.id]}; keep one log")

    def _check_sender(self, number: int, user_id: str) -> Iterator[Finding]:
        """Imported history can name anyone. Each is reported once for a log."""
        self._senders.add(user_id)
        if not user_id.startswith(("user-", "bot-")):
            remedy = "stop the server and write it as user-NAME or bot-NAME throughout this file"
            yield self._finding(number, "bad_sender", f"nobody can sign in as {shown(user_id)}; {remedy}")

    def _check_seq(self, number: int, record: Record, after_damage: bool) -> Iterator[Finding]:
        if self._last is None:
            if not opens(self._log, record) and not after_damage:
                yield self._finding(number, "no_opening", "the log's opening record is missing")
            return
        due = self._last.seq + 1
        self._highest_seq = max(self._highest_seq, self._last.seq)
        if record.seq < due:
            yield self._finding(number, "out_of_order", f"its seq is {record.seq} where {due} is due")
        elif not after_damage or record.seq > due + 1:  # Otherwise the damaged line has been named already.
            yield self._finding(number, "gap", f"{seq_range(due, record.seq - 1)} should come before this line")

    def _check_references(self, number: int, record: Record, parent: str) -> Iterator[Finding]:
        if isinstance(record, Message) and not (record.target_message_id or record.reply_to):
            return  # A quoted message may be another group's.
        for target in (parent, *([record.reaction_id] if isinstance(record, ReactionRemoved) else ())):
            if target in self._ids:
                continue
            if self._has_losses:
                yield self._finding(number, "lost", f"it is about the message {shown(target)}, which was lost")
            else:
                yield self._finding(number, "dangling", f"no earlier record here has the id {shown(target)}")

    def _check_loss(self, number: int, record: Record | None) -> Iterator[Finding]:
        if isinstance(record, SetAside) and record.reason.startswith(REPAIR_PREFIX):
            self._has_losses = True
            self._loss = self._loss or (number, record.seq)
        elif self._loss and self._last:
            (number, first), self._loss = self._loss, None
            yield self._finding(number, "lost", f"a repair could not recover {seq_range(first, self._last.seq)}")

    def _check_end(self, number: int, unfinished: bytes, after_damage: bool) -> Iterator[Finding]:
        last, archived_at = self._last, self._log.archived_at
        if not number:
            yield self._finding(1, "no_opening", "the log's opening record is missing")
        elif archived_at and not after_damage and not isinstance(last, GroupDeleted):
            yield self._finding(number, "no_ending", f"the archive should end with group_deleted, seq {archived_at}")
        elif unfinished:
            detail = "the line after this is still being written, or a crash cut it short; nobody was told of it"
            yield self._finding(number, "unfinished", detail)

    def _finding(self, number: int, kind: str, detail: str) -> Finding:
        return Finding(str(self._log.path), number, kind, detail)
