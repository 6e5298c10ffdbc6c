"""Format 0 to 1: logs of the published 0.1.0 server, or written by hand, with no opening record or seq.

Each file is converted on its own. Its original is copied to originals/ first, and the new log then takes
its place in one rename, so a kill at any point leaves every file either old or whole. Records are
built as plain JSON here: this must go on writing format 1 when the record types have moved on.
"""

import hashlib
import json
import logging
import re
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from meadows.events.disk import Disk
from meadows.events.layout import Layout, free_path
from meadows.events.loading import Progress, first_line
from meadows.events.migrating import format_of
from meadows.events.records import UnknownRecord, decode
from meadows.protocol.group_ids import GROUP_ID

logger = logging.getLogger("meadows")

Json = dict[str, Any]

_NAIVE_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def migrate(layout: Layout, disk: Disk, progress: Progress) -> None:
    for path in layout.root.glob("*.jsonl"):
        if not GROUP_ID.fullmatch(path.stem):
            logger.warning("%r is not read: a group's id is 1 to 32 of a-z, 0-9, _ and -. Rename it.", path.name)
    deleted = sorted(path for path in layout.root.glob("*.jsonl.deleted") if GROUP_ID.fullmatch(_group_of(path)))
    formats = {path: format_of(path) for path in layout.group_logs()}
    old = [path for path, version in formats.items() if version == 0]
    if not (layout.index.exists() or any(formats.values())):
        # The published server can leave an empty log. Where this hub has run, one has been emptied.
        old = [path for path in formats if not first_line(path)] + old
    if not old and not deleted:
        return
    originals = layout.originals
    disk.make_directory(originals)
    _import_preferences(layout, disk)

    for path in deleted:
        logger.info("Migrating %s", path.name)
        disk.make_directory(layout.archive)
        convert = partial(_Conversion, path, 1, is_deleted=True)
        count = sum(1 for _ in convert(set()).lines(lambda size: None))
        target = layout.archive / f"{_group_of(path)}.{count}.jsonl"
        chunks = list(_chunks(convert(set()).lines(progress)))
        if not (target.exists() and target.read_bytes() == b"".join(chunks)):  # left by a killed run
            disk.create(free_path(target), chunks)
        disk.rename(path, free_path(originals / path.name))

    taken_ids = _ids_in([path for path in layout.group_logs() if path not in old]) if old else set()
    archived_seqs = layout.archived_seqs()
    for path in old:
        logger.info("Migrating %s; its original is kept in %s", path.name, originals)
        _keep_original(path, originals / f"{path.name}.format-0", disk)
        conversion = _Conversion(path, archived_seqs.get(path.stem, 0) + 1, taken_ids)
        disk.create(path, _chunks(conversion.lines(progress)))


class _Conversion:
    def __init__(self, path: Path, first_seq: int, taken_ids: set[str], *, is_deleted: bool = False) -> None:
        self._path = path
        self._group_id = _group_of(path)
        self._seq = first_seq
        self._taken_ids = taken_ids
        self._is_deleted = is_deleted
        self._targets: set[str] = set()
        self._requests: dict[str, str] = {}
        self._timestamp = self._first_timestamp()

    def lines(self, progress: Progress) -> Iterator[bytes]:
        yield self._line(self._event("group_created", format=1, group_id=self._group_id, name=self._group_id))
        for number, line in enumerate(_old_lines(self._path, progress)):
            try:
                old = _parse(line)
                records = self._labels(old) if "event" in old else self._message(old, number)
                converted = [msgspec.json.encode({**r, "seq": self._seq + n}) for n, r in enumerate(records)]
                if any(isinstance(decode(each), UnknownRecord) for each in converted):
                    raise ValueError("its type is unknown")
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as problem:
                logger.warning("%s: record %d is kept as set_aside (%r)", self._path.name, number + 1, str(problem))
                original = line.decode(errors="backslashreplace").strip()
                yield self._line(self._event("set_aside", reason=f"migration: {problem!r}", original=original))
                continue
            if "event" not in old:
                self._remember(records[0])
            self._seq += len(converted)
            yield from converted
        if self._is_deleted:
            yield self._line(self._event("group_deleted"))

    def _message(self, old: Json, number: int) -> list[Json]:
        """Removal was a flag set in place. It becomes a record that follows the message."""
        made_up = hashlib.sha256(f"{self._group_id} {number} {old.get('id')}".encode()).hexdigest
        self._timestamp = _utc(old.get("timestamp") or self._timestamp)
        new: Json = {
            "id": old.get("id"),
            "uuid": old.get("uuid") or str(uuid.UUID(made_up()[:32], version=4)),
            "seq": 0,
        }
        new |= {key: value for key, value in old.items() if key not in new and key != "email"}
        new |= {"group_id": self._group_id, "timestamp": self._timestamp, "removed": False}
        new.setdefault("type", "bot" if new["user_id"].startswith("bot-") else "user")
        new.setdefault("is_everyone", False)
        if not new["id"] or new["id"] in self._taken_ids:
            if new["id"]:
                new["references"] = {**(new.get("references") or {}), "original_id": new["id"]}
            millis = int(datetime.fromisoformat(self._timestamp).timestamp() * 1_000)
            new["id"] = f"{millis:013d}-{made_up()[:12]}"
        if (quoted := new.get("quoted_message")) and quoted.get("timestamp"):
            new["quoted_message"] = {**quoted, "timestamp": _utc(quoted["timestamp"])}
        if labels := new.pop("labels", None):
            new["labels"] = [[*label[:3], *filter(None, label[3:])] for label in map(_as_array, labels)]
        if (
            new["type"] == "rpc_response"
            and not new.get("reply_to")
            and (request := self._requests.get(_request_id(new)))
        ):
            new["reply_to"] = request
        if new["type"] == "reaction":
            self._check_target(new["target_message_id"])
        if not old.get("removed"):
            return [new]
        if new["type"] != "reaction":
            return [new, self._event("message_removed", message_id=new["id"])]
        about = {key: new[key] for key in ("target_message_id", "emoji", "user_id")}
        return [new, self._event("reaction_removed", reaction_id=new["id"], **about)]

    def _labels(self, old: Json) -> list[Json]:
        if old["event"] != "label_assigned":
            raise ValueError("it is an event of an unknown kind")
        self._check_target(old["target_msg_id"])
        fields = ("origin", "label", "semver", "metadata")
        labels = [dict(zip(fields, [*_as_array(label), None], strict=False)) for label in old["labels"]]
        about = {"target_msg_id": old["target_msg_id"], "applied_by": old.get("applied_by") or ""}
        return [self._event("label_assigned", **about, labels=labels)]

    def _remember(self, message: Json) -> None:
        self._taken_ids.add(message["id"])
        if message["type"] != "reaction":
            self._targets.add(message["id"])
        if message["type"] == "rpc_request" and (request_id := _request_id(message)):
            self._requests[request_id] = message["id"]

    def _check_target(self, message_id: str) -> None:
        if message_id not in self._targets:
            raise ValueError("its target is not in this log")

    def _event(self, name: str, /, **fields: Any) -> Json:
        """The old events had no time, so they take that of the message before them."""
        return {"event": name, "seq": 0, "timestamp": self._timestamp, **fields}

    def _line(self, record: Json) -> bytes:
        self._seq += 1
        return msgspec.json.encode({**record, "seq": self._seq - 1})

    def _first_timestamp(self) -> str:
        try:
            return _utc(_parse(next(_old_lines(self._path, lambda size: None)))["timestamp"])
        except (StopIteration, ValueError, TypeError, KeyError, RecursionError):
            return _iso(datetime.fromtimestamp(self._path.stat().st_mtime, UTC))


def _old_lines(path: Path, progress: Progress) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.readlines(1 << 20):
            yield from (line for line in (each.removeprefix(b"\xef\xbb\xbf") for each in block) if line.strip())
            progress(sum(map(len, block)))


def _parse(line: bytes) -> Json:
    try:
        return msgspec.json.decode(line, type=dict)
    except msgspec.DecodeError:
        # The old server let through NaN and half surrogate pairs, which no strict reader accepts.
        text = json.dumps(json.loads(line, parse_constant=lambda name: None), ensure_ascii=False)
        return msgspec.json.decode(_SURROGATE.sub("\ufffd", text), type=dict)


def _as_array(label: Any) -> list[Any]:
    if isinstance(label, dict):
        return [label["origin"], label["label"], label["semver"], label.get("metadata")]
    return list(label)


def _request_id(message: Json) -> str:
    ids = (label[3].get("request_id") for label in message.get("labels", ()) if len(label) > 3)
    return str(next(filter(None, ids), ""))


def _utc(timestamp: str) -> str:
    if len(timestamp) == len("2000-01-01T00:00:00.000000") and _NAIVE_TIME.fullmatch(timestamp):
        return timestamp + "Z"
    moment = datetime.fromisoformat(timestamp)
    return _iso(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _group_of(path: Path) -> str:
    return path.name.partition(".")[0]


def _chunks(lines: Iterator[bytes]) -> Iterator[bytes]:
    while batch := list(islice(lines, 1_000)):
        yield b"\n".join([*batch, b""])


def _ids_in(paths: list[Path]) -> set[str]:
    """Ids must be unique across groups, those converted before a kill included."""
    start = re.compile(rb'\{"id":"([^"\\]+)"')
    lines = (line for path in paths for line in _old_lines(path, lambda size: None))
    return {found[1].decode(errors="replace") for line in lines if (found := start.match(line))}


def _keep_original(path: Path, copy: Path, disk: Disk) -> None:
    if not (copy.exists() and _digest(copy) == _digest(path)):
        with path.open("rb") as file:
            disk.create(free_path(copy), iter(partial(file.read, 1 << 20), b""))


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _import_preferences(layout: Layout, disk: Disk) -> None:
    """The old server kept them beside the messages folder. The file stays where it is."""
    source, target = layout.root.parent / "ntfy_prefs.json", layout.private_log("notifications")
    if not source.is_file() or target.exists():
        return
    now = _iso(datetime.now(UTC))
    records: list[Json] = [{"event": "stream_opened", "seq": 1, "timestamp": now, "format": 1}]
    try:
        for user_id, prefs in json.loads(source.read_bytes()).items():
            saved = {
                "user_id": user_id,
                "enabled": bool(prefs.get("enabled")),
                "server_url": str(prefs.get("server_url") or prefs.get("server") or "").rstrip("/"),
                "topic": str(prefs.get("topic") or ""),
                "auth_token": str(prefs.get("auth_token") or prefs.get("token") or ""),
            }
            records.append({"event": "ntfy_prefs_saved", "seq": len(records) + 1, "timestamp": now, **saved})
        lines = [msgspec.json.encode(record) for record in records]
    except (ValueError, AttributeError) as problem:
        logger.warning("%s was not imported (%s). Users must set their notifications again.", source, problem)
        return
    disk.make_directory(layout.private, 0o700)
    disk.create(target, _chunks(iter(lines)), 0o600)
