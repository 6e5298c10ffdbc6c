"""From the messages that lead up to a mention to the turns of a model's conversation."""

from meadows.bot.events import MentionEvent
from meadows.client import Payload
from meadows.protocol import Message
from meadows.protocol.claims import name_in

_EARLIER_CHARS = 16_000
"""About 4,000 tokens, which a small local model can still take."""


async def turns_of(mention: MentionEvent) -> list[Payload]:
    """The hub gives neither a chain nor a thread anything that the mention's own audience may not see."""
    own_id, messages = mention.bot.id, await mention.reply_chain()
    if not mention.message.quoted_message and mention.group_id in mention.bot.client.audiences.directs:
        messages = mention.thread  # In a direct conversation, people carry on without quoting.
    room = _EARLIER_CHARS
    said = [(mention.sender, mention.text)]
    for message in reversed(messages):
        if message.id != mention.message_id and not message.removed and room > 0:
            said.insert(0, (message.user_id, text := _text_of(message, own_id)[:room]))
            room -= len(text)
    has_several_askers = len({sender for sender, _ in said} - {own_id}) > 1
    turns: list[Payload] = []
    for sender, text in said:
        role = "assistant" if sender == own_id else "user"
        text = f"{name_in(sender)}: {text}" if has_several_askers and role == "user" else text
        if turns and turns[-1]["role"] == role:  # Some models take only turns that alternate.
            turns[-1]["content"] += f"\n\n{text}"
        else:
            turns.append({"role": role, "content": text})
    return turns


def _text_of(message: Message, own_id: str) -> str:
    first = message.mentions[0] if message.mentions else None
    return (first.said_to(message.content) if first and first.is_of(own_id) else None) or message.content
