"""The records that have been decided and are not yet committed, filed under what they are about.

There are two generations: those of the commit that is being written, and those that wait for the next. When a
commit ends, its generation is simply let go. If it failed, both are dropped, and what is left is filed again.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from meadows.events.records import (
    GroupCreated,
    GroupDeleted,
    LabelsAssigned,
    MemberJoined,
    MemberLeft,
    MessageRemoved,
    ReactionRemoved,
    Record,
)
from meadows.events.stream import Stream
from meadows.protocol import Message, MessageType


class Pending:
    def __init__(self) -> None:
        self._older: dict[Hashable, list[Any]] = {}
        self._newer: dict[Hashable, list[Any]] = {}

    def add(self, stream: Stream, record: Record) -> None:
        if type(record) is Message:
            self._newer[record.id] = [(stream, record)]
            if not (record.reply_to or record.emoji):
                return
        if (topic := _topic_of(stream, record)) is not None:
            self._newer.setdefault(topic, []).append((stream, record))

    def begin_commit(self) -> None:
        self._older, self._newer = self._newer, {}

    def start_over(self, being_written: Iterable[tuple[Stream, Record]]) -> None:
        self._newer = {}
        for stream, record in being_written:
            self.add(stream, record)
        self.begin_commit()

    def latest(self, topic: Hashable) -> tuple[Stream, Any] | None:
        """A message's topic is its id. `_topic_of` has the others."""
        found = self._newer.get(topic) or self._older.get(topic)
        return found[-1] if found else None

    def all(self, topic: Hashable) -> list[Any]:
        """Oldest first."""
        older, newer = self._older.get(topic), self._newer.get(topic)
        return [record for _, record in (*(older or ()), *(newer or ()))] if older or newer else []

    def created_groups(self) -> Iterator[str]:
        for topic in (*self._older, *self._newer):
            if type(topic) is tuple and topic[0] == "created":
                yield topic[1]


def _topic_of(stream: Stream, record: Record) -> Hashable:
    match record:
        case LabelsAssigned():
            return "labels", record.target_msg_id
        case Message(type=MessageType.RPC_RESPONSE):
            return "response", record.reply_to
        case Message(type=MessageType.REACTION) | ReactionRemoved():
            return "reaction", record.target_message_id, record.user_id, record.emoji
        case Message():
            return None
        case MessageRemoved():
            return "removal", record.message_id
        case MemberJoined() | MemberLeft():
            return "member", stream, record.user_id
        case GroupCreated():
            return "created", record.group_id
        case GroupDeleted():
            return "deleted", stream
    return "other", stream
