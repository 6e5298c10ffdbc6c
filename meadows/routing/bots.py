"""The registry of connected bots, and which of them a message is a command for."""

import unicodedata
from bisect import bisect_right
from itertools import accumulate
from typing import Any

import msgspec

from meadows.events.records import GroupCreated
from meadows.protocol import Message, limits
from meadows.protocol.claims import name_in
from meadows.protocol.commands import RegisterBot
from meadows.protocol.text import folded, rest_of
from meadows.reader.people import People
from meadows.routing import frames
from meadows.routing.connection import Connection


class Addressee(msgspec.Struct, gc=False):
    bot: str | None
    """None if neither a bot nor a person has this name."""
    name: str
    text: str

    def command(self) -> tuple[str, str]:
        """Its name, and its arguments as they were written."""
        text = self.text.lstrip().removeprefix("/").lstrip()
        name = text.split(maxsplit=1)[0] if text else ""
        # Composing takes quadratic time on a long run of marks, and no command has such a name.
        return unicodedata.normalize("NFC", name) if len(name) <= limits.NAME_CHARS else name, rest_of(text, len(name))


class Bots:
    def __init__(self, people: People) -> None:
        self._registered: dict[str, dict[Connection, RegisterBot]] = {}
        self._by_name: dict[str, str] = {}
        """A token's `bot_name` need not be its handle."""
        self._listing: msgspec.Raw | None = None
        self._people = people

    def register(self, connection: Connection, about: RegisterBot) -> None:
        connection.names_causes = about.acknowledges
        self._registered.setdefault(connection.claims.sub, {})[connection] = about
        self._by_name[connection.claims.name] = connection.claims.sub
        self._listing = None

    def unregister(self, connection: Connection) -> bool:
        """Whether that was the bot's last connection."""
        connections = self._registered.get(bot := connection.claims.sub, {})
        if connections.pop(connection, None) is None:
            return False
        self._listing = None
        if not connections:
            del self._registered[bot]
            self._by_name = {name: each for name, each in self._by_name.items() if each != bot}
        return not connections

    def speaker(self, bot: str) -> tuple[Connection, RegisterBot] | None:
        """A bot's newest connection speaks for it: an older one may be dead and not know it yet."""
        return next(reversed(connections.items())) if (connections := self._registered.get(bot)) else None

    def about(self, connection: Connection) -> RegisterBot:
        return self._registered[connection.claims.sub][connection]

    def listing(self) -> msgspec.Raw:
        """Past a size, the wordiest bots are listed by name alone, or one of them could lock everyone out."""
        if self._listing is None:
            speakers = [(each.claims.name, about) for each, about in filter(None, map(self.speaker, self._registered))]
            entries = [_entry(name, about) for name, about in speakers]
            by_size = sorted(range(len(entries)), key=lambda at: len(entries[at]))
            sizes = list(accumulate(len(entries[at]) for at in by_size))
            for at in by_size[bisect_right(sizes, limits.BOT_LIST_DETAIL_BYTES) :]:
                entries[at] = _entry(speakers[at][0], RegisterBot())
            self._listing = frames.array(entries)
        return self._listing

    def addressee(self, message: Message, group: GroupCreated) -> Addressee | None:
        """A command begins with a bot's name. Writing to a bot directly needs no name."""
        first, pair = message.mentions[0] if message.mentions else None, group.direct
        text = first.said_to(message.content) if first else None
        other = pair[pair[0] == message.user_id] if pair else ""
        # A bot's reply is no command, or two bots in a conversation would answer each other for ever.
        if other.startswith("bot-") and not (message.user_id.startswith("bot-") and message.quoted_message):
            if first and text is not None and self._named(first.handle) == other:
                return Addressee(other, first.handle, text)
            return Addressee(other, name_in(other), message.content)
        if not first or text is None:
            return None
        bot = self._named(first.handle)
        if bot == message.user_id or (not bot and (first.is_of_everyone or self._people.named(first.handle))):
            return None
        return Addressee(bot, first.handle, text)

    def is_handle(self, written: str) -> bool:
        """Of a bot or of a person."""
        return bool(written in self._by_name or self._people.is_known(written) or self._people.bot_named(written))

    def _named(self, written: str) -> str | None:
        if bot := self._by_name.get(written):
            return bot
        if f"user-{written}" in (people := self._people.named(written)):
            return None
        connected = next((bot for name, bot in self._by_name.items() if folded(name) == folded(written)), None)
        return connected or (None if people else self._people.bot_named(written))


def _entry(name: str, about: RegisterBot) -> bytes:
    fields: dict[str, Any] = msgspec.structs.asdict(about)
    del fields["acknowledges"]
    return frames.to_json({"name": name, **fields})
