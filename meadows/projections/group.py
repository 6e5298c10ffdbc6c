"""A group's log with its folds. Each record is handed to the folds that it concerns."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec
from msgspec import Struct

from meadows.events.emoji import qualified
from meadows.events.labelling import facts
from meadows.events.mentioning import has_at_sign, lacks_mentions, mentions_of
from meadows.events.records import (
    CommandDone,
    FormClosed,
    FormResult,
    GroupCreated,
    GroupDeleted,
    LabelsAssigned,
    LabelsSuperseded,
    MemberJoined,
    MemberLeft,
    MemorySet,
    MessageEdited,
    MessageRemoved,
    ReactionRemoved,
    Record,
    decode,
    edited,
    parent_id,
)
from meadows.events.stream import LogChanged, Stream
from meadows.index import Index
from meadows.index.ids import SEQ_BITS, SEQ_MASK
from meadows.projections import concerns
from meadows.projections.annotations import Annotations
from meadows.projections.blocks import Blocks
from meadows.projections.commands import Commands
from meadows.projections.forms import Forms
from meadows.projections.memory import Memory
from meadows.projections.recipients import recipients_of
from meadows.projections.roster import Roster
from meadows.projections.saved import Saved
from meadows.projections.timeline import (
    ANSWERED,
    CHANGE,
    CLOSED,
    EDITED,
    LABELLED,
    LABELS,
    MESSAGE,
    MESSAGE_KINDS,
    OTHER,
    OUTDATED,
    QUOTING,
    REACTION,
    REMOVAL,
    REMOVED,
    RESTRICTED,
    UNLISTED,
    Place,
    Timeline,
)
from meadows.protocol import Message, MessageType
from meadows.protocol.names import CHAT_TYPES
from meadows.protocol.positions import Position

_REACTION = MessageType.REACTION
_SUBMISSION = MessageType.FORM_SUBMISSION
_ROSTER = msgspec.msgpack.Decoder(Roster)


class Head(Struct, array_like=True):
    """How far the index goes in one log, and what the file looked like then."""

    group_id: str
    first_seq: int
    last_seq: int
    outline: list[int]
    size: int
    checksum: int
    modified_ns: int
    slots: list[int]
    """Which of the group's saved values exist."""


class Group:
    def __init__(
        self, stream: Stream, created: GroupCreated, index: Index, seen: Counter[str], saved: tuple[int, Head] | None
    ) -> None:
        """Without `saved` it stands just before `created`, which is then the first record to fold."""
        self.id = created.group_id
        self.stream = stream
        self.created = created
        self.is_private = created.private
        self.deleted = False
        self.last_timestamp = created.timestamp
        self.number = saved[0] if saved else index.new_number()
        blocks = Blocks(index.values, self.number)
        self._first_key = self.number << SEQ_BITS
        if saved:
            self.timeline = Timeline(blocks, created.seq, saved[1].last_seq, saved[1].outline)
            self._roster = index.values.get(self._first_key, _ROSTER)
        else:
            self.timeline = Timeline(blocks, created.seq, created.seq - 1, [])
            self._roster = Roster()
            index.values.put(self._first_key, self._roster)
        self.annotations = Annotations(blocks)
        self._saved = Saved(index.values, self._first_key, saved[1].slots if saved else [])
        self.memory = Memory(self._saved)
        self.forms = Forms(self._saved)
        self.commands = Commands(self._saved)
        self.concerns = concerns.Concerns(blocks, self._saved)
        self._index = index
        self._ids = index.ids
        self._own_number = (self.number,)
        self._seen = seen
        seen.update(self._roster.seen.keys())
        index.follow(self.number, self._head)

    @property
    def last_seq(self) -> int:
        return self.timeline.last_seq

    @property
    def members(self) -> Mapping[str, str]:
        return self._roster.members

    def joined_at(self, user_id: str) -> int:
        return self._roster.joined_at.get(user_id, 0)

    def number_of(self, user_id: str) -> int:
        """As the timeline gives an author. 0 for someone who has never joined or written."""
        return self._roster.seen.get(user_id, 0)

    def place_of(self, message_id: str | None) -> Place | None:
        """Where a message or reaction of this group is."""
        location = message_id and self._ids.find(message_id, self._own_number)
        return self.timeline.place(location & SEQ_MASK) if location else None

    def expect_labels(self, records: Iterable[Record]) -> None:
        """A message that is replayed to a bot is likely to be labelled next, so its id is kept at hand."""
        self._ids.keep_at_hand({each.id: self._first_key | each.seq for each in records if type(each) is Message})

    def record(self, place: Place) -> Record:
        try:
            record = decode(self.stream.line(place))
        except ValueError:
            raise LogChanged(self.stream) from None
        if record.seq != place.seq:
            raise LogChanged(self.stream)
        return record

    def message(self, place: Place) -> Message:
        if not isinstance(record := self.record(place), Message):
            raise LogChanged(self.stream)
        return record

    def as_edited(self, message: Message) -> Message:
        edit = self.annotations.change(message.seq)
        return edited(message, self.record(self.timeline.place(edit))) if edit else message

    def resume(self, position: Position) -> int:
        """The seq to go on after. It is below the position's own if the log has another history from there on."""
        first_seq, seq = self.timeline.first_seq, min(position.seq, self.last_seq)
        if not position.timestamp or (seq >= first_seq and self._time_of(seq) <= position.timestamp):
            return seq
        earlier = bisect_right(range(first_seq, seq), position.timestamp, key=self._time_of)
        return first_seq + earlier - 1 if earlier else 0

    def fold(self, record: Record, end: int) -> int:
        """`end` is where the record's line ends in the file. Returns the record's marks."""
        self.last_timestamp = record.timestamp
        if type(record) is not Message:
            self._index.unsaved_events += 1
            return self._fold_event(record, end)
        author = self._roster.seen.get(record.user_id) or self._meet(record.user_id)
        if record.type is _REACTION:
            marks = self._fold_event(record, end)
        else:
            marks = LABELLED if record.labels and facts(record) else 0
            self.timeline.append(MESSAGE if record.type in CHAT_TYPES else MESSAGE | UNLISTED, marks, end, author)
            if (
                record.quoted_message
                or record.reply_to
                or record.metadata
                or record.to is not None
                or record.command_for
                or record.type is _SUBMISSION
                or (has_at_sign(record.content) if record.mentions is None else record.mentions)
            ):
                marks |= self._relate(record)
        self._ids.unsaved[record.id] = self._first_key | record.seq
        return marks

    def forget(self) -> None:
        """Take all that was folded out of the index."""
        self._seen.subtract(self._roster.seen.keys())
        self._index.drop(self.number)

    def _time_of(self, seq: int) -> str:
        return self.last_timestamp if seq == self.last_seq else self.record(self.timeline.place(seq)).timestamp

    def _relate(self, message: Message) -> int:
        """Tie a message to what it quotes or answers, and to whom it is for. Returns the marks that this adds."""
        marks, form = 0, None
        if message.quoted_message:
            self.timeline.mark(message.seq, marks := QUOTING)
        if (parent := self.place_of(parent_id(message))) and parent.kind in MESSAGE_KINDS:
            self.annotations.add_follower(parent.seq, message.seq)
            if message.type is _SUBMISSION and message.reply_to:
                self.annotations.add_answer(parent.seq, message.user_id, message.seq)
                self.timeline.mark(parent.seq, ANSWERED)
                form = self.message(parent) if message.to is None else None
        if (only := recipients_of(message, form)) is not None:
            self.timeline.restrict(message.seq, only)
            marks |= RESTRICTED
        if message.type in CHAT_TYPES:
            marks |= self._file_concerns(message, parent)
        if message.metadata:
            self.forms.fold(message)
        if message.command_for:
            self.commands.add(message)
        return marks

    def _file_concerns(self, message: Message, quoted: Place | None) -> int:
        add, seq = self.concerns.add, message.seq
        for mention in mentions_of(message):
            add(concerns.of_handle(mention.handle), seq)
        for user_id in message.to or ():
            add(concerns.of_recipient(user_id), seq)
        if message.is_everyone:
            add(concerns.OF_EVERYONE, seq)
        if quoted and quoted.is_message:
            add(concerns.of_author(self.timeline.author(quoted.seq)), seq)
        if not lacks_mentions(message):
            return 0
        self.timeline.mark(seq, OUTDATED)
        return OUTDATED

    def _fold_event(self, record: Record, end: int) -> int:
        if (target := self.place_of(parent_id(record))) and target.kind in MESSAGE_KINDS:
            if type(record) is MessageEdited or type(record) is FormClosed or type(record) is FormResult:
                return self._change(record, target, end)
            return self._annotate(record, target, end)
        self.timeline.append(OTHER, 0, end)
        if isinstance(record, (MemberJoined, MemberLeft)):
            self._roster.fold(record)
            self._meet(record.user_id)
        elif isinstance(record, MemorySet):
            self.memory.fold(record)
        elif isinstance(record, CommandDone) and (command := self.place_of(record.message_id)):
            self.commands.finish(command.seq)
        elif isinstance(record, GroupDeleted):
            self.deleted = True
        return 0

    def _annotate(self, record: Record, target: Place, end: int) -> int:
        timeline, annotations, seq = self.timeline, self.annotations, record.seq
        kind, marks, subject = REMOVAL, 0, target.seq
        if type(record) is LabelsAssigned or type(record) is LabelsSuperseded:
            kind, marks = LABELS, target.marks & REMOVED
            annotations.add_labels(target.seq, seq, record.applied_by if type(record) is LabelsAssigned else "")
        elif type(record) is Message:
            kind, emoji = REACTION, qualified(record.emoji or "")
            marks = 0 if emoji == record.emoji else OUTDATED
            annotations.add_reaction(target.seq, record.user_id, emoji, seq)
        elif type(record) is MessageRemoved:
            annotations.add_removal(target.seq, seq)
            for each in (target.seq, *annotations.labels(target.seq)):
                timeline.mark(each, REMOVED)
        elif type(record) is ReactionRemoved and (reaction := self.place_of(record.reaction_id)):
            subject, emoji = reaction.seq, qualified(record.emoji)
            marks = 0 if emoji == record.emoji else OUTDATED
            annotations.take_back_reaction(target.seq, record.user_id, emoji, reaction.seq)
            timeline.mark(reaction.seq, REMOVED)
        timeline.append(kind | target.kind & UNLISTED, marks, end, subject)
        return marks | self._restrict_like(target, seq) if target.marks else marks

    def _change(self, record: MessageEdited | FormClosed | FormResult, target: Place, end: int) -> int:
        self.timeline.append(CHANGE, 0, end, target.seq)
        if isinstance(record, FormClosed):
            self.annotations.add_closing(target.seq, record.seq)
            self.timeline.mark(target.seq, CLOSED)
            return self._restrict_like(target, record.seq)
        self.annotations.add_change(target.seq, record.seq)
        if isinstance(record, FormResult):
            self.timeline.restrict(record.seq, [self.message(target).user_id])
            return RESTRICTED
        self.timeline.mark(target.seq, EDITED)
        if record.metadata:
            self.forms.fold(edited(self.message(target), record))
        return self._restrict_like(target, record.seq)

    def _restrict_like(self, target: Place, seq: int) -> int:
        if target.marks & RESTRICTED:
            self.timeline.restrict(seq, self.timeline.only(target.seq) or [])
        return target.marks & RESTRICTED

    def _meet(self, user_id: str) -> int:
        if user_id not in (numbers := self._roster.seen):
            numbers[user_id] = len(numbers) + 1
            self._seen[user_id] += 1
        self._index.values.put(self._first_key, self._roster)
        return numbers[user_id]

    def _head(self) -> Head:
        timeline, stream = self.timeline, self.stream
        timeline.note_saved()
        file = (stream.synced_bytes, stream.checksum, stream.modified_ns)
        return Head(self.id, timeline.first_seq, timeline.last_seq, timeline.outline, *file, self._saved.slots)
