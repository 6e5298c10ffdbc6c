"""What a line of a log can be: a message envelope, or an event. docs/log-format.md describes each."""

from typing import Any

import msgspec
from msgspec import Struct

from meadows.protocol import Message
from meadows.protocol.labels import LabelObject

FORMAT = 1


class Event(Struct, tag_field="event", kw_only=True, omit_defaults=True, gc=False):
    seq: int = 0
    timestamp: str


class GroupCreated(Event, tag="group_created", kw_only=True):
    """The first record of a group's log."""

    format: int
    group_id: str
    name: str
    description: str = ""
    created_by: str | None = None


class GroupDeleted(Event, tag="group_deleted", kw_only=True):
    deleted_by: str | None = None


class MemberJoined(Event, tag="member_joined", kw_only=True):
    user_id: str
    username: str


class MemberLeft(Event, tag="member_left", kw_only=True):
    user_id: str


class LabelsAssigned(Event, tag="label_assigned", kw_only=True):
    target_msg_id: str
    applied_by: str
    labels: list[LabelObject]


class MessageRemoved(Event, tag="message_removed", kw_only=True):
    message_id: str
    removed_by: str | None = None


class ReactionRemoved(Event, tag="reaction_removed", kw_only=True):
    reaction_id: str
    target_message_id: str
    emoji: str
    user_id: str
    toggled: bool = False


class LinkClicked(Event, tag="link_clicked", kw_only=True):
    message_id: str
    user_id: str
    url: str


class SetAside(Event, tag="set_aside", kw_only=True):
    """Holds the place of something that could not be kept as a record of its own kind."""

    reason: str
    original: Any = None


class StreamOpened(Event, tag="stream_opened", kw_only=True):
    """The first record of a private stream."""

    format: int


class Invited(Event, tag="invited", kw_only=True):
    user_id: str
    invited_by: str
    permissions: list[str]
    lifetime_seconds: float


class TokensRevoked(Event, tag="tokens_revoked", kw_only=True):
    user_id: str
    revoked_by: str
    issued_until: float


class NtfyPrefsSaved(Event, tag="ntfy_prefs_saved", kw_only=True):
    user_id: str
    enabled: bool
    server_url: str
    topic: str
    auth_token: str


class PositionsMoved(Event, tag="positions_moved", kw_only=True):
    user_id: str
    name: str
    positions: dict[str, int]


class PositionsForgotten(Event, tag="positions_forgotten", kw_only=True):
    user_id: str
    name: str


Record = Message | Event

_encode = msgspec.json.Encoder().encode
_decode_message = msgspec.json.Decoder(Message).decode
_decode_event = msgspec.json.Decoder(
    LabelsAssigned
    | GroupCreated
    | GroupDeleted
    | MemberJoined
    | MemberLeft
    | MessageRemoved
    | ReactionRemoved
    | LinkClicked
    | SetAside
    | StreamOpened
    | Invited
    | TokensRevoked
    | NtfyPrefsSaved
    | PositionsMoved
    | PositionsForgotten
).decode


def encode(record: Record) -> bytes:
    """One line, without its newline. The same bytes go to the log and the wire."""
    if type(record) is Message:
        for _, _, _, metadata in record.labels:
            if metadata is None:  # which is left out, not written as null
                arrays = [label[:3] if label.metadata is None else label for label in record.labels]
                return _encode(msgspec.structs.replace(record, labels=arrays))
    return _encode(record)


def decode(line: bytes) -> Record:
    """Raises ValueError for a line that is no record."""
    record: Record
    try:
        if line.startswith(b'{"event"'):
            record = _decode_event(line)
        else:
            try:
                record = _decode_message(line)
            except msgspec.ValidationError:
                if b'"event"' not in line:
                    raise
                record = _decode_event(line)  # a tool such as `jq -S` has reordered its keys
    except (msgspec.DecodeError, RecursionError) as problem:
        raise ValueError(str(problem)) from None
    return record


def decode_as_written(lines: list[bytes]) -> list[Record] | None:
    """Many lines at once. None if any needs the care of `decode`."""
    try:
        return [_decode_message(line) if line[2:3] == b"i" else _decode_event(line) for line in lines]
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None


def parent_id(record: Record) -> str | None:
    """The id of the message that a record annotates, quotes or answers."""
    if isinstance(record, LabelsAssigned):
        return record.target_msg_id
    if isinstance(record, Message):
        quoted = record.quoted_message
        return record.target_message_id or record.reply_to or (quoted.id if quoted else None)
    if isinstance(record, MessageRemoved):
        return record.message_id
    return record.target_message_id if isinstance(record, ReactionRemoved) else None
