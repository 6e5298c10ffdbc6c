"""Who gets an ntfy push for a message: those it mentions, replies to or reaches by @everyone, if they are away."""

import re
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from itertools import islice
from urllib.parse import urlencode

from meadows.events.records import NtfyPrefsSaved
from meadows.protocol import Message
from meadows.protocol.claims import name_in
from meadows.protocol.text import clipped, printable
from meadows.routing.rooms import Room
from meadows.server.hub import Hub
from meadows.server.pushing import Notice, Pusher

_MENTION = re.compile(r"@(?<![\w@/]@)(\w[\w.-]*)")  # not in a mail address or a URL's path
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
        self._by_name: dict[str, list[str]] = {}
        self._indexed: tuple[int, str] | None = None

    @property
    def _prefs(self) -> dict[str, NtfyPrefsSaved]:
        return self._hub.state.notifications.values

    def watch(self, room: Room, message: Message) -> None:
        if not self._prefs or not (message.quoted_message or "@" in message.content):
            return
        reasons = self._reasons(room, message)
        if not (away := [each for each in reasons if each != message.user_id and self._destination(each)]):
            return
        author = clipped(printable(message.author), _AUTHOR_CHARS)
        excerpt = clipped(printable(" ".join(message.content[: 4 * _EXCERPT_CHARS].split())), _EXCERPT_CHARS)
        link = f"{self._page_url}/#{urlencode({'group': room.id, 'message': message.id})}"
        for user_id in away:
            title = f"{author} {reasons[user_id]} in {room.id}"
            self.pusher.add(user_id, Notice(title, excerpt, link, message.id))

    def _reasons(self, room: Room, message: Message) -> dict[str, str]:
        """By user id; the most personal wins. Groups are open, so only @everyone depends on membership."""
        reasons: dict[str, str] = {}
        if message.is_everyone:
            reasons = dict.fromkeys(self._prefs.keys() & room.members.keys(), "wrote to everyone")
        if message.quoted_message and message.quoted_message.user_id:
            reasons[message.quoted_message.user_id] = "replied to you"
        for written in {found[1] for found in islice(_MENTION.finditer(message.content), _MOST_MENTIONS)}:
            for user_id in self._named(written) or self._named(written.rstrip(".-")):
                reasons[user_id] = "mentioned you"
        return reasons

    def _stands(self, user_id: str, notice: Notice) -> bool:
        try:
            return self._hub.readers.of(user_id).standing(notice.message_id) is not None
        except OSError:
            return False

    def _named(self, name: str) -> list[str]:
        if (exact := f"user-{name}") in self._prefs:
            return [exact]
        if self._indexed != (keys := (len(self._prefs), next(reversed(self._prefs)))):  # they are only added to
            self._indexed, self._by_name = keys, {}
            for user_id in self._prefs:
                self._by_name.setdefault(name_in(user_id).casefold(), []).append(user_id)
        alike = self._by_name.get(name.casefold(), [])
        return [] if alike and self._hub.readers.has_seen(exact) else alike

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
