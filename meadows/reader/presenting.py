"""From a record as it is stored to the record as it is served.

Nearly every line goes out as it is, which the index knows by its marks. The others are rewritten:

- A removed message loses its content and metadata, and so do the labels on it.
- An edited message has its latest content and metadata, and a closed form says so.
- An older message is given its mentions, and an older reaction the one spelling of its emoji.
- A quote is filled in from the quoted message as that stands now, if all who see the quote may see that too. Whatever
  text an older format stored is ignored.
"""

from typing import Any

import msgspec
from msgspec import field
from msgspec.structs import replace

from meadows.events.emoji import qualified
from meadows.events.labelling import own_labels
from meadows.events.mentioning import find_mentions, lacks_mentions
from meadows.events.records import FormResult, LabelsAssigned, ReactionRemoved, Record, decode, encode
from meadows.events.stale import Stale
from meadows.events.stream import LogChanged
from meadows.projections.group import Group
from meadows.projections.state import State
from meadows.projections.timeline import CLOSED, EDITED, OUTDATED, QUOTING, REMOVED, Place
from meadows.protocol import Message, MessageType, QuotedMessage, limits
from meadows.reader.audience import Audience, audience_of

REWRITTEN = REMOVED | QUOTING | EDITED | CLOSED | OUTDATED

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
        self._remembered: dict[tuple[Group, int], bytes] = {}
        """Lines that were rewritten lately, since the context of each command holds nearly the same ones.

        An excerpt is filed under the negative of its seq.
        """
        self._remembered_bytes = 0

    def revise(self) -> None:
        self.revision += 1
        self._remembered, self._remembered_bytes = {}, 0

    def line(self, group: Group, place: Place, stored: bytes) -> bytes:
        if not place.marks & REWRITTEN:
            return stored
        if place.marks & REMOVED or not (line := self._remembered.get((group, place.seq))):
            try:
                return self.rewrite(group, decode(stored), place.marks)[1]
            except ValueError:
                raise LogChanged(group.stream) from None
        return line

    def read(self, group: Group, place: Place) -> tuple[Record, bytes]:
        record = group.record(place)
        return self.rewrite(group, record, place.marks) if place.marks & REWRITTEN else (record, encode(record))

    def rewrite(self, group: Group, record: Record, marks: int) -> tuple[Record, bytes]:
        if marks & OUTDATED and isinstance(record, (Message, ReactionRemoved)) and record.emoji:
            record = replace(record, emoji=qualified(record.emoji))
        if marks & REMOVED:
            record = _as_removed(record)
            return record, encode(record)
        if not isinstance(record, Message):
            return record, encode(record)
        if marks & (EDITED | CLOSED):
            record = replace(group.as_edited(record), closed=bool(marks & CLOSED))
        if lacks_mentions(record):
            record = replace(record, mentions=find_mentions(record.content))
        if record.quoted_message:
            audience = audience_of(group, record.seq, marks, record)
            record = replace(record, quoted_message=self._quote(record.quoted_message.id, audience))
        return record, self._remember(group, record.seq, encode(record))

    def excerpt(self, group: Group, place: Place) -> bytes:
        """A long message cut down to serve as context."""
        if line := self._remembered.get((group, -place.seq)):
            return line
        record, line = self.read(group, place)
        if isinstance(record, Message):
            most, quote = limits.CONTEXT_MESSAGE_CHARS, record.quoted_message
            quote = quote and replace(quote, content=quote.content[:most])
            record = replace(record, content=record.content[:most], quoted_message=quote, labels=())
            record = replace(record, mentions=None, metadata=None, references=None, original_command=None)
            line = extended(encode(record), {"truncated": True})
        return self._remember(group, -place.seq, line)

    def _remember(self, group: Group, key: int, line: bytes) -> bytes:
        if self._remembered_bytes > _REMEMBERED_BYTES:
            self._remembered, self._remembered_bytes = {}, 0
        self._remembered[group, key] = line
        self._remembered_bytes += len(line)
        return line

    def _quote(self, message_id: str, audience: Audience) -> QuotedMessage:
        try:
            if not (found := self._state.find(message_id)) or not found[1].is_message:
                return _FilledQuote(message_id, removed=True)
            group, place = found
            if not audience_of(group, place.seq, place.marks).covers(audience):
                return _FilledQuote(message_id, removed=True)
            quoted = group.as_edited(group.message(place))
        except Stale:  # Another group's log has changed. That must not stop this one from being read.
            return _FilledQuote(message_id)
        is_removed = bool(place.marks & REMOVED)
        content = "" if is_removed else quoted.content
        return _FilledQuote(
            message_id, quoted.author, content, quoted.timestamp, quoted.user_id, quoted.bot_name, is_removed
        )


def with_answer(group: Group, form: Place, line: bytes, viewer: str) -> bytes:
    """A form as a page shows it to someone who has answered it."""
    seq = group.annotations.answer(form.seq, viewer)
    if not seq or (form.marks | (place := group.timeline.place(seq)).marks) & REMOVED:
        return line
    given = group.message(place)
    answer = {"id": given.id, "timestamp": given.timestamp, "response": given.form_handling.get("response")}
    if (seq := group.annotations.change(seq)) and type(result := group.record(group.timeline.place(seq))) is FormResult:
        answer["result"] = {"errors": result.errors} if result.errors else {}
    return extended(line, {"answer": answer})


def extended(line: bytes, fields: dict[str, Any]) -> bytes:
    """A record with more fields, without decoding it."""
    return line[:-1] + b"," + msgspec.json.encode(fields)[1:]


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
        mentions=None,
        labels=tuple(label._replace(metadata=None) for label in own_labels(record)),
        metadata=None,
        references=None,
        original_command=None,
        quoted_message=record.quoted_message and _FilledQuote(record.quoted_message.id),
    )
