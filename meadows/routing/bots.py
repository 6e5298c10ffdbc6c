"""The registry of connected bots, and `@name command` mentions."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from meadows.protocol import EventName, Message
from meadows.protocol.commands import RegisterBot
from meadows.routing import frames
from meadows.routing.connection import Connection
from meadows.routing.rooms import Room

_MENTION = re.compile(r"\s*@(\w(?:[\w.-]{0,254}\w)?)[:,]?(?:\s+|$)/?(\S*)\s*(.*)", re.DOTALL)


class Bots:
    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self.registered: dict[str, dict[Connection, RegisterBot]] = {}
        """A bot's newest connection speaks for it: an older one may be dead and not know it yet."""
        self._is_known = is_known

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

    def route(self, room: Room, message: Message, line: bytes, sender: Connection | None) -> Connection | None:
        """Returns the connection that was handed a command."""
        if not (mention := _MENTION.match(message.content)):
            return None
        written, command, rest = mention[1], mention[2], mention[3].rstrip()
        name = written if written in self.registered else self._ignoring_case(written)
        if name is None:
            if sender and written.lower() not in ("everyone", "all") and not self._is_user(written):
                hint = f"No bot named {written} is connected. Check the name against the list of bots."
                sender.emit(EventName.BOT_NOT_FOUND, {"name": written, "bot_name": written, "message": hint})
            return None
        if name == message.bot_name:
            return None
        connection, about = self._newest(name)
        context = connection.reader.thread(room.id, message.seq, about.context_limit)
        fields = {
            "command": command,
            "args": rest.split(),
            "raw_args": [rest] if rest else [],
            "message": msgspec.Raw(line),
            "thread_context": frames.array(context),
        }
        connection.emit(EventName.BOT_COMMAND, msgspec.Raw(frames.extended(line, fields)))
        return connection

    def _newest(self, name: str) -> tuple[Connection, RegisterBot]:
        return next(reversed(self.registered[name].items()))

    def _ignoring_case(self, written: str) -> str | None:
        if self._is_known(f"user-{written}"):
            return None
        return next((name for name in self.registered if name.casefold() == written.casefold()), None)

    def _is_user(self, written: str) -> bool:
        return any(self._is_known(f"user-{name}") for name in {written, written.lower(), written.capitalize()})
