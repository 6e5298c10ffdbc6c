"""What a line of a log can be: a message envelope, or an event. docs/log-format.md describes each."""

from functools import reduce
from operator import or_
from typing import Any

import msgspec
from msgspec import Struct

from meadows.protocol import Message, MessageType
from meadows.protocol.labels import AppliedLabel, LabelObject
from meadows.protocol.mentions import Mention

FORMAT = 2


class EventRecord(Struct, tag_field="event", kw_only=True, omit_defaults=True, gc=False):
    seq: int = 0
    timestamp: str


class GroupCreated(EventRecord, tag="group_created", kw_only=True):
    """The first record of a group's log."""

    format: int
    group_id: str
    name: str
    description: str = ""
    created_by: str | None = None
    private: bool = False
    direct: tuple[str, str] | None = None
    """For a direct conversation, its two identities in sorted order."""


class GroupDeleted(EventRecord, tag="group_deleted", kw_only=True):
    deleted_by: str | None = None


class MemberJoined(EventRecord, tag="member_joined", kw_only=True):
    user_id: str
    username: str
    added_by: str | None = None


class MemberLeft(EventRecord, tag="member_left", kw_only=True):
    user_id: str
    removed_by: str | None = None


class LabelsAssigned(EventRecord, tag="label_assigned", kw_only=True):
    target_msg_id: str
    applied_by: str
    labels: list[LabelObject]
    backfill: bool = False
    """The bot was going through history."""


class LabelsSuperseded(EventRecord, tag="labels_superseded", kw_only=True):
    target_msg_id: str
    superseded_by: str
    labels: list[AppliedLabel]


class MessageRemoved(EventRecord, tag="message_removed", kw_only=True):
    message_id: str
    removed_by: str | None = None


class MessageEdited(EventRecord, tag="message_edited", kw_only=True):
    """It holds the content and the metadata whole, so only a message's latest edit is ever needed."""

    message_id: str
    user_id: str
    content: str
    mentions: tuple[Mention, ...] | None = None
    metadata: dict[str, Any] | None = None


class FormClosed(EventRecord, tag="form_closed", kw_only=True):
    message_id: str
    closed_by: str


class FormResult(EventRecord, tag="form_result", kw_only=True):
    submission_id: str
    message_id: str
    """The form."""
    user_id: str
    errors: dict[str, str] | None = None


class CommandDone(EventRecord, tag="command_done", kw_only=True):
    """A message with `command_for` need not be handed to its bot again."""

    message_id: str
    user_id: str


class ReactionRemoved(EventRecord, tag="reaction_removed", kw_only=True):
    reaction_id: str
    target_message_id: str
    emoji: str
    user_id: str
    toggled: bool = False
    removed_by: str | None = None


class LinkClicked(EventRecord, tag="link_clicked", kw_only=True):
    message_id: str
    user_id: str
    url: str


class MemorySet(EventRecord, tag="memory_set", kw_only=True):
    """One key of a bot's memory in this group. Without a value, the key is forgotten."""

    user_id: str
    key: str
    value: Any = msgspec.UNSET
    message_id: str | None = None
    """The message that caused the change."""
    erased: bool = False


class SetAside(EventRecord, tag="set_aside", kw_only=True):
    """Holds the place of something that could not be kept as a record of its own kind."""

    reason: str
    original: Any = None


class StreamOpened(EventRecord, tag="stream_opened", kw_only=True):
    """The first record of a private stream. Appending another begins the file anew."""

    format: int


class Invited(EventRecord, tag="invited", kw_only=True):
    user_id: str
    invited_by: str
    permissions: list[str]
    lifetime_seconds: float
    name: str = ""
    """As it is shown. Only the invite that made the identity has it."""
    limited: bool = False
    """The inviter was no moderator, so revoking the inviter revokes this identity too."""


class TokensRevoked(EventRecord, tag="tokens_revoked", kw_only=True):
    user_id: str
    revoked_by: str
    issued_until: float
    also_issued_at: tuple[float, ...] = ()
    """Tokens that were in use then, though they were dated later."""
    corrects: bool = False
    """It replaces a revocation that was dated by a clock that ran ahead."""


class NtfyPrefsSaved(EventRecord, tag="ntfy_prefs_saved", kw_only=True):
    user_id: str
    enabled: bool
    server_url: str
    topic: str
    auth_token: str
    refused_with: int = 0
    """The HTTP status with which ntfy refused these. Nothing is posted until the person saves again."""


class PositionsMoved(EventRecord, tag="positions_moved", kw_only=True):
    user_id: str
    name: str
    positions: dict[str, int]
    timestamps: dict[str, str] = {}
    """The time that goes with each position. A group that is not listed has this record's own."""
    since: str = ""
    """A group without a position is read from this time on. Only a subscription's first record sets it."""


class PositionsForgotten(EventRecord, tag="positions_forgotten", kw_only=True):
    user_id: str
    name: str


class GroupsRead(EventRecord, tag="groups_read", kw_only=True):
    user_id: str
    positions: dict[str, int]
    timestamps: dict[str, str] = {}
    """The time that goes with each position. A group that is not listed has this record's own."""
    corrects: bool = False
    """The position goes back, because a restored backup has undone the one before."""


class ServiceServed(EventRecord, tag="service_served", kw_only=True):
    """A bot was chosen for a service for the first time. The order of these decides between rivals."""

    service: str
    user_id: str


class HookCreated(EventRecord, tag="hook_created", kw_only=True):
    name: str
    group_id: str
    created_by: str
    secret_hash: str
    signing_salt: str = ""
    """With one, the hook takes only signed posts."""
    group_created_at: str
    """It tells the group from a later one of the same id."""
    group_seq: int
    """A maker who has joined a private group after this had lost it in between."""
    revocations_seq: int = 0
    """A revocation of the maker after this one stops the hook. Seqs keep their order when a clock does not."""


class HookDeleted(EventRecord, tag="hook_deleted", kw_only=True):
    name: str
    secret_hash: str
    deleted_by: str


class ErasureOrdered(EventRecord, tag="erasure_ordered", kw_only=True):
    erased_by: str
    message_id: str | None = None
    user_id: str | None = None
    derived: bool = False


class ErasureFinished(EventRecord, tag="erasure_finished", kw_only=True):
    order_seq: int
    erased: int


Record = Message | EventRecord

EVENT_NAMES = {kind: str(kind.__struct_config__.tag) for kind in EventRecord.__subclasses__()}


class UnknownRecord(EventRecord, tag="unknown", kw_only=True):
    """A kind of record that a later release added to this format. It keeps its place and means nothing here."""

    kind: str


class _Header(Struct, gc=False):
    seq: int
    timestamp: str
    event: str = ""
    type: str = ""


_PARENT_FIELDS: dict[type, str] = {
    LabelsAssigned: "target_msg_id",
    LabelsSuperseded: "target_msg_id",
    MessageRemoved: "message_id",
    MessageEdited: "message_id",
    FormClosed: "message_id",
    FormResult: "submission_id",
    ReactionRemoved: "target_message_id",
}
_KNOWN_KINDS = {*EVENT_NAMES.values(), *MessageType}
_encode = msgspec.json.Encoder().encode
_decode_message = msgspec.json.Decoder(Message).decode
_decode_event = msgspec.json.Decoder(reduce(or_, EVENT_NAMES)).decode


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
        try:
            record = _decode_event(line) if line.startswith(b'{"event"') else _decode_message(line)
        except msgspec.ValidationError:
            # A tool such as `jq -S` has reordered an event's keys, or the kind is new.
            header = msgspec.json.decode(line, type=_Header)
            if (kind := header.event or header.type) and kind not in _KNOWN_KINDS:
                return UnknownRecord(seq=header.seq, timestamp=header.timestamp, kind=kind)
            record = _decode_event(line) if header.event else _decode_message(line)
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
    if type(record) is Message:
        quoted = record.quoted_message
        return record.target_message_id or record.reply_to or (quoted.id if quoted else None)
    return getattr(record, field) if (field := _PARENT_FIELDS.get(type(record))) else None


def edited(message: Message, edit: Record) -> Message:
    if not isinstance(edit, MessageEdited):
        return message
    return msgspec.structs.replace(
        message, content=edit.content, mentions=edit.mentions, metadata=edit.metadata, edited_at=edit.timestamp
    )
