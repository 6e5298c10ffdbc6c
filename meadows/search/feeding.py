"""From the logs into the search index, a stretch at a time. This runs in a thread, on bytes that are committed."""

import re
import sqlite3
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from meadows.events.labelling import own_labels
from meadows.events.records import (
    LabelsAssigned,
    LabelsSuperseded,
    MessageEdited,
    MessageRemoved,
    Record,
    decode,
    decode_as_written,
)
from meadows.protocol import Message
from meadows.protocol.labels import AnyLabel, AppliedLabel
from meadows.protocol.names import CHAT_TYPES
from meadows.protocol.times import seconds_of
from meadows.search.store import GROUP, KIND, LABEL, LOST_LABEL, SENDER, as_json, digest, rows
from meadows.search.words import for_index

_STRETCH_BYTES = 500_000
_ROWS_PER_STATEMENT = 512
_STANDING = f"(SELECT group_concat('{LABEL}' || name || ' {KIND}' || kind, ' ') FROM labels WHERE doc = docs.doc)"
_LOST = f"""group_concat('{LOST_LABEL}' || $2, ' ') FROM {{}}
    WHERE NOT EXISTS (SELECT 1 FROM labels WHERE name = $2 AND doc = docs.doc)"""

LogKey = tuple[str, str]
"""A group's id, and the time of its opening record."""


class Committed(NamedTuple):
    """A log as the hub has it now."""

    key: LogKey
    path: Path
    size: int
    checksum: int


class Covered(NamedTuple):
    log: int
    size: int
    checksum: int


class Diverged(Exception):
    """A log is not the one that was indexed."""


def read_covered(connection: sqlite3.Connection) -> dict[LogKey, Covered]:
    found = rows(connection, "group_id, opened_at, log, size, checksum", "FROM logs")
    return {(group_id, opened_at): Covered(*rest) for group_id, opened_at, *rest in found}


def feed(connection: sqlite3.Connection, covered: dict[LogKey, Covered], logs: Iterable[Committed]) -> None:
    """Indexes one stretch of these logs, and moves `covered` on. Raises Diverged."""
    batch, room, moved = _Batch(), _STRETCH_BYTES, dict[LogKey, Covered]()
    for number, log in enumerate(logs, max([0, *(each.log for each in covered.values())]) + 1):
        before = covered.get(log.key) or Covered(number, 0, 0)
        data = _read(log, before.size, room)
        after = moved[log.key] = Covered(before.log, before.size + len(data), zlib.crc32(data, before.checksum))
        if after.size >= log.size and (after.size, after.checksum) != (log.size, log.checksum):
            raise Diverged
        batch.add(before.log, _records_in(data))
        if (room := room - len(data)) <= 0:
            break
    with connection:
        connection.execute("BEGIN")
        batch.write(connection)
        _insert(connection, "REPLACE INTO logs", [(each.log, *key, *each[1:]) for key, each in moved.items()])
    covered.update(moved)


def _read(log: Committed, start: int, size: int) -> bytes:
    with log.path.open("rb") as file:
        file.seek(start)
        data = (file.read(size) + file.readline())[: max(0, log.size - start)]
    if start < log.size and not data.endswith(b"\n"):
        raise Diverged
    return data


def _records_in(data: bytes) -> list[Record]:
    lines = data.removeprefix(BOM_UTF8).splitlines()
    try:
        return decode_as_written(lines) or [decode(each) for each in lines if each.strip()]
    except ValueError:
        raise Diverged from None


class _Batch:
    """A label is never applied again once it is superseded, so the kinds of change can be written one after another."""

    def __init__(self) -> None:
        self._docs: list[list[Any]] = []
        self._senders: dict[tuple[int, str, str], str] = {}
        self._kinds: dict[tuple[str, str, str], tuple[int, int]] = {}
        self._labels: list[tuple[Any, ...]] = []
        self._superseded: list[tuple[Any, ...]] = []
        self._edits: dict[tuple[str, int], str] = {}
        self._removed: list[tuple[str, int]] = []
        self._quotes: list[tuple[str, str, int]] = []

    def add(self, log: int, records: list[Record]) -> None:
        for record in records:
            if type(record) is Message:
                self._add_message(log, record)
            elif type(record) is LabelsAssigned:
                self._labels += [
                    self._label(log, record.target_msg_id, record.applied_by, each) for each in record.labels
                ]
            elif type(record) is LabelsSuperseded:
                self._superseded += [
                    self._label(log, record.target_msg_id, each.applied_by, each) for each in record.labels
                ]
            elif type(record) is MessageEdited:
                self._edits[record.message_id, log] = for_index(record.content)
            elif type(record) is MessageRemoved:
                self._removed.append((record.message_id, log))

    def write(self, connection: sqlite3.Connection) -> None:
        self._number_docs(connection)
        _insert(connection, "INSERT INTO docs", [each[:6] for each in self._docs])
        _insert(connection, "INSERT INTO words (rowid, text)", [(each[0], each[6]) for each in self._docs])
        senders = [(digest(user_id, author), user_id, author) for _, user_id, author in self._senders]
        _insert(connection, "INSERT OR IGNORE INTO senders", senders)
        kinds = [(kind, name, *identity) for identity, (name, kind) in self._kinds.items()]
        _insert(connection, "INSERT OR IGNORE INTO kinds", kinds)

        def on_docs(statement: str, changes: Sequence[Sequence[Any]]) -> None:
            """Each change begins with a message's id and log."""
            joined = "json_each(?) CROSS JOIN docs ON docs.id = $0 AND docs.log = $1"
            _for_each(connection, statement.format(joined), changes)

        label = "$2, doc, $3, $4"
        on_docs(f"INSERT OR IGNORE INTO labels SELECT {label}, iif(named IS NULL, log, 0) FROM {{}}", self._labels)
        on_docs(f"DELETE FROM labels WHERE (name, doc, kind, applier) IN (SELECT {label} FROM {{}})", self._superseded)
        edits = [(*key, text) for key, text in self._edits.items()]
        on_docs("INSERT OR IGNORE INTO edited SELECT doc FROM {}", edits)
        on_docs(
            "REPLACE INTO edited_words (rowid, text) SELECT doc, facets || ' ' || $2 FROM {}",
            edits,
        )
        changed = list({each[:2] for each in chain(self._labels, self._superseded, edits)})
        on_docs(f"INSERT INTO words (rowid, text) SELECT doc, {_STANDING} FROM {{}} ORDER BY doc", changed)
        on_docs(f"INSERT INTO words (rowid, text) SELECT doc, {_LOST} GROUP BY doc", self._superseded)
        on_docs(f"UPDATE edited_words SET label_facets = {_STANDING} FROM {{}} WHERE edited_words.rowid = doc", changed)
        for table in ("labels", "docs"):
            on_docs(f"DELETE FROM {table} WHERE doc IN (SELECT doc FROM {{}})", self._removed)
        elsewhere = "NOT EXISTS (SELECT 1 FROM docs WHERE docs.id = $0 AND docs.log = $2)"
        _for_each(
            connection, f"INSERT OR IGNORE INTO quotes SELECT $0, $1 FROM json_each(?) WHERE {elsewhere}", self._quotes
        )

    def _add_message(self, log: int, message: Message) -> None:
        if message.quoted_message and not message.reply_to:
            self._quotes.append((message.quoted_message.id, message.id, log))
        if message.type not in CHAT_TYPES:
            return
        sender = (log, message.user_id, message.author)
        if not (facets := self._senders.get(sender)):
            facets = self._senders[sender] = f"{GROUP}{log} {SENDER}{digest(*sender[1:])}"
        named = None if message.to is None else "".join(f"<{digest(each)}>" for each in (message.user_id, *message.to))
        micros = round(seconds_of(message.timestamp) * 1e6)
        self._docs.append(
            [micros, log, message.seq, message.id, named, facets, f"{facets} {for_index(message.content)}"]
        )
        if message.labels:
            self._labels += [self._label(log, message.id, message.user_id, each) for each in own_labels(message)]

    def _label(self, log: int, message_id: str, applier: str, label: AnyLabel | AppliedLabel) -> tuple[Any, ...]:
        if (identity := (label.origin, label.label, label.semver)) not in self._kinds:
            self._kinds[identity] = (digest(label.label.casefold()), digest(*identity))
        return message_id, log, *self._kinds[identity], digest(applier)

    def _number_docs(self, connection: sqlite3.Connection) -> None:
        """Imported messages may share a time. FTS5 is also quickest when the numbers ascend."""
        self._docs.sort()
        last = -(1 << 62)
        for each in self._docs:
            last = each[0] = max(each[0], last + 1)
        numbers = as_json([each[0] for each in self._docs])
        if not connection.execute("SELECT 1 FROM json_each(?) CROSS JOIN docs ON doc = value", (numbers,)).fetchone():
            return
        first_free = """
            SELECT iif(EXISTS (SELECT 1 FROM docs WHERE doc = ?1), (SELECT doc + 1 FROM docs AS a WHERE doc >= ?1
            AND NOT EXISTS (SELECT 1 FROM docs WHERE doc = a.doc + 1) ORDER BY doc LIMIT 1), ?1)"""
        last = -(1 << 62)
        for each in self._docs:
            last = each[0] = connection.execute(first_free, (max(each[0], last + 1),)).fetchone()[0]


def _insert(connection: sqlite3.Connection, into: str, values: Sequence[Sequence[Any]]) -> None:
    """In a few large statements, since Python waits for the interpreter's lock again after each."""
    for at in range(0, len(values), _ROWS_PER_STATEMENT):
        some = values[at : at + _ROWS_PER_STATEMENT]
        placeholders = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        connection.execute(f"{into} VALUES {placeholders}", list(chain.from_iterable(some)))


def _for_each(connection: sqlite3.Connection, statement: str, values: Sequence[Sequence[Any]]) -> None:
    """The statement reads from `json_each(?)`, and `$0` stands for the first field of each value."""
    if values:
        connection.execute(re.sub(r"\$(\d)", r"json_extract(value, '$[\1]')", statement), (as_json(values),))
