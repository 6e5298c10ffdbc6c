"""The records that have been decided and are not yet committed, filed under what they are about.

There are two generations: those of the commit that is being written, and those that wait for the next. When a
commit ends, its generation is simply let go. If it failed, both are dropped, and what is left is filed again.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from meadows.events.records import (
    CommandDone,
    FormClosed,
    GroupCreated,
    GroupDeleted,
    LabelsAssigned,
    LabelsSuperseded,
    MemberJoined,
    MemberLeft,
    MessageEdited,
    MessageRemoved,
    ReactionRemoved,
    Record,
)
from meadows.events.stream import Stream
from meadows.protocol import Message, MessageType

_REACTION = MessageType.REACTION
_TOPICS: dict[type, Callable[[Stream, Any], Hashable]] = {
    ReactionRemoved: lambda _, record: ("reaction", record.target_message_id, record.user_id, record.emoji),
    MessageRemoved: lambda _, record: ("removal", record.message_id),
    MessageEdited: lambda _, record: ("edit", record.message_id),
    FormClosed: lambda _, record: ("closing", record.message_id),
    CommandDone: lambda _, record: ("done", record.message_id),
    MemberJoined: lambda stream, record: ("member", stream, record.user_id),
    MemberLeft: lambda stream, record: ("member", stream, record.user_id),
    GroupCreated: lambda _, record: ("created", record.group_id),
}
"""Where only the latest record on a topic counts. A message's topic is its id."""


class Pending:
    def __init__(self) -> None:
        self.deleted: set[Stream] = set()
        self._older: dict[Hashable, Any] = {}
        self._newer: dict[Hashable, Any] = {}

    def add(self, stream: Stream, record: Record) -> None:
        newer = self._newer
        if type(record) is Message:
            newer[record.id] = filed = (stream, record)
            if record.reply_to:
                newer["reply", record.reply_to, record.type] = filed
            elif record.type is _REACTION:
                newer[_TOPICS[ReactionRemoved](stream, record)] = filed
        elif type(record) is LabelsAssigned or type(record) is LabelsSuperseded:
            newer.setdefault(("labels", record.target_msg_id), []).append(record)
        elif topic_of := _TOPICS.get(type(record)):
            newer[topic_of(stream, record)] = (stream, record)
        else:
            newer.setdefault(stream, []).append(record)
            if type(record) is GroupDeleted:
                self.deleted.add(stream)

    def begin_commit(self) -> None:
        self._older, self._newer = self._newer, {}
        if self.deleted:
            self.deleted &= self._older.keys()

    def end_commit(self) -> None:
        """When the next does not begin at once."""
        self._older = {}

    def start_over(
        self, being_written: Iterable[tuple[Stream, Record]], waiting: Iterable[tuple[Stream, Record]]
    ) -> None:
        self._newer, self.deleted = {}, set()
        for stream, record in being_written:
            self.add(stream, record)
        self.begin_commit()
        for stream, record in waiting:
            self.add(stream, record)

    def latest(self, topic: Hashable) -> tuple[Stream, Any] | None:
        found: tuple[Stream, Any] | None = self._newer.get(topic) or self._older.get(topic)
        return found

    def labels_on(self, message_id: str) -> Sequence[Record]:
        topic = ("labels", message_id)
        older, newer = self._older.get(topic, ()), self._newer.get(topic, ())
        return (*older, *newer) if older or newer else ()

    def others_in(self, stream: Stream) -> Sequence[Record]:
        """Those that have no topic of their own, oldest first."""
        return (*self._older.get(stream, ()), *self._newer.get(stream, ()))

    def created_groups(self) -> Iterator[GroupCreated]:
        for generation in (self._older, self._newer):
            yield from (
                filed[1] for topic, filed in generation.items() if type(topic) is tuple and topic[0] == "created"
            )
