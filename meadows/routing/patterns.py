"""Bots' regexes on the content of chat messages."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter

from meadows.jsonlogic import TooCostly
from meadows.jsonlogic.regexes import UserRegex
from meadows.protocol import EventName, Message, Refusal, limits
from meadows.reader import EVERYONE, Audience
from meadows.routing.allowance import Allowance, withdrawn
from meadows.routing.connection import Connection
from meadows.routing.needles import Needles

_numbers = count(-2, -1)  # They are negative, so that a turn here is never taken for a subscription's.


@dataclass(eq=False)
class Pattern:
    connection: Connection
    name: str
    regex: UserRegex
    scope: str
    group_id: str | None
    allowance: Allowance
    number: int = field(default_factory=_numbers.__next__)


class Patterns:
    def __init__(self) -> None:
        self.by_bot: dict[str, dict[tuple[Connection, str], Pattern]] = {}
        self._needles: Needles[Pattern] = Needles()
        self._always_tried: set[Pattern] = set()

    def add(self, pattern: Pattern) -> None:
        connection, bot = pattern.connection, pattern.connection.claims.sub
        # By name, so that a bot's second connection can register the same patterns as its first.
        rivals = {
            other.name
            for other in self.by_bot.get(bot, {}).values()
            if (other.scope, other.group_id) == (pattern.scope, pattern.group_id)
        }
        if len(rivals - {pattern.name}) >= limits.PATTERNS_PER_SCOPE:
            raise Refusal(
                "too_many_patterns",
                f"A bot may have {limits.PATTERNS_PER_SCOPE} patterns in one scope. Unregister or merge some.",
            )
        self.remove(connection, pattern.name)
        self.by_bot.setdefault(bot, {})[connection, pattern.name] = pattern
        for needle in pattern.regex.needles or ():
            self._needles.add(needle, pattern)
        if not pattern.regex.needles:
            self._always_tried.add(pattern)

    def remove(self, connection: Connection, name: str) -> None:
        own = self.by_bot.get(connection.claims.sub, {})
        if pattern := own.pop((connection, name), None):
            self._always_tried.discard(pattern)
            for needle in pattern.regex.needles or ():
                self._needles.discard(needle, pattern)
            if not own:
                del self.by_bot[connection.claims.sub]

    def remove_all(self, connection: Connection) -> None:
        for owner, name in list(self.by_bot.get(connection.claims.sub, ())):
            if owner is connection:
                self.remove(connection, name)

    def route(self, message: Message, audience: Audience) -> Iterator[Connection]:
        """Yields each connection as it is told of a match."""
        content, turn = message.content, next(_numbers)
        self._needles.collect(content, candidates := self._always_tried.copy())
        results: dict[UserRegex, str | None] = {}
        for pattern in sorted(candidates, key=attrgetter("number"), reverse=True):
            if pattern.group_id not in (None, message.group_id):
                continue
            connection = pattern.connection
            if audience is not EVERYONE and not audience.includes(connection.claims.sub):
                continue
            try:
                if (regex := pattern.regex) not in results:  # Equal patterns share one regex.
                    results[regex] = pattern.allowance.run(regex.search, content, turn, len(content))
            except TooCostly:
                self.remove(connection, pattern.name)
                connection.report(withdrawn("pattern", pattern.name))
                connection.emit(EventName.PATTERN_UNREGISTERED, {"name": pattern.name})
                continue
            if (matched_text := results[regex]) is not None:
                payload = {
                    "name": pattern.name,
                    "pattern_name": pattern.name,
                    "message_id": message.id,
                    "original_message_id": message.id,
                    "group_id": message.group_id,
                    "matched_text": matched_text,
                    "sender": message.user_id,
                    "timestamp": message.timestamp,
                }
                to = {} if message.to is None else {"to": message.to}
                connection.emit(EventName.PATTERN_MATCHED, {**payload, **to})
                yield connection
