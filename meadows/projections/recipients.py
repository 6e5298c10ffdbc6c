"""Whom a message names. `reader/audience.py` decides what follows from that."""

from meadows.protocol import Message, MessageType

BOTS = "bots"
"""Stands for every bot. No identity can be called this."""

_SUBMISSION = MessageType.FORM_SUBMISSION


def recipients_of(message: Message, form: Message | None) -> list[str] | None:
    """None for a message that is for its whole group. `form` is the one that an answer is to, if that is known."""
    if message.to is not None:
        return [message.user_id, *message.to]
    if message.type is _SUBMISSION:
        return [message.user_id, BOTS, *([form.user_id] if form and message.reply_to else ())]
    return None
