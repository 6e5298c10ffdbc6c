"""One message, with all that has been added to it."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from msgspec.structs import replace

from meadows.protocol import FORM_LABEL, Label, Message, QuotedMessage, Refusal
from meadows.protocol.labels import AppliedLabel
from meadows.protocol.mentions import Mention


class PlacedLabel(NamedTuple):
    seq: int
    label: Label
    applied_by: str

    def without_metadata(self) -> "PlacedLabel":
        return self._replace(label=self.label._replace(metadata=None))


class Stream(Enum):
    WRITING = auto()
    BROKEN = auto()
    FINISHED = auto()


@dataclass(eq=False)
class Post:
    message: Message
    place: tuple[int, int]
    """Its seq and 0. An unfinished one has no seq, and counts on from the place of the post before it."""
    stream: Stream | None = None
    """None unless it was seen being written."""
    streamed_chars: int = 0
    labels: dict[AppliedLabel, PlacedLabel] = field(default_factory=dict)
    superseded: set[AppliedLabel] = field(default_factory=set)
    reactions: dict[str, tuple[str, str] | None] = field(default_factory=dict)
    """The emoji and user by reaction id, or None once it is taken back."""
    is_expanded: bool = False
    version: int = 0
    """Rises with each change, so that the post is laid out again."""

    @property
    def is_form(self) -> bool:
        return any(label[:3] == FORM_LABEL[:3] for label in self.message.labels)

    @property
    def is_stored(self) -> bool:
        return self.stream in (None, Stream.FINISHED)

    def add_piece(self, text: str, offset: int) -> None:
        """A writer that begins again does so at 0. An ellipsis stands for pieces that were missed."""
        before = "" if not offset else self.message.content + ("" if offset == self.streamed_chars else "… ")
        self.message.content, self.streamed_chars = before + text, offset + len(text)
        self.stream = Stream.WRITING
        self.version += 1

    def break_off(self) -> None:
        if self.stream is Stream.WRITING:
            self.stream = Stream.BROKEN
            self.version += 1

    def edit(
        self, content: str, mentions: tuple[Mention, ...], metadata: dict[str, Any] | None, edited_at: str
    ) -> None:
        if not self.message.removed and edited_at > (self.message.edited_at or ""):
            self.message = replace(
                self.message, content=content, mentions=mentions, metadata=metadata, edited_at=edited_at
            )
            self.version += 1

    def close(self) -> None:
        self.message.closed = True
        self.version += 1

    def add_label(self, fact: PlacedLabel) -> None:
        """A form's own labels say how to show and answer it. They are not facts about it, and are left out."""
        identity = fact.label[:3]
        if (applied := AppliedLabel(fact.applied_by, *identity)) in self.superseded:
            return
        if identity != FORM_LABEL[:3] and list(identity) != self.message.form_handling.get("answer_label"):
            self.labels.setdefault(applied, fact.without_metadata() if self.message.removed else fact)

    def supersede(self, applied: AppliedLabel) -> None:
        self.superseded.add(applied)
        self.labels.pop(applied, None)

    def remove(self) -> None:
        """Leaves what the hub would serve of a removed message."""
        self.message = replace(
            self.message, removed=True, content="", mentions=None, metadata=None, quoted_message=None
        )
        self.labels = {applied: fact.without_metadata() for applied, fact in self.labels.items()}
        self.version += 1

    def set_quote(self, quote: QuotedMessage) -> None:
        self.message.quoted_message = quote
        self.version += 1


def stored(post: Post | None) -> Message:
    """The message of a post that the user wants to act on."""
    if post is None:
        raise Refusal("no_message", "Select a message first: press Up.")
    if not post.is_stored:
        raise Refusal("unfinished", "That message has not been finished.")
    return post.message
