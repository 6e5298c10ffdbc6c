"""What handlers decide on: the projections, with the pending records laid over them.

So a command sees all that was decided before it, whether or not that is on disk yet. Only handlers look this far.
"""

from collections.abc import Hashable, Iterator
from itertools import islice
from typing import TypeVar

from msgspec import Struct

from meadows.events.records import FORMAT, EventRecord, GroupCreated, MemberJoined, Record, StreamOpened, edited
from meadows.events.stream import Stream
from meadows.projections.dedup import Dedup, Labelling
from meadows.projections.group import Group
from meadows.projections.pending import Pending
from meadows.projections.recipients import recipients_of
from meadows.projections.registers import Register
from meadows.projections.state import State
from meadows.projections.timeline import (
    CLOSED,
    LABELLED,
    MESSAGE,
    MESSAGE_KINDS,
    REMOVED,
    RESTRICTED,
    UNLISTED,
    Place,
    kinds,
)
from meadows.protocol import Label, Message, MessageType, Refusal
from meadows.protocol.positions import Position

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_RECENT_RECORDS = 200

_REACTION, _RESPONSE = MessageType.REACTION, MessageType.RPC_RESPONSE


class Found(Struct, gc=False):
    """A message or reaction: either committed, with a place in its group, or pending."""

    id: str
    stream: Stream
    group_id: str
    seq: int
    is_message: bool
    is_in_private: bool
    only: list[str] | None
    committed: tuple[Group, Place] | None = None
    envelope: Message | None = None

    def read(self) -> Message:
        if self.envelope is None:
            assert self.committed
            self.envelope = self.committed[0].message(self.committed[1])
        return self.envelope


class Ahead:
    def __init__(self, state: State, pending: Pending) -> None:
        self.state = state
        self._pending = pending
        self._dedup = Dedup()

    def group(self, group_id: str) -> tuple[Stream, GroupCreated]:
        """Raises Refusal if there is no such group."""
        if group := self.state.groups.get(group_id):
            if not group.deleted and group.stream not in self._pending.deleted:
                return group.stream, group.created
        elif (created := self._pending.latest(("created", group_id))) and created[0] not in self._pending.deleted:
            return created
        raise self.state.missing_group(group_id)

    def opening_of(self, group_id: str) -> GroupCreated | None:
        """Also for a deleted group, until its log has been archived and its id is free."""
        if group := self.state.groups.get(group_id):
            return group.created
        return created[1] if (created := self._pending.latest(("created", group_id))) else None

    def group_ids(self) -> list[str]:
        """Of all that `opening_of` knows."""
        return [*self.state.groups, *(each.group_id for each in self._pending.created_groups())]

    def resume(self, group_id: str, position: Position) -> int:
        return group.resume(position) if (group := self.state.groups.get(group_id)) else 0

    def time_of_end(self, group_id: str, now: str) -> str:
        """A time by which the group's last record existed. That is later than now after a clock was set back."""
        return max(now, group.last_timestamp) if (group := self.state.groups.get(group_id)) else now

    def direct_between(self, pair: tuple[str, str]) -> str | None:
        if group := self.state.directs.get(pair):
            return group.id
        return next((each.group_id for each in self._pending.created_groups() if each.direct == pair), None)

    def new_stream(self, group_id: str) -> Stream:
        return self.state.group_stream(group_id, self.state.archived_seqs.get(group_id, 0) + 1)

    def is_member(self, group_id: str, user_id: str) -> bool:
        if change := self._pending.latest(("member", self.group(group_id)[0], user_id)):
            return isinstance(change[1], MemberJoined)
        return (group := self.state.groups.get(group_id)) is not None and user_id in group.members

    def find(self, message_id: str) -> Found | None:
        if pending := self._pending.latest(message_id):
            stream, message = pending
            is_message = message.type is not _REACTION
            opening = self.opening_of(message.group_id)
            about = (is_message, bool(opening and opening.private), self._recipients_of(message))
            found = Found(message_id, stream, message.group_id, message.seq, *about, envelope=message)
        elif committed := self.state.find(message_id):
            group, place = committed
            only = group.timeline.only(place.seq) if place.marks & RESTRICTED else None
            is_message = place.kind in MESSAGE_KINDS
            found = Found(message_id, group.stream, group.id, place.seq, is_message, group.is_private, only, committed)
        else:
            return None
        return None if found.stream in self._pending.deleted else found

    def latest_form(self, group_id: str, answer_label: Label) -> Found | None:
        group = self.state.groups.get(group_id)
        seq = group.forms.latest(answer_label) if group else 0
        return self.find(group.message(group.timeline.place(seq)).id) if group and seq else None

    def recent_restricted(self, group_id: str) -> Iterator[Message]:
        """Among a group's last RPC messages and answers, those that are not for all of it. Newest first."""
        if group := self.state.groups.get(group_id):
            recent = group.timeline.before(group.last_seq + 1, kinds(MESSAGE | UNLISTED))
            yield from (group.message(each) for each in islice(recent, _RECENT_RECORDS) if each.marks & RESTRICTED)

    def is_memory_full(self, group_id: str, user_id: str, key: str) -> bool:
        return (group := self.state.groups.get(group_id)) is not None and group.memory.is_full(user_id, key)

    def is_removed(self, message: Found) -> bool:
        marks = message.committed[1].marks if message.committed else 0
        return bool(marks & REMOVED or self._pending.latest(("removal", message.id)))

    def is_closed(self, form: Found) -> bool:
        marks = form.committed[1].marks if form.committed else 0
        return bool(marks & CLOSED or self._pending.latest(("closing", form.id)))

    def as_edited(self, message: Found) -> Message:
        if edit := self._pending.latest(("edit", message.id)):
            return edited(message.read(), edit[1])
        return message.committed[0].as_edited(message.read()) if message.committed else message.read()

    def is_unfinished(self, command: Found) -> bool:
        is_kept = command.committed and command.seq in command.committed[0].commands.seqs()
        return bool(is_kept) and not self._pending.latest(("done", command.id))

    def has_pending_response(self, request_id: str) -> bool:
        """By the request's message id."""
        return self._pending.latest(("reply", request_id, _RESPONSE)) is not None

    def is_new_to(self, message: Found, user_id: str) -> bool:
        """True only if the identity has put no label on it. That is known without reading any record."""
        if not message.committed or self._pending.labels_on(message.id):
            return False
        group, place = message.committed
        return not (place.marks & LABELLED or group.annotations.may_have_labelled(place.seq, user_id))

    def labelling(self, message: Found) -> Labelling:
        known = self._dedup.of(*message.committed) if message.committed else Labelling.of(message.read())
        for record in self._pending.labels_on(message.id):
            known.fold(record)
        return known

    def standing_reaction(self, message: Found, user_id: str, emoji: str) -> str | None:
        """Its id."""
        if change := self._pending.latest(("reaction", message.id, user_id, emoji)):
            return change[1].id if isinstance(change[1], Message) else None
        if message.committed:
            group = message.committed[0]
            if seq := group.annotations.reaction(message.seq, user_id, emoji):
                return group.message(group.timeline.place(seq)).id
        return None

    def value(self, register: Register[K, V], key: K) -> V | None:
        value = register.values.get(key)
        for record in self._pending.others_in(register.stream):
            if register.key_of(record) == key:
                value = register.evolve(value, record)
        return value

    def records_for(self, register: Register[K, V], *events: EventRecord) -> list[Record]:
        """The events, after the opening record if they are the stream's first. Raises Refusal."""
        if outage := self.state.outages.get(register.stream.path):
            raise Refusal("log_damaged", f"The server cannot store this. Tell its operator: {outage.reason}")
        opening = [] if register.stream.last_seq else [StreamOpened(timestamp=events[0].timestamp, format=FORMAT)]
        return [*opening, *events]

    def values(self, register: Register[K, V]) -> dict[K, V]:
        copy = type(register)(register.stream)
        copy.values = dict(register.values)
        for record in self._pending.others_in(register.stream):
            copy.fold(record)
        return copy.values

    def restated(self, register: Register[K, V], timestamp: str) -> list[Record]:
        """The records of a new file for the register that holds only what stands."""
        standing = (register.restate(key, value, timestamp) for key, value in self.values(register).items())
        return [StreamOpened(timestamp=timestamp, format=FORMAT), *filter(None, standing)]

    def _recipients_of(self, message: Message) -> list[str] | None:
        if message.to is None and not (message.reply_to or message.target_message_id):
            return recipients_of(message, None)
        parent = self.find(message.target_message_id or message.reply_to or "")
        if message.type is _REACTION:
            return parent.only if parent else None
        return recipients_of(message, parent.read() if parent and message.type is not _RESPONSE else None)
