"""A small directory with fixed ids and times. The examples in docs/auditing.md are run on it."""

import json
from datetime import UTC, datetime, timedelta

START = datetime(2027, 1, 4, 9, tzinfo=UTC)


def time_at(milliseconds):
    return (START + timedelta(milliseconds=milliseconds)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def id_of(number):
    return f"1799053200000-{number:012x}"


def event(kind, at=0, **fields):
    return {"event": kind, "seq": 0, "timestamp": time_at(at), **fields}


def opening(group_id, at=0):
    return event("group_created", at, format=2, group_id=group_id, name=group_id)


def message(number, at, user_id, content, kind="user", group_id="general", **fields):
    envelope = {"id": id_of(number), "uuid": "", "seq": 0, "type": kind, "user_id": user_id, "group_id": group_id}
    return {**envelope, "content": content, "timestamp": time_at(at), "is_everyone": False, "removed": False, **fields}


def labelled(number, at, bot, name, metadata=None):
    label = {"origin": bot, "label": name, "semver": "1.0.0", "metadata": metadata}
    return event("label_assigned", at, target_msg_id=id_of(number), applied_by=bot, labels=[label])


def rpc(number, at, user_id, content, request_id, kind="rpc_request", **fields):
    name = "math" if kind == "rpc_request" else "result"
    labels = [["bot-math", name, "1.0.0", {"request_id": request_id}]]
    return message(number, at, user_id, content, kind, labels=labels, **fields)


def quote(number):
    return {"id": id_of(number), "author": "ada", "content": "", "timestamp": time_at(0)}


def lines_of(records, first_seq=1):
    return [
        json.dumps({**record, "seq": seq}, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        for seq, record in enumerate(records, first_seq)
    ]


def write_log(path, records, first_seq=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(lines_of(records, first_seq)))
    return path


def write_sample(directory):
    general = [
        opening("general"),
        event("member_joined", 500, user_id="user-ada", username="ada"),
        message(1, 1_000, "user-ada", "The café is closed again"),
        labelled(1, 1_004, "bot-mood", "sentiment", {"score": -0.8}),
        labelled(1, 1_009, "bot-triage", "urgent"),
        message(2, 31_000, "user-bob", "Until Monday", quoted_message=quote(1)),
        event("message_removed", 45_000, message_id=id_of(2), removed_by="user-bob"),
        rpc(3, 60_000, "user-ada", "add 2 3", "req-001"),
        rpc(4, 60_012, "bot-math", "5", "req-001", "rpc_response", reply_to=id_of(3)),
        rpc(5, 90_000, "user-bob", "div 1 0", "req-002"),
    ]
    deleted = [
        opening("ops", 2_000),
        message(6, 3_000, "bot-ci", "Build failed", "webhook", "ops"),
        event("group_deleted", 4_000, deleted_by="user-ada"),
    ]
    write_log(directory / "general.jsonl", general)
    write_log(directory / "archive" / "ops.3.jsonl", deleted)
    write_log(
        directory / "ops.jsonl", [opening("ops", 70_000), message(7, 71_000, "user-bob", "Back", "user", "ops")], 4
    )
    return directory
