"""The message envelope, which is also the message's record in the log."""

import secrets
import time
from typing import Any

from msgspec import Struct, field

from meadows.protocol.labels import Label
from meadows.protocol.mentions import Mention
from meadows.protocol.names import MessageType


class QuotedMessage(Struct, omit_defaults=True, gc=False):
    """The log holds only the `id`. The hub fills in the rest each time that it serves the quoting message."""

    id: str
    author: str = ""
    content: str = ""
    timestamp: str = ""
    user_id: str | None = None
    bot_name: str | None = None
    removed: bool = False


class Message(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str
    uuid: str
    seq: int = 0
    type: MessageType
    user_id: str
    username: str | None = None
    bot_name: str | None = None
    group_id: str
    content: str
    timestamp: str
    # A factory, not a default, so that the flags are written even when false.
    is_everyone: bool = field(default_factory=bool)
    removed: bool = field(default_factory=bool)
    to: tuple[str, ...] | None = None
    """Besides its sender, only these may see it."""
    mentions: tuple[Mention, ...] | None = None
    """None if the content has no at sign, and in older logs."""
    labels: tuple[Label, ...] = ()
    metadata: dict[str, Any] | None = None
    references: dict[str, Any] | None = None
    quoted_message: QuotedMessage | None = None
    original_command: str | None = None
    reply_to: str | None = None
    """The form that a submission answers, or the request that an RPC response answers."""
    emoji: str | None = None
    target_message_id: str | None = None
    command_for: str | None = None
    """The bot for which the hub keeps this command until it has been handled."""
    erased: bool = False

    # These are never stored. The hub adds them as it serves the message.
    edited_at: str | None = None
    closed: bool = False

    @property
    def author(self) -> str:
        return self.username or self.bot_name or self.user_id

    @property
    def form_handling(self) -> dict[str, Any]:
        """`metadata.meadows.form_handling`: a form's HTML and answer label, or a submission's response."""
        return form_handling_in(self.metadata)


def form_handling_in(metadata: dict[str, Any] | None) -> dict[str, Any]:
    ours = metadata.get("meadows") if metadata else None
    handling = ours.get("form_handling") if isinstance(ours, dict) else None
    return handling if isinstance(handling, dict) else {}


def new_message_id() -> str:
    """An id for a client to send under, so that sending again is a retry and not a second message."""
    return f"{time.time_ns() // 1_000_000:013d}-{secrets.token_hex(6)}"
