"""One message, with all that has been added to it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from meadows.protocol import FORM_LABEL, Label, Message, QuotedMessage
from meadows.protocol.labels import LabelIdentity


class Fact(NamedTuple):
    seq: int
    label: Label
    applied_by: str

    def without_metadata(self) -> "Fact":
        return self._replace(label=self.label._replace(metadata=None))


@dataclass(eq=False)
class Post:
    message: Message
    labels: dict[LabelIdentity, Fact] = field(default_factory=dict)
    reactions: dict[str, tuple[str, str] | None] = field(default_factory=dict)
    """The emoji and user by reaction id, or None once it is taken back."""
    is_expanded: bool = False
    version: int = 0
    """Rises with each change, so that the post is laid out again."""

    @property
    def is_form(self) -> bool:
        return any(label[:3] == FORM_LABEL[:3] for label in self.message.labels)

    def add_label(self, fact: Fact) -> None:
        """A form's own labels say how to show and answer it. They are not facts about it, and are left out."""
        identity = fact.label[:3]
        if identity != FORM_LABEL[:3] and list(identity) != self.message.form_handling.get("answer_label"):
            self.labels.setdefault(identity, fact.without_metadata() if self.message.removed else fact)

    def remove(self) -> None:
        """Leaves what the hub would serve of a removed message."""
        self.message = replace(self.message, removed=True, content="", metadata=None, quoted_message=None)
        self.labels = {identity: fact.without_metadata() for identity, fact in self.labels.items()}
        self.version += 1

    def set_quote(self, quote: QuotedMessage) -> None:
        self.message.quoted_message = quote
        self.version += 1
