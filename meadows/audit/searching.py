"""`meadows log search`: the hub's query, put to the files.

A label or an edit may come any distance after its message, and the hits go out newest first. So both wait in a
temporary database, which keeps in memory only as much as its cache holds.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from typing import cast

from msgspec.structs import replace

from meadows.audit.logs import LogFile
from meadows.audit.reading import Scanner, Warn
from meadows.events.labelling import standing_labels
from meadows.events.records import (
    FormClosed,
    GroupDeleted,
    LabelsAssigned,
    LabelsSuperseded,
    MessageEdited,
    MessageRemoved,
    Record,
    decode,
    edited,
    encode,
    parent_id,
)
from meadows.protocol import Message
from meadows.protocol.names import CHAT_TYPES
from meadows.protocol.times import seconds_of
from meadows.search.query import Query

_CHANGES = (LabelsAssigned, LabelsSuperseded, MessageEdited, MessageRemoved, FormClosed)


def search(logs: list[LogFile], query: Query, warn: Warn) -> Iterator[Message]:
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE hits (seconds, seq, line)")
        for log in logs:
            if not log.archived_at and query.is_group(log.group_id):
                hits = ((seconds_of(each.timestamp), each.seq, encode(each)) for each in _hits(log, query, warn))
                spool.executemany("INSERT INTO hits VALUES (?, ?, ?)", hits)
        for (line,) in spool.execute("SELECT line FROM hits ORDER BY seconds DESC, seq DESC"):
            yield cast(Message, decode(line))


def _hits(log: LogFile, query: Query, warn: Warn) -> Iterator[Message]:
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE changes (message_id, number, line, PRIMARY KEY (message_id, number)) WITHOUT ROWID")
        last = 0
        for entry in Scanner(log).entries(warn):
            record, last = entry.record, entry.number
            if isinstance(record, _CHANGES):
                spool.execute("INSERT INTO changes VALUES (?, ?, ?)", (parent_id(record), last, entry.text))
            elif isinstance(record, GroupDeleted):
                return
        # A message that a server has added since might come without its removal.
        for entry in takewhile(lambda each: each.number <= last, Scanner(log).entries(warn)):
            record = entry.record
            if type(record) is Message and record.type in CHAT_TYPES and query.since <= record.timestamp < query.until:
                found = spool.execute("SELECT line FROM changes WHERE message_id = ? ORDER BY number", (record.id,))
                message = _as_it_stands(record, [decode(line) for (line,) in found])
                if message and query.matches(message, message.labels):
                    yield message


def _as_it_stands(message: Message, changes: list[Record]) -> Message | None:
    if message.removed or message.erased or any(isinstance(each, MessageRemoved) for each in changes):
        return None
    if not (changes or message.labels):
        return message
    for change in changes:
        message = edited(message, change)
    is_closed = any(isinstance(each, FormClosed) for each in changes)
    return replace(message, labels=tuple(standing_labels(message, changes)), closed=is_closed)
