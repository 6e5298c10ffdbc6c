"""Whom a chat message concerns, and what a push about it would say."""

from collections.abc import Callable, Iterator, Set
from urllib.parse import urlencode

from meadows.protocol import Message
from meadows.protocol.text import clipped, printable
from meadows.reader import GroupFacts, Served
from meadows.reader.people import People
from meadows.server.pushing import Notice

_EXCERPT_CHARS = 500  # ntfy turns a message of over 4,096 bytes into an attachment
_AUTHOR_CHARS = 64


def notices_of(
    served: Served, message: Message, people: People, among: Set[str], wants: Callable[[str], object], page_url: str
) -> Iterator[tuple[str, Notice]]:
    """For each of `among` who `wants` pushes and whom it is for, mentions, replies to or reaches by @everyone."""
    reasons = _reasons(served.group, message, people, among)
    if not (concerned := [each for each in reasons if each != message.user_id and wants(each)]):
        return
    author = clipped(printable(message.author), _AUTHOR_CHARS)
    excerpt = clipped(printable(" ".join(message.content[: 4 * _EXCERPT_CHARS].split())), _EXCERPT_CHARS)
    link = f"{page_url}/#{urlencode({'group': served.group_id, 'message': message.id})}"
    where = "" if served.group.created.direct else f" in {served.group_id}"
    for user_id in concerned:
        if served.audience.includes(user_id):
            yield user_id, Notice(f"{author} {reasons[user_id]}{where}", excerpt, link, message.id)


def _reasons(group: GroupFacts, message: Message, people: People, among: Set[str]) -> dict[str, str]:
    """By user id; the most personal wins."""
    reasons: dict[str, str] = {}
    if message.is_everyone:
        reasons = dict.fromkeys(among & group.members.keys(), "wrote to everyone")
    if message.quoted_message and message.quoted_message.user_id:
        reasons[message.quoted_message.user_id] = "replied to you"
    for written in {mention.handle for mention in message.mentions or ()}:
        for user_id in people.named(written):
            reasons[user_id] = "mentioned you"
    return reasons | dict.fromkeys(message.to or group.created.direct or (), "wrote to you")
