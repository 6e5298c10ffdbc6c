"""`meadows log stats`. Memory grows with the names counted and the open requests, and by 8 bytes a call."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import ceil
from typing import Any

from rich.cells import cell_len

from meadows.audit.calls import Calls, service_of
from meadows.audit.fields import actor_of, milliseconds_between
from meadows.audit.reading import Entry
from meadows.events.records import LabelsAssigned, LabelsSuperseded, MessageEdited
from meadows.protocol import Message, MessageType
from meadows.protocol.names import CHAT_TYPES
from meadows.protocol.text import clipped, printable

Row = dict[str, Any]
_NAME_CHARS = 100


class _Tally:
    __slots__ = ("edits", "labels", "messages", "records")

    def __init__(self) -> None:
        self.records = self.messages = self.edits = self.labels = 0


def count(entries: Iterable[Entry]) -> dict[str, list[Row]]:
    """Four tables, each with its largest row first."""
    tallies: defaultdict[tuple[str, str | None], _Tally] = defaultdict(_Tally)
    labels: defaultdict[tuple[str, str, str], int] = defaultdict(int)
    superseded: Counter[tuple[str, str, str]] = Counter()
    latencies: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
    requests: Counter[str] = Counter()
    calls = Calls()
    for entry in entries:
        record = entry.record
        tally = tallies[entry.log.group_id, actor_of(record)]
        tally.records += 1
        if isinstance(record, Message):
            if record.type in CHAT_TYPES:
                tally.messages += 1
            elif record.type is MessageType.RPC_REQUEST:
                requests[service_of(record)] += 1
                calls.begin(record)
            elif record.type is MessageType.RPC_RESPONSE and (request := calls.finish(record)):
                latency = milliseconds_between(request.timestamp, record.timestamp)
                if latency is not None:
                    latencies[service_of(request)].append(latency)
        elif isinstance(record, LabelsSuperseded):
            superseded.update((each.origin, each.label, each.semver) for each in record.labels)
            continue
        elif not isinstance(record, LabelsAssigned):
            tally.edits += isinstance(record, MessageEdited)
            continue
        for label in record.labels:
            tally.labels += 1
            labels[label.origin, label.label, label.semver] += 1

    unanswered = Counter(map(service_of, calls.open.values()))
    counted = Counter(dict.fromkeys(superseded, 0) | labels)  # A label may be older than `--since`.
    return {
        "groups": _summed("group", ((group, tally) for (group, _), tally in tallies.items())),
        "senders": _summed("sender", ((sender, tally) for (_, sender), tally in tallies.items() if sender)),
        "labels": [
            {"origin": key[0], "label": key[1], "semver": key[2], "count": total, "superseded": superseded[key]}
            for key, total in counted.most_common()
        ],
        "services": [
            {"service": service, "calls": total, "unanswered": unanswered[service], **_spread(latencies[service])}
            for service, total in requests.most_common()
        ],
    }


def _summed(heading: str, tallies: Iterable[tuple[str, _Tally]]) -> list[Row]:
    rows: dict[str, Row] = {}
    for name, tally in tallies:
        row = rows.setdefault(name, {heading: name, "records": 0, "messages": 0, "edits": 0, "labels": 0})
        for column in _Tally.__slots__:
            row[column] += getattr(tally, column)
    return sorted(rows.values(), key=lambda row: -row["records"])


def _spread(latencies: Iterable[float]) -> Row:
    """Nearest-rank percentiles, so each figure is the latency of a real call."""
    ordered = sorted(latencies)
    ranks = {"p50_ms": 50, "p99_ms": 99, "max_ms": 100}
    return {name: ordered[ceil(len(ordered) * rank / 100) - 1] if ordered else None for name, rank in ranks.items()}


def text_lines(tables: dict[str, list[Row]], top: int) -> Iterator[str]:
    for number, (name, rows) in enumerate(table for table in tables.items() if table[1]):
        if number:
            yield ""
        cells = [[column.upper() for column in rows[0]], *([_cell(v) for v in row.values()] for row in rows[:top])]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        is_text = [isinstance(value, str) for value in rows[0].values()]
        for line in cells:
            yield "  ".join(map(_padded, line, widths, is_text)).rstrip()
        if len(rows) > top:
            yield f"and {len(rows) - top:,} more {name}; see --top and --json"


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return clipped(printable(value), _NAME_CHARS)
    return "-" if value is None else f"{value:,.1f}" if isinstance(value, float) else f"{value:,}"


def _padded(cell: str, width: int, is_text: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return cell + padding if is_text else padding + cell
