"""Who gets an ntfy push: those whom a message is for, mentions, replies to or reaches by @everyone, if away."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from itertools import islice
from urllib.parse import urlencode

import regex

from meadows.events.records import NtfyPrefsSaved
from meadows.protocol import Message
from meadows.protocol.text import clipped, printable
from meadows.reader import EVERYONE, GroupFacts, Served
from meadows.server.hub import Hub
from meadows.server.pushing import Notice, Pusher

_MENTION = regex.compile(r"@(?<![\w@/]@)(\w[\w.-]*)")  # not in a mail address or a URL's path
_EXCERPT_CHARS = 500  # ntfy turns a message of over 4,096 bytes into an attachment
_AUTHOR_CHARS = 64
_MOST_MENTIONS = 500  # this runs on the path of chat


@asynccontextmanager
async def notifying(hub: Hub, page_url: str) -> AsyncIterator[None]:
    notifier = _Notifier(hub, page_url)
    async with aclosing(notifier.pusher):
        hub.router.chat_watchers.append(notifier.watch)
        try:
            yield
        finally:
            hub.router.chat_watchers.remove(notifier.watch)


class _Notifier:
    def __init__(self, hub: Hub, page_url: str) -> None:
        self.pusher = Pusher(self._destination, self._stands, hub.metrics.registry)
        self._hub = hub
        self._page_url = page_url

    @property
    def _prefs(self) -> dict[str, NtfyPrefsSaved]:
        return self._hub.state.notifications.values

    def watch(self, served: Served, message: Message) -> None:
        if not self._prefs or not (message.quoted_message or "@" in message.content or served.audience is not EVERYONE):
            return
        reasons = self._reasons(served.group, message)
        if not (away := [each for each in reasons if each != message.user_id and self._destination(each)]):
            return
        author = clipped(printable(message.author), _AUTHOR_CHARS)
        excerpt = clipped(printable(" ".join(message.content[: 4 * _EXCERPT_CHARS].split())), _EXCERPT_CHARS)
        link = f"{self._page_url}/#{urlencode({'group': served.group_id, 'message': message.id})}"
        where = "" if served.group.created.direct else f" in {served.group_id}"
        for user_id in away:
            if served.audience.includes(user_id):
                self.pusher.add(user_id, Notice(f"{author} {reasons[user_id]}{where}", excerpt, link, message.id))

    def _reasons(self, group: GroupFacts, message: Message) -> dict[str, str]:
        """By user id; the most personal wins."""
        reasons: dict[str, str] = {}
        if message.is_everyone:
            reasons = dict.fromkeys(self._prefs.keys() & group.members.keys(), "wrote to everyone")
        if message.quoted_message and message.quoted_message.user_id:
            reasons[message.quoted_message.user_id] = "replied to you"
        named = self._hub.readers.people.named
        for written in {found[1] for found in islice(_MENTION.finditer(message.content), _MOST_MENTIONS)}:
            for user_id in named(written) or named(written.rstrip(".-")):
                reasons[user_id] = "mentioned you"
        return reasons | dict.fromkeys(message.to or group.created.direct or (), "wrote to you")

    def _stands(self, user_id: str, notice: Notice) -> bool:
        try:
            return self._hub.readers.of(user_id).standing(notice.message_id) is not None
        except OSError:
            return False

    def _destination(self, user_id: str) -> NtfyPrefsSaved | None:
        """Asked again at the moment of sending. Preferences may be migrated, or older than the list of servers."""
        hub, prefs = self._hub, self._prefs.get(user_id)
        if not (prefs and prefs.enabled and prefs.topic and user_id.startswith("user-")):
            return None
        if user_id in hub.router.rooms.online or prefs.server_url not in hub.settings.ntfy_servers:
            return None
        revocation = hub.state.revocations.values.get(user_id)
        return None if revocation and not _saved_after(prefs, revocation.issued_until) else prefs


def _saved_after(prefs: NtfyPrefsSaved, seconds: float) -> bool:
    try:
        return datetime.fromisoformat(prefs.timestamp).timestamp() > seconds
    except ValueError:
        return False
