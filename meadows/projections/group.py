"""A group's log with its projections."""

from sys import intern
from typing import TYPE_CHECKING, Any

from meadows.events.records import (
    GroupCreated,
    GroupDeleted,
    LabelsAssigned,
    MemberJoined,
    MemberLeft,
    MessageRemoved,
    ReactionRemoved,
    Record,
    parent_id,
)
from meadows.events.stream import Stream
from meadows.projections.addresses import facts
from meadows.projections.dedup import Dedup
from meadows.projections.roster import Roster
from meadows.projections.timeline import CHAT, HIDDEN, LABELS, ON_HIDDEN, OTHER, REACTION, REMOVAL, Timeline
from meadows.protocol import Message, MessageType
from meadows.protocol.names import CHAT_TYPES

if TYPE_CHECKING:
    from meadows.projections.state import State

GROUP_BITS = 24
"""The id index maps to `seq << GROUP_BITS | group number`: one int in place of a tuple a message."""
GROUP_MASK = (1 << GROUP_BITS) - 1

_REACTION = MessageType.REACTION
_ANNOTATIONS: dict[type, int] = {
    LabelsAssigned: LABELS,
    Message: REACTION,
    MessageRemoved: REMOVAL,
    ReactionRemoved: REMOVAL,
}


class Group:
    created: GroupCreated
    timeline: Timeline
    dedup: Dedup

    def __init__(self, state: "State", group_id: str, stream: Stream) -> None:
        self.id = group_id
        self.stream = stream
        self.deleted = False
        self.members = Roster()
        self.first_seen: dict[str, int] = {}
        """The seq at which each identity first joined or wrote."""
        self.removed_at: dict[int, int] = {}
        """The seq of the removal, by the seq of a message or reaction."""
        self.reactions: dict[tuple[int, str, str], int] = {}
        """The seq of each standing reaction, by its target, user and emoji."""
        self._state = state
        self._locations = state.locations
        self._number = 0

    def seq_of(self, message_id: str | None) -> int:
        """Where a message or reaction of this group is; 0 if there is none."""
        location = self._locations.get(message_id or "")
        return location >> GROUP_BITS if location and location & GROUP_MASK == self._number else 0

    def message(self, seq: int) -> Message:
        record = self.stream.record(seq)
        if not isinstance(record, Message):
            raise OSError(f"{self.stream.path.name} was changed under the running server")
        return record

    def is_removed(self, seq: int, as_of_seq: int) -> bool:
        return 0 < self.removed_at.get(seq, 0) <= as_of_seq

    def parent_of(self, record: Record) -> int:
        """The seq of the message in this group that a record annotates, quotes or answers, or 0."""
        seq = self.seq_of(parent_id(record))
        return seq if 0 < seq < record.seq and self.timeline.is_message(seq) else 0

    def fold(self, record: Record) -> Any:
        if type(record) is Message:
            seq = record.seq
            self._locations[record.id] = seq << GROUP_BITS | self._number
            if record.user_id not in self.first_seen:
                self._meet(record)
            if record.type is not _REACTION:
                self.timeline.kinds.append(CHAT if record.type in CHAT_TYPES else HIDDEN)
                if record.labels:
                    self.dedup.add(facts(record), seq)
                if (record.quoted_message or record.reply_to) and (parent := self.parent_of(record)):
                    self.timeline.followers.add(parent, seq)
                return None
        if parent := self.parent_of(record):
            return self._annotate(record, parent)
        return self._fold_other(record)

    def unfold(self, record: Record, memo: Any) -> None:
        if parent := self.parent_of(record):
            is_message = self.timeline.is_message(record.seq)
            (self.timeline.followers if is_message else self.timeline.annotations).remove_last(parent)
        self.timeline.kinds.pop()
        if isinstance(record, (Message, MemberJoined)) and self.first_seen[record.user_id] == record.seq:
            del self.first_seen[record.user_id]
            self._state.seen[record.user_id] -= 1
        match record:
            case Message():
                del self._locations[record.id]
                self.dedup.remove(facts(record), record.seq)
                self.reactions.pop((parent, record.user_id, record.emoji or ""), None)
            case LabelsAssigned():
                self.dedup.remove(record.labels, parent)
                self.dedup.uncount(parent, record.applied_by, len(record.labels))
            case MessageRemoved():
                del self.removed_at[parent]
            case ReactionRemoved():
                self.reactions[parent, record.user_id, record.emoji] = memo
                del self.removed_at[memo]
            case MemberJoined() | MemberLeft():
                self.members.unfold(record, memo)
            case GroupCreated():
                self._state.withdraw(self)
            case GroupDeleted():
                self.deleted = False

    def _meet(self, record: Message | MemberJoined) -> None:
        self.first_seen[record.user_id] = record.seq
        self._state.seen[record.user_id] += 1

    def _annotate(self, record: Record, target: int) -> int | None:
        timeline = self.timeline
        kind = _ANNOTATIONS[type(record)]
        timeline.kinds.append(kind if timeline.kind(target) == CHAT else kind + ON_HIDDEN)
        timeline.annotations.add(target, record.seq)
        if isinstance(record, LabelsAssigned):
            self.dedup.add(record.labels, target)
            self.dedup.count(target, record.applied_by, len(record.labels))
        elif isinstance(record, Message):
            self.reactions[target, intern(record.user_id), intern(record.emoji or "")] = record.seq
        elif isinstance(record, MessageRemoved):
            self.removed_at.setdefault(target, record.seq)
        elif isinstance(record, ReactionRemoved):
            reaction = self.seq_of(record.reaction_id)
            self.removed_at[reaction] = record.seq
            if self.reactions.get(key := (target, record.user_id, record.emoji)) == reaction:
                del self.reactions[key]
            return reaction
        return None

    def _fold_other(self, record: Record) -> str | None:
        if isinstance(record, GroupCreated) and not self._number:
            self.created = record
            self.timeline = Timeline(record.seq)
            self.dedup = Dedup(record.seq)
            self._number = self._state.admit(self)
        self.timeline.kinds.append(OTHER)
        if isinstance(record, GroupDeleted):
            self.deleted = True
        if isinstance(record, MemberJoined) and record.user_id not in self.first_seen:
            self._meet(record)
        return self.members.fold(record) if isinstance(record, (MemberJoined, MemberLeft)) else None
