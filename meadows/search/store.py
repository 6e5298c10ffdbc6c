"""The SQLite file of the search index: its tables, and opening and removing it."""

import sqlite3
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import msgspec

from meadows.events.sqlite import open_database

GROUP, SENDER, LABEL, KIND, LOST_LABEL = "§g", "§s", "§l", "§k", "§x"
"""With a number after it, each is a facet: indexed like a word, so that FTS5 narrows a search by it as quickly.
No real word has this sign."""

_VERSION = 2
_SCHEMA = f"""
BEGIN;
-- How far each log has been read. A group that is made again has another `opened_at`.
CREATE TABLE logs (log INTEGER PRIMARY KEY, group_id TEXT, opened_at TEXT, size INTEGER, checksum INTEGER);
-- The chat messages that stand. `doc` is the time in microseconds, or the next number that is free.
CREATE TABLE docs (doc INTEGER PRIMARY KEY, log INTEGER, seq INTEGER, id TEXT, named TEXT, facets TEXT);
CREATE INDEX docs_by_id ON docs (id);
CREATE TABLE senders (sender INTEGER PRIMARY KEY, user_id TEXT, author TEXT);
-- `words` keeps no text and so cannot forget any. A message that is in `edited_words` is looked for there alone.
-- FTS5 adds a row's words to those that its rowid has already, which is how a later label gets in.
CREATE VIRTUAL TABLE words USING fts5 (text, content='', columnsize=0, tokenize='ascii');
CREATE VIRTUAL TABLE edited_words USING fts5 (text, label_facets, tokenize='ascii');
CREATE TABLE edited (doc INTEGER PRIMARY KEY);
CREATE TABLE kinds (kind INTEGER PRIMARY KEY, name INTEGER, origin TEXT, label TEXT, semver TEXT);
CREATE INDEX kinds_by_name ON kinds (name);
-- The labels that stand. `log` is 0 on a message that is not for its whole group, so that no count shows it.
CREATE TABLE labels (
    name INTEGER, doc INTEGER, kind INTEGER, applier INTEGER, log INTEGER, PRIMARY KEY (name, doc, kind, applier)
) WITHOUT ROWID;
CREATE INDEX labels_by_doc ON labels (doc);
CREATE TABLE counts (kind INTEGER, log INTEGER, day INTEGER, count INTEGER, PRIMARY KEY (kind, log, day)) WITHOUT ROWID;
CREATE TRIGGER counted AFTER INSERT ON labels BEGIN
    INSERT INTO counts VALUES (new.kind, new.log, new.doc / 86400000000, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER uncounted AFTER DELETE ON labels BEGIN
    UPDATE counts SET count = count - 1 WHERE (kind, log, day) = (old.kind, old.log, old.doc / 86400000000);
END;
-- The messages that may quote one in another group.
CREATE TABLE quotes (quoted_id TEXT, id TEXT, PRIMARY KEY (quoted_id, id)) WITHOUT ROWID;
PRAGMA user_version = {_VERSION};
COMMIT;
"""


def connect(path: Path) -> sqlite3.Connection:
    """Raises sqlite3.Error, also for another release's file."""
    connection = open_database(path)
    try:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if (version := connection.execute("PRAGMA user_version").fetchone()[0]) == 0:
            connection.executescript(_SCHEMA)
        elif version != _VERSION:
            raise sqlite3.DatabaseError("it is another release's")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def rows(connection: sqlite3.Connection, columns: str, rest: str, parameters: Any = ()) -> list[Any]:
    """They come as one value, since Python would wait for the interpreter's lock again at each row."""
    query = f"SELECT json_group_array(json(row)) FROM (SELECT json_array({columns}) AS row {rest})"
    return list(msgspec.json.decode(connection.execute(query, parameters).fetchone()[0]))


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


@lru_cache(16_384)
def digest(*parts: str) -> int:
    return int.from_bytes(blake2b(msgspec.msgpack.encode(parts), digest_size=7).digest())
