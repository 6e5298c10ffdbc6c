"""The registry of connected bots, and `@name command` mentions."""

from typing import Any

import msgspec
import regex

from meadows.protocol import EventName, Message
from meadows.protocol.claims import name_in
from meadows.protocol.commands import RegisterBot
from meadows.reader import Served
from meadows.reader.people import People, folded
from meadows.routing import frames
from meadows.routing.connection import Connection

_MENTION = regex.compile(r"\s*@(\w(?:[\w.-]{0,254}\w)?)[:,]?(?:\s+|$)(.*)", regex.DOTALL)


class Bots:
    def __init__(self, people: People) -> None:
        self.registered: dict[str, dict[Connection, RegisterBot]] = {}
        """A bot's newest connection speaks for it: an older one may be dead and not know it yet."""
        self._people = people

    def register(self, connection: Connection, about: RegisterBot) -> None:
        self.registered.setdefault(connection.claims.name, {})[connection] = about

    def unregister(self, connection: Connection) -> bool:
        """Whether that was the bot's last connection."""
        connections = self.registered.get(connection.claims.name, {})
        if connections.pop(connection, None) is None or connections:
            return False
        del self.registered[connection.claims.name]
        return True

    def listing(self) -> list[dict[str, Any]]:
        return [{"name": name, **msgspec.structs.asdict(self._newest(name)[1])} for name in self.registered]

    def route(self, served: Served, message: Message, sender: Connection | None) -> Connection | None:
        """Returns the connection that was handed a command."""
        if not (addressed := self._addressed(served, message)):
            return None
        written, text = addressed
        name = written if written in self.registered else self._ignoring_case(written)
        if name is None:
            if written.lower() not in ("everyone", "all") and not self._people.named(written):
                hint = f"No bot named {written} is connected. Check the name against the list of bots."
                _not_found(sender, written, hint)
            return None
        connection, about = self._newest(name)
        if connection.claims.sub == message.user_id:
            return None
        if not served.audience.includes(connection.claims.sub):
            _not_found(
                sender, name, f"This is private, and {name} cannot see it. Add that bot, or write to it directly."
            )
            return None
        command, rest = [*text.removeprefix("/").split(maxsplit=1), "", ""][:2]
        rest = rest.rstrip()
        fields = {
            "command": command,
            "args": rest.split(),
            "raw_args": [rest] if rest else [],
            "message": msgspec.Raw(served.line),
            "thread_context": frames.array(connection.reader.thread(served, about.context_limit)),
        }
        connection.emit(EventName.BOT_COMMAND, msgspec.Raw(frames.extended(served.line, fields)))
        return connection

    def _addressed(self, served: Served, message: Message) -> tuple[str, str] | None:
        """The name that a message begins with, and the rest. Writing to a bot directly needs no name."""
        mention = _MENTION.match(message.content)
        pair = served.group.created.direct
        other = pair[pair[0] == message.user_id] if pair else ""
        # A bot's reply is no command, or two bots in a conversation would answer each other for ever.
        if other.startswith("bot-") and not (message.user_id.startswith("bot-") and message.quoted_message):
            name = next((name for name in self.registered if self._newest(name)[0].claims.sub == other), name_in(other))
            is_named = mention and folded(mention[1]) == folded(name)
            return name, mention[2] if mention and is_named else message.content.lstrip()
        return (mention[1], mention[2]) if mention else None

    def _newest(self, name: str) -> tuple[Connection, RegisterBot]:
        return next(reversed(self.registered[name].items()))

    def _ignoring_case(self, written: str) -> str | None:
        if f"user-{written}" in self._people.named(written):
            return None
        return next((name for name in self.registered if folded(name) == folded(written)), None)


def _not_found(sender: Connection | None, name: str, hint: str) -> None:
    if sender:
        sender.emit(EventName.BOT_NOT_FOUND, {"name": name, "bot_name": name, "message": hint})
