"""From a record as it is stored to the record as it is served.

Nearly every line goes out as it is, which the index knows by its marks. The others are rewritten:

- A removed message loses its content and metadata, and so do the labels on it.
- A quote is filled in from the quoted message as that stands now, if all who see the quote may see that too. Whatever
  text an older format stored is ignored.
"""

from msgspec import field
from msgspec.structs import replace

from meadows.events.labelling import own_labels
from meadows.events.records import LabelsAssigned, Record, decode, encode
from meadows.events.stale import Stale
from meadows.events.stream import LogChanged
from meadows.projections.group import Group
from meadows.projections.state import State
from meadows.projections.timeline import QUOTING, REMOVED, Place
from meadows.protocol import Message, MessageType, QuotedMessage
from meadows.reader.audience import Audience, audience_of

REWRITTEN = REMOVED | QUOTING

_REMEMBERED_BYTES = 2_000_000


class _FilledQuote(QuotedMessage, gc=False):
    """The published clients need these fields even when they are empty, and factories keep them from being left out."""

    author: str = field(default_factory=str)
    content: str = field(default_factory=str)
    timestamp: str = field(default_factory=str)


class Presenter:
    def __init__(self, state: State) -> None:
        self.revision = 0
        """Rises whenever a record that was served earlier might now be served differently."""
        self._state = state
        self._quoting: dict[tuple[Group, int], bytes] = {}
        """Quoting messages as served lately. The context of each command holds nearly the same ones."""
        self._quoting_bytes = 0

    def revise(self) -> None:
        self.revision += 1
        self._quoting, self._quoting_bytes = {}, 0

    def line(self, group: Group, place: Place, stored: bytes) -> bytes:
        if not place.marks & REWRITTEN:
            return stored
        if place.marks & REMOVED or not (line := self._quoting.get((group, place.seq))):
            try:
                return self.rewrite(group, decode(stored), place.marks)[1]
            except ValueError:
                raise LogChanged(group.stream) from None
        return line

    def read(self, group: Group, place: Place) -> tuple[Record, bytes]:
        record = group.record(place)
        return self.rewrite(group, record, place.marks) if place.marks & REWRITTEN else (record, encode(record))

    def rewrite(self, group: Group, record: Record, marks: int) -> tuple[Record, bytes]:
        if marks & REMOVED:
            record = _as_removed(record)
            return record, encode(record)
        if not (isinstance(record, Message) and record.quoted_message):
            return record, encode(record)
        audience = audience_of(group, record.seq, marks, record)
        record = replace(record, quoted_message=self._quote(record.quoted_message.id, audience))
        line = encode(record)
        if self._quoting_bytes > _REMEMBERED_BYTES:
            self._quoting, self._quoting_bytes = {}, 0
        self._quoting[group, record.seq] = line
        self._quoting_bytes += len(line)
        return record, line

    def _quote(self, message_id: str, audience: Audience) -> QuotedMessage:
        try:
            if not (found := self._state.find(message_id)) or not found[1].is_message:
                return _FilledQuote(message_id, removed=True)
            group, place = found
            if not audience_of(group, place.seq, place.marks).covers(audience):
                return _FilledQuote(message_id, removed=True)
            quoted = group.message(place)
        except Stale:  # Another group's log has changed. That must not stop this one from being read.
            return _FilledQuote(message_id)
        is_removed = bool(place.marks & REMOVED)
        content = "" if is_removed else quoted.content
        return _FilledQuote(
            message_id, quoted.author, content, quoted.timestamp, quoted.user_id, quoted.bot_name, is_removed
        )


def _as_removed(record: Record) -> Record:
    if isinstance(record, LabelsAssigned):
        return replace(record, labels=[replace(label, metadata=None) for label in record.labels])
    if not isinstance(record, Message):
        return record
    if record.type is MessageType.REACTION:
        return replace(record, removed=True)
    return replace(
        record,
        removed=True,
        content="",
        is_everyone=False,
        labels=tuple(label._replace(metadata=None) for label in own_labels(record)),
        metadata=None,
        references=None,
        original_command=None,
        quoted_message=record.quoted_message and _FilledQuote(record.quoted_message.id),
    )
