"""Whom a message that is being written is for.

That is part of its text, as `/to bob,cy hello`. So a draft stays private whatever befalls it: a cancelled reply, a
change of group, or a refusal that hands it back.
"""

import re
from typing import NamedTuple

from meadows.protocol import Message
from meadows.tui.people import People

_ADDRESSED = re.compile(r"\s*/to\s+(\S+(?:(?<=,)\s+\S+)*)\s*(.*)", re.DOTALL | re.IGNORECASE)
_EDIT = re.compile(r"\s*/edit(?:\s(.*))?", re.DOTALL)


class Draft(NamedTuple):
    handles: list[str]
    """With none, it is for the whole group."""
    content: str


def read(text: str) -> Draft | None:
    """None if the text is a command."""
    if (found := _ADDRESSED.match(text)) and (handles := found[1].replace(",", " ").split()):
        return Draft(handles, found[2])
    if text.lstrip().startswith("/") and not text.lstrip().startswith("//"):
        return None
    return Draft([], text.removeprefix("/"))


def edit_in(text: str) -> str | None:
    """The new content, if the text is an edit. Being marked so, an edit cannot be sent as a new message."""
    return (found[1] or "") if (found := _EDIT.fullmatch(text)) else None


def as_reply(text: str, message: Message, own_id: str, people: People) -> str:
    """The text, addressed to the same people as the message."""
    if message.to is None:
        return text
    others = [each for each in dict.fromkeys((message.user_id, *message.to)) if each != own_id] or [own_id]
    for user_id in others:
        people.learn(user_id)
    draft = read(text)
    return f"/to {','.join(map(people.handle_of, others))} {draft.content if draft else ''}"
