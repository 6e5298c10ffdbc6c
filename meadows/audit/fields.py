"""What every kind of record has in common: a kind, someone who caused it, and perhaps a message that it is about."""

from collections.abc import Sequence

from meadows.events.records import (
    EVENT_NAMES,
    CommandDone,
    LabelsAssigned,
    LinkClicked,
    Record,
    UnknownRecord,
    parent_id,
)
from meadows.protocol import Message, MessageType
from meadows.protocol.labels import AnyLabel
from meadows.protocol.times import moment

_BY_FIELDS = ("applied_by", "removed_by", "created_by", "deleted_by", "closed_by", "superseded_by")
_BY_FIELD: dict[type, str] = {kind: name for kind in EVENT_NAMES for name in _BY_FIELDS if hasattr(kind, name)}

KINDS = (*(kind.value for kind in MessageType), *EVENT_NAMES.values())


def kind_of(record: Record) -> str:
    """A message's `type`, or else the record's `event`."""
    if isinstance(record, Message):
        return record.type
    return record.kind if isinstance(record, UnknownRecord) else EVENT_NAMES[type(record)]


def actor_of(record: Record) -> str | None:
    """Who caused it. A field such as `removed_by` is there only if that was not the record's own user."""
    if isinstance(record, Message):
        return record.user_id
    return getattr(record, _BY_FIELD.get(type(record), ""), None) or getattr(record, "user_id", None)


def subject_of(record: Record) -> str | None:
    """The id of the message that a record is about."""
    return record.message_id if isinstance(record, (LinkClicked, CommandDone)) else parent_id(record)


def labels_of(record: Record) -> Sequence[AnyLabel]:
    return record.labels if isinstance(record, (Message, LabelsAssigned)) else ()


def milliseconds_between(earlier: str, later: str) -> float | None:
    """None if an editor has left either time unreadable."""
    try:
        return round((moment(later) - moment(earlier)).total_seconds() * 1_000, 3)
    except ValueError:
        return None
