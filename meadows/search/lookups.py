"""Questions to the search index. They run in a thread, and are given only the logs that the viewer may read."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from meadows.protocol import Refusal
from meadows.protocol.times import seconds_of
from meadows.search.query import LabelTerm, Phrase, Query
from meadows.search.store import GROUP, KIND, LABEL, LOST_LABEL, SENDER, as_json, digest, rows

_MOST_SECONDS = 3.0
_INTERRUPT_AGAIN_SECONDS = 0.01
_MOST_FACETS = 200
_MOST_KINDS = 300
_MOST_VERSIONS = 20
_DAYS_CHARTED = 60
_TIE_MICROS = 10_000_000
"""A message whose time others have too is numbered later than that, by at most this."""
_VISIBLE = "docs.log IN (SELECT value FROM json_each(:logs)) AND (docs.named IS NULL OR instr(docs.named, :viewer))"
_IS_EDITED = "EXISTS (SELECT 1 FROM edited WHERE edited.doc = docs.doc)"


class Candidate(NamedTuple):
    doc: int
    group_id: str
    seq: int


class Lookup:
    def __init__(self, query: Query, viewer: str, groups: Mapping[int, str]) -> None:
        """`groups` has the id of each group that the viewer may read, by its log's number."""
        self._query = query
        self._groups = {log: group_id for log, group_id in groups.items() if query.is_group(group_id)}
        self._viewer = viewer

    def candidates(self, connection: sqlite3.Connection, before: int | None, count: int) -> list[Candidate]:
        """Newest first. Raises Refusal if that takes too long."""
        query, match = self._query, self._match(connection)
        if not self._groups or match is None:
            return []
        until = round(seconds_of(query.until) * 1e6) + _TIE_MICROS if len(query.until) > 4 else 1 << 62
        since = round(seconds_of(query.since) * 1e6) if query.since else -(1 << 62)
        parameters = {"logs": as_json(list(self._groups)), "viewer": f"<{digest(self._viewer)}>", "match": match}
        bounds = {"since": since, "until": min(until, before or until), "count": count}
        with _interrupted_after(connection, _MOST_SECONDS):
            found = [
                row
                for walk in self._walks(connection, has_match=bool(match))
                for row in rows(connection, "docs.doc, docs.log, docs.seq", walk, parameters | bounds)
            ]
            return [Candidate(doc, self._groups[log], seq) for doc, log, seq in sorted(found, reverse=True)[:count]]
        raise too_costly()

    def _walks(self, connection: sqlite3.Connection, *, has_match: bool) -> list[str]:
        """A facet may outlast its label, so the table of labels has the last word."""
        query, labelled = self._query, "EXISTS (SELECT 1 FROM labels WHERE doc = docs.doc AND {})".format
        tests = [
            _VISIBLE,
            *(labelled(_label_test(connection, each)) for each in query.labels.wanted),
            *(f"NOT {labelled(_label_test(connection, each))}" for each in query.labels.barred),
            *([labelled("TRUE")] if query.predicate else []),
        ]

        def walking(table: str, *more: str) -> str:
            conditions = " AND ".join(["walked.rowid >= :since AND walked.rowid < :until", *more, *tests])
            joined = f"{table} AS walked CROSS JOIN docs ON docs.doc = walked.rowid"
            return f"FROM {joined} WHERE {conditions} ORDER BY walked.rowid DESC LIMIT :count"

        if not has_match:
            return [walking("docs")]
        return [
            walking("words", "words MATCH :match", f"NOT {_IS_EDITED}"),
            walking("edited_words", "edited_words MATCH :match"),
        ]

    def _match(self, connection: sqlite3.Connection) -> str | None:
        """In FTS5's syntax, where words hold only letters and digits. None if there is no such sender or label."""
        query = self._query
        parts = [_quoted(each) for each in query.phrases.wanted if each.words]
        facets = [[f"{GROUP}{log}" for log in self._groups]] if query.groups.wanted else []
        if query.senders.wanted:
            senders = rows(connection, "sender, user_id, author", "FROM senders")
            facets.append([f"{SENDER}{sender}" for sender, *names in senders if query.is_sender(*names)])
        for term in query.labels.wanted:
            parts.append(f"{LABEL}{digest(term.name)}")
            if not term.is_name_alone:
                facets.append([f"{KIND}{kind}" for kind in _kinds(connection, term)])
        if not all(facets):
            return None
        parts += [f"({' OR '.join(each)})" for each in facets if len(each) <= _MOST_FACETS]
        barred = [_quoted(each) for each in query.phrases.barred if each.words and not each.is_prefix]
        for name in (digest(each.name) for each in query.labels.barred if each.is_name_alone):
            barred.append(f"({LABEL}{name} NOT {LOST_LABEL}{name})")
        return " NOT ".join([f"({' AND '.join(parts)})", *barred]) if parts else ""


def vocabulary(connection: sqlite3.Connection, logs: list[int]) -> list[dict[str, Any]]:
    """The most used labels in these logs, each with its counts by version and by day."""
    readable = "counts JOIN kinds USING (kind) WHERE count > 0 AND log IN (SELECT value FROM json_each(?1))"
    commonest = f"SELECT origin, label FROM {readable} GROUP BY 1, 2 ORDER BY sum(count) DESC LIMIT {_MOST_KINDS}"
    rest = f"FROM {readable} AND (origin, label) IN ({commonest}) GROUP BY kind, day ORDER BY day"
    entries: dict[tuple[str, str], dict[str, Any]] = {}
    with _interrupted_after(connection, _MOST_SECONDS):
        for origin, label, semver, day, count in rows(
            connection, "origin, label, semver, date(day * 86400, 'unixepoch'), sum(count)", rest, (as_json(logs),)
        ):
            entry = entries.setdefault(
                (origin, label), {"origin": origin, "label": label, "count": 0, "versions": {}, "days": {}}
            )
            entry["count"] += count
            entry["days"][day] = entry["days"].get(day, 0) + count
            if semver in entry["versions"] or len(entry["versions"]) < _MOST_VERSIONS:
                entry["versions"][semver] = entry["versions"].get(semver, 0) + count
            if len(entry["days"]) > _DAYS_CHARTED:
                del entry["days"][next(iter(entry["days"]))]
        return sorted(entries.values(), key=lambda each: (-each["count"], each["origin"], each["label"]))
    raise too_costly()


def quoting(connection: sqlite3.Connection, message_ids: list[str], count: int) -> list[str]:
    """The ids of messages, in other groups above all, that quote any of these."""
    rest = "FROM json_each(?) CROSS JOIN quotes ON quoted_id = value LIMIT ?"
    return [each for (each,) in rows(connection, "quotes.id", rest, (as_json(message_ids), count))]


def too_costly() -> Refusal:
    return Refusal(
        "query_too_costly", "This search takes too long. Add a word, a label, or in: or after: to narrow it."
    )


def _label_test(connection: sqlite3.Connection, term: LabelTerm) -> str:
    test = f"name = {digest(term.name)}"
    return test if term.is_name_alone else f"{test} AND +kind IN ({','.join(map(str, _kinds(connection, term)))})"


def _kinds(connection: sqlite3.Connection, term: LabelTerm) -> list[int]:
    kinds = rows(
        connection, "kind, origin, label, semver", "FROM kinds WHERE name = ? LIMIT 20000", (digest(term.name),)
    )
    return [kind for kind, *identity in kinds if term.fits(*identity)]


def _quoted(phrase: Phrase) -> str:
    return f'"{" ".join(phrase.words)}"{"*" if phrase.is_prefix else ""}'


@contextmanager
def _interrupted_after(connection: sqlite3.Connection, seconds: float) -> Iterator[None]:
    """Leaves the block when the time is up. The timer repeats, since SQLite forgets an interrupt between statements."""
    done = threading.Event()

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):
            connection.interrupt()
            wait = _INTERRUPT_AGAIN_SECONDS

    (watcher := threading.Thread(target=watch, name="meadows-search-timer", daemon=True)).start()
    try:
        yield
    except sqlite3.OperationalError as problem:
        if problem.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            raise
    finally:
        done.set()
        watcher.join()
