"""The SQLite file. One connection reads on the event loop, and another writes in a thread.

A write is a few large statements, never one for each row: Python takes the interpreter's lock again after each
statement, and beside a busy event loop that costs a millisecond each time.

SQLite checks its own structure but not its contents. So each value carries a checksum, and the ids a running sum.
"""

import sqlite3
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from meadows.events.sqlite import open_database
from meadows.events.stale import Stale

_VERSION = 6
"""Raise it when a stored value changes its shape or meaning. An index of another version is made again."""
_SCHEMA = [
    "CREATE TABLE ids (id TEXT, location INTEGER, PRIMARY KEY (id, location)) WITHOUT ROWID",
    "CREATE TABLE saved (key INTEGER PRIMARY KEY, value BLOB)",
    "CREATE TABLE totals (version INTEGER, id_sum INTEGER, value_count INTEGER)",
]
_ROWS_PER_STATEMENT = 400
_SUM_MODULUS = 65_521


class IndexDamaged(Stale):
    def __init__(self, cause: object) -> None:
        super().__init__(f"the index is damaged ({cause})")


@dataclass
class Changes:
    ids: bytes
    """A JSON object of locations by id."""
    values: list[tuple[int, bytes]]
    dropped: list[tuple[int, int]]
    """Ranges of keys, both ends included."""


class Database:
    def __init__(self, folder: Path | None) -> None:
        """With no folder it stays empty and cannot be written."""
        self._path = folder and folder / "index.sqlite"
        self._connections: list[sqlite3.Connection] = []
        try:
            with _as_damage():
                self._reader = self._connect()
                self._prepare()
                self._writer = self._connect()
        except OSError:
            self.close()
            raise

    @classmethod
    def afresh(cls, folder: Path) -> "Database":
        folder.mkdir(0o700, exist_ok=True)
        for path in folder.glob("index.sqlite*"):
            path.unlink()
        return cls(folder)

    def value(self, key: int) -> bytes:
        rows = self._select("SELECT value FROM saved WHERE key = ?", key)
        return _opened(key, rows[0][0] if rows else None)

    def values_below(self, end: int) -> list[tuple[int, bytes]]:
        return [(key, _opened(key, value)) for key, value in self._select("SELECT * FROM saved WHERE key < ?", end)]

    def first_id_from(self, message_id: str) -> tuple[str, int] | None:
        """The first id that is not lower, with its lowest location."""
        rows = self._select("SELECT id, location FROM ids WHERE id >= ? LIMIT 1", message_id)
        return rows[0] if rows else None

    def locations_of(self, message_id: str) -> list[int]:
        return [row[0] for row in self._select("SELECT location FROM ids WHERE id = ?", message_id)]

    def write(self, changes: Changes) -> None:
        """All or nothing."""
        if not self._path:
            raise OSError("it could not be opened")
        with _as_damage(), self._writer as writer:
            writer.execute("BEGIN")
            writer.execute("INSERT INTO ids SELECT key, value FROM json_each(CAST(? AS TEXT))", (changes.ids,))
            count = -sum(_count(writer, "DELETE FROM saved WHERE key BETWEEN ? AND ?", r) for r in changes.dropped)
            for at in range(0, len(changes.values), _ROWS_PER_STATEMENT):
                rows = [(key, _sealed(key, value)) for key, value in changes.values[at : at + _ROWS_PER_STATEMENT]]
                keys, pairs = ",".join("?" * len(rows)), ",".join(["(?,?)"] * len(rows))
                count -= _count(writer, f"DELETE FROM saved WHERE key IN ({keys})", [key for key, _ in rows])
                count += _count(writer, f"INSERT INTO saved VALUES {pairs}", list(chain.from_iterable(rows)))
            writer.execute(
                "UPDATE totals SET id_sum = id_sum + ?, value_count = value_count + ?", (_sum_of(changes.ids), count)
            )

    def verify(self, stop: threading.Event) -> None:
        """Reads all of it, on a connection of its own. Raises IndexDamaged."""
        if not self._path:
            return
        with _as_damage(), closing(open_database(self._path)) as connection:
            connection.set_progress_handler(stop.is_set, 1_000_000)
            connection.execute("BEGIN")
            if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise IndexDamaged(verdict[:200])
            id_sum, value_count = connection.execute("SELECT id_sum, value_count FROM totals").fetchone()
            for key, value in connection.execute("SELECT * FROM saved"):
                value_count -= bool(_opened(key, value))
                if stop.is_set():
                    return
            if value_count or (id_sum - sum(map(_sum_of, _all_ids(connection, stop)))) % _SUM_MODULUS:
                raise IndexDamaged("its totals do not add up")

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _connect(self) -> sqlite3.Connection:
        connection = open_database(self._path) if self._path else sqlite3.connect(":memory:", isolation_level=None)
        self._connections.append(connection)
        # A power cut may cost the last writes but never the file. The logs bring those back.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        return connection

    def _prepare(self) -> None:
        schema = [row[0] for row in self._select("SELECT sql FROM sqlite_master ORDER BY name")]
        if not schema:
            first_totals = f"INSERT INTO totals VALUES ({_VERSION}, 0, 0)"
            self._reader.executescript(";".join(["BEGIN", *_SCHEMA, first_totals, "COMMIT"]))
        elif schema != _SCHEMA or self._select("SELECT version FROM totals") != [(_VERSION,)]:
            raise IndexDamaged("it is another release's")

    def _select(self, query: str, *parameters: object) -> list[Any]:
        try:
            return self._reader.execute(query, parameters).fetchall()
        except sqlite3.Error as problem:
            raise IndexDamaged(problem) from None


@contextmanager
def _as_damage() -> Iterator[None]:
    """A full or failing disk is an ordinary OSError, since making the index again would not help."""
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError, TypeError) as problem:
        if getattr(problem, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise OSError(str(problem)) from None
        raise IndexDamaged(problem) from None


def _count(connection: sqlite3.Connection, statement: str, parameters: Sequence[object]) -> int:
    return connection.execute(statement, parameters).rowcount


def _sealed(key: int, value: bytes) -> bytes:
    return value + zlib.crc32(value, zlib.crc32(b"%d" % key)).to_bytes(4)


def _opened(key: int, stored: object) -> bytes:
    if not isinstance(stored, bytes) or _sealed(key, value := stored[:-4]) != stored:
        raise IndexDamaged("a value is missing or has changed")
    return value


def _sum_of(ids: bytes) -> int:
    """The sum of a JSON object's bytes, such that the sums of two objects add up to that of their union."""
    if ids == b"{}":
        return 0
    byte_sum = (zlib.adler32(ids) & 0xFFFF) - 1
    return (byte_sum - ord("{") - ord("}") + ord(",")) % _SUM_MODULUS


def _all_ids(connection: sqlite3.Connection, stop: threading.Event) -> Iterator[bytes]:
    after: str | None = ""
    comparison = ">="
    while after is not None and not stop.is_set():
        # Whole ids at a time, since one id can have several rows.
        last = f"SELECT max(id) FROM (SELECT id FROM ids WHERE id {comparison} ?1 LIMIT 20000)"
        chunk = f"SELECT CAST(json_group_object(id, location) AS BLOB), max(id) FROM ids WHERE id {comparison} ?1"
        ids, after = connection.execute(f"{chunk} AND id <= ({last})", (after,)).fetchone()
        comparison = ">"
        yield ids
