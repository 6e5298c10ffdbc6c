"""A record as one line, for people or for programs."""

from collections.abc import Sequence
from typing import Any

import msgspec

from meadows.audit.fields import actor_of, kind_of, labels_of, subject_of
from meadows.audit.reading import Entry
from meadows.events.records import (
    FormResult,
    GroupCreated,
    LabelsSuperseded,
    LinkClicked,
    MemberLeft,
    MemorySet,
    MessageEdited,
    ReactionRemoved,
    Record,
    SetAside,
)
from meadows.protocol import Message, MessageType
from meadows.protocol.labels import AnyLabel
from meadows.protocol.text import clipped, printable, printable_json

_METADATA_CHARS = 200


def as_text(entry: Entry) -> str:
    record = entry.record
    about = f" (re {parent})" if (parent := subject_of(record)) else ""
    return printable(f"{record.timestamp[:23]} {entry.log.group_id}#{record.seq} {summary(record)}{about}")


def as_json(entry: Entry, **extra: Any) -> str:
    """The line as stored. Every record is given its `group_id`, which only some have in the file."""
    if not isinstance(entry.record, (Message, GroupCreated)):
        extra["group_id"] = entry.log.group_id
    line = entry.text.strip()
    if extra:
        line = b"%b,%b" % (line[:-1], msgspec.json.encode(extra)[1:])
    return printable_json(line.decode(errors="replace"))


def json_line(value: object) -> str:
    return printable_json(msgspec.json.encode(value).decode())


def summary(record: Record) -> str:
    """It holds users' text as it is, so the caller must make it printable."""
    labels = f" {_listed(found)}" if (found := labels_of(record)) else ""
    if isinstance(record, Message):
        to = "" if record.to is None else f" to {', '.join(record.to)}"
        return f"{record.type} {record.id} {record.user_id}{to}: {_said(record)}{labels}"
    return " ".join(filter(None, (kind_of(record), actor_of(record), _detail(record)))) + labels


def _said(message: Message) -> str:
    if message.type is MessageType.FORM_SUBMISSION and "response" in message.form_handling:
        return msgspec.json.encode(message.form_handling["response"]).decode()
    return "(erased)" if message.erased else message.emoji or message.content


def _detail(record: Record) -> str | None:
    match record:
        case GroupCreated():
            return f"{record.name} (private)" if record.private else record.name
        case MemberLeft() if record.removed_by:
            return f"took out {record.user_id}"
        case MessageEdited():
            return record.content
        case FormResult():
            return f"refused {msgspec.json.encode(record.errors).decode()}" if record.errors else "accepted"
        case ReactionRemoved():
            return record.emoji
        case LabelsSuperseded():
            return " ".join(
                f"[{each.origin}:{each.label}@{each.semver} by {each.applied_by}]" for each in record.labels
            )
        case LinkClicked():
            return record.url
        case MemorySet():
            value = "forgotten" if record.value is msgspec.UNSET else f"= {msgspec.json.encode(record.value).decode()}"
            return "(erased)" if record.erased else f"{record.key} {clipped(value, _METADATA_CHARS)}"
        case SetAside():
            return record.reason
    return None


def _listed(labels: Sequence[AnyLabel]) -> str:
    return " ".join([f"[{each.origin}:{each.label}@{each.semver}{_metadata(each)}]" for each in labels])


def _metadata(label: AnyLabel) -> str:
    return f" {clipped(msgspec.json.encode(label.metadata).decode(), _METADATA_CHARS)}" if label.metadata else ""
