"""Bots' regexes on the content of chat messages."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter
from weakref import WeakSet

from meadows.jsonlogic.regexes import UserRegex
from meadows.protocol import EventName, Message, Refusal, limits
from meadows.reader import EVERYONE, Served
from meadows.routing.allowance import Allowance, Overrun, Spent, free_frames
from meadows.routing.connection import Connection
from meadows.routing.needles import Needles
from meadows.routing.overruns import report_overrun, report_suspension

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
        replaced = self._named(connection, pattern.name)
        pattern.allowance.hold(
            "pattern", pattern.regex.held_bytes, replacing_bytes=replaced.regex.held_bytes if replaced else None
        )
        self.remove(connection, pattern.name)
        self.by_bot.setdefault(bot, {})[connection, pattern.name] = pattern
        self._start_matching(pattern)

    def remove(self, connection: Connection, name: str) -> None:
        own = self.by_bot.get(connection.claims.sub, {})
        if pattern := own.pop((connection, name), None):
            pattern.allowance.release("pattern", pattern.regex.held_bytes)
            self._stop_matching(pattern)
            if not own:
                del self.by_bot[connection.claims.sub]

    def remove_all(self, connection: Connection) -> None:
        for owner, name in list(self.by_bot.get(connection.claims.sub, ())):
            if owner is connection:
                self.remove(connection, name)

    def route(self, served: Served, message: Message) -> Iterator[Connection]:
        """Yields each connection as it is told of a match."""
        content, size_bytes, audience, turn = message.content, len(served.line), served.audience, next(_numbers)
        self._needles.collect(content, candidates := self._always_tried.copy())
        results: dict[UserRegex, str | None] = {}
        failures: dict[tuple[UserRegex, Allowance], list[Pattern]] = {}
        frames: dict[Allowance, int] = {}
        overran: list[Pattern] = []
        spent: list[Pattern] = []
        for pattern in sorted(candidates, key=attrgetter("number"), reverse=True):
            if pattern.group_id not in (None, message.group_id):
                continue
            if audience is not EVERYONE and not audience.includes(pattern.connection.claims.sub):
                continue
            regex, allowance = pattern.regex, pattern.allowance
            if failures and (regex, allowance) in failures:  # As on a bot's second connection.
                failures[regex, allowance].append(pattern)
                continue
            try:
                if regex not in results:  # Equal patterns share one regex.
                    results[regex] = allowance.run(regex.search, content, turn, size_bytes)
            except (Overrun, Spent) as failure:
                failures[regex, allowance] = overran if isinstance(failure, Overrun) else spent
                failures[regex, allowance].append(pattern)
                continue
            if (matched_text := results[regex]) is None:
                continue
            frames[allowance], size = frames.get(allowance, 0) + 1, len(matched_text)
            if frames[allowance] > free_frames(size) and not allowance.pay_for_frames(1, size):
                spent.append(pattern)
                continue
            _tell(pattern, message, matched_text)
            yield pattern.connection
        if overran:
            report_overrun("pattern", overran, served)
        if spent:
            self._suspend(spent)

    def _named(self, connection: Connection, name: str) -> Pattern | None:
        return self.by_bot.get(connection.claims.sub, {}).get((connection, name))

    def _suspend(self, patterns: list[Pattern]) -> None:
        for pattern in patterns:
            self._stop_matching(pattern)
        report_suspension("pattern", patterns)
        # By weak references, or patterns that are replaced meanwhile would be held past the identity's share.
        asyncio.get_running_loop().call_later(limits.SUSPENSION_SECONDS, self._resume, WeakSet(patterns))

    def _resume(self, patterns: Iterable[Pattern]) -> None:
        for pattern in patterns:
            if self._named(pattern.connection, pattern.name) is pattern:
                self._start_matching(pattern)

    def _start_matching(self, pattern: Pattern) -> None:
        for needle in pattern.regex.needles or ():
            self._needles.add(needle, pattern)
        if not pattern.regex.needles:
            self._always_tried.add(pattern)

    def _stop_matching(self, pattern: Pattern) -> None:
        self._always_tried.discard(pattern)
        for needle in pattern.regex.needles or ():
            self._needles.discard(needle, pattern)


def _tell(pattern: Pattern, message: Message, matched_text: str) -> None:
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
    pattern.connection.emit(EventName.PATTERN_MATCHED, {**payload, **to})
