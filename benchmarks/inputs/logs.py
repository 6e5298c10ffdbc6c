"""A long-lived group's log, in our format or the published server's.

Every 50 records hold 35 messages, 11 labels, 2 reactions and one RPC call. A record's id and text
follow from its number, so a workload knows what it should read back.
"""

import os
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.inputs import alerts
from benchmarks.inputs.texts import numbered_text

GROUP = "history"
_ROUND = "mmmlmmmlmmmlmmmlmmmlrmmmlmmmlmmmlqammmlmmmlrmmmlmm"
_FIRST_MILLISECOND = 1_700_000_000_000


def record_id(number: int) -> str:
    return f"{_FIRST_MILLISECOND + number * 250}-{number * 0x9E3779B97F4B % 16**12:012x}"


def author(number: int) -> str:
    return f"member{number * 7 % 61}"


def message_numbers(records: int) -> list[int]:
    return [number for number in range(records) if _ROUND[number % len(_ROUND)] == "m"]


def last_request(records: int) -> tuple[str, str]:
    """The request id of the last call that has its answer, and that answer."""
    number = max(at for at in range(records - len(_ROUND), records) if _ROUND[at % len(_ROUND)] == "a")
    return _request_id(number - 1), _answer(number)


class Logs:
    """Writes each log once, and hands out copies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def install(self, records: int, messages_dir: Path, *, published: bool) -> None:
        name = f"{'published' if published else 'ours'}-{records}"
        self._copy(name, _records(records, published), messages_dir / f"{GROUP}.jsonl")

    def install_private(self, records: int, messages_dir: Path, member: str) -> None:
        self._copy(f"private-{records}-{member}", _private_records(records, member), messages_dir / f"{GROUP}.jsonl")

    def install_alerts(self, records: int, messages_dir: Path) -> None:
        self._copy(f"alerts-{records}", alerts.records(records), messages_dir / f"{alerts.GROUP}.jsonl")

    def _copy(self, name: str, records: Iterator[dict[str, Any]], target: Path) -> None:
        source = self._folder / f"{name}.jsonl"
        if not source.exists():
            encode = msgspec.json.Encoder().encode
            with source.open("wb") as log:
                log.writelines(encode(record) + b"\n" for record in records)
            _sync(source)
        _sync(shutil.copyfile(source, target))


def _sync(path: Path) -> None:
    """Or the server's first commit would pay for the whole file."""
    with path.open("ab") as file:
        os.fsync(file.fileno())


def _request_id(number: int) -> str:
    return f"req-{record_id(number)[-12:]}"


def _answer(number: int) -> str:
    return str(number + 41)


def _records(count: int, published: bool) -> Iterator[dict[str, Any]]:
    if not published:
        opening = {"event": "group_created", "seq": 1, "timestamp": _time(0) + "Z"}
        yield {**opening, "format": 1, "group_id": GROUP, "name": GROUP}
    target = ""
    for number in range(count):
        kind = _ROUND[number % len(_ROUND)]
        record = _label(number, target) if kind == "l" else _envelope(number, kind, target)
        if kind == "m":
            target = record["id"]
        if not published:
            record["seq"], record["timestamp"] = number + 2, _time(number) + "Z"
        elif kind == "l":
            del record["seq"], record["timestamp"]
        else:
            del record["seq"]
            record["timestamp"] = _time(number)
        yield record


def _private_records(count: int, member: str) -> Iterator[dict[str, Any]]:
    records = _records(count, published=False)
    yield {**next(records), "private": True}
    yield from records
    joining = {"event": "member_joined", "seq": count + 2, "timestamp": _time(count) + "Z"}
    yield {**joining, "user_id": f"user-{member}", "username": member}


def _time(number: int) -> str:
    moment = datetime.fromtimestamp((_FIRST_MILLISECOND + number * 250) / 1_000, UTC)
    return moment.isoformat(timespec="microseconds").removesuffix("+00:00")


def _label(number: int, target: str) -> dict[str, Any]:
    metadata = {"score": number % 21 / 10 - 1, "tone": ("angry", "neutral", "happy")[number % 21 // 7]}
    return {
        "event": "label_assigned",
        "seq": None,
        "timestamp": None,
        "target_msg_id": target,
        "applied_by": "bot-sentiment",
        "labels": [{"origin": "bot-sentiment", "label": "sentiment", "semver": "1.0.0", "metadata": metadata}],
    }


def _envelope(number: int, kind: str, target: str) -> dict[str, Any]:
    identifier, name = record_id(number), author(number)
    record: dict[str, Any] = {
        "id": identifier,
        "uuid": f"{number:08x}-7f8d-42fa-a7a8-{identifier[-12:]}",
        "seq": None,
        "type": "user",
        "user_id": f"user-{name}",
        "username": name,
        "group_id": GROUP,
        "content": numbered_text(number),
        "timestamp": None,
        "is_everyone": False,
        "removed": False,
    }
    if kind == "r":
        record.update(type="reaction", content="", emoji="👍", target_message_id=target)
    elif kind == "q":
        label = ["bot-math", "service:math", "1.0.0", {"request_id": _request_id(number)}]
        record.update(type="rpc_request", content=f"add {number} 42", labels=[label])
    elif kind == "a":
        label = ["bot-math", "service:math-response", "1.0.0", {"request_id": _request_id(number - 1)}]
        record.update(type="rpc_response", user_id="bot-math", bot_name="math", content=_answer(number), labels=[label])
        del record["username"]
    return record
