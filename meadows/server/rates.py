"""Rate limits on what bots say unprompted. They follow the identity, so reconnecting lifts nothing.

Deciding only asks whether there is room. The room is reserved while the write is under way, and spent if it commits.
"""

import math
import time
from collections import Counter, OrderedDict, defaultdict, deque

from meadows.protocol import Message, MessageType, Refusal, limits
from meadows.protocol.times import seconds_of
from meadows.routing.connection import Connection
from meadows.server.settings import Settings

_WINDOW_SECONDS = 60.0
_REPLIES_KEPT = 50_000
_RESPONSE = MessageType.RPC_RESPONSE


class Charge:
    """What a write is counted against. This plain kind is a response that the bot owes."""

    limit = ""

    def __init__(self) -> None:
        self.reserved: Counter[str] = Counter()

    def spend(self, bot: Connection) -> None:
        bot.answers_owed = max(0, bot.answers_owed - 1)


class _Replies(Charge):
    """One bot's replies to one message."""

    sent = 0

    def spend(self, bot: Connection) -> None:
        self.sent += 1


class Rates:
    def __init__(self, settings: Settings) -> None:
        self._visible = _Limit(
            settings.bot_rate_limit, "unprompted messages", "MEADOWS_BOT_RATE_LIMIT", _WINDOW_SECONDS
        )
        self._quiet = _Limit(settings.rpc_rate_limit, "RPC requests", "MEADOWS_RPC_RATE_LIMIT", 0.0)
        self._owed = Charge()
        self._replies: OrderedDict[tuple[str, str], _Replies] = OrderedDict()

    def count(self, identity: str, limit: str) -> None:
        for each in (self._visible, self._quiet):
            if each.limit == limit:
                each.count(identity)

    def for_chat(self, bot: Connection, cause: Message | None) -> Charge:
        """Raises Refusal if there is no room."""
        if cause and _is_asking(cause):
            replies = self._replies.setdefault((bot.claims.sub, cause.id), _Replies())
            if len(self._replies) > _REPLIES_KEPT:
                self._replies.popitem(last=False)
            if replies.sent + replies.reserved[bot.claims.sub] < limits.FREE_REPLIES:
                return replies
        return self._visible.checked(bot)

    def for_other(self, bot: Connection, message: Message, *, answers_open_request: bool) -> Charge:
        """An owed response is free, or any caller could silence a service."""
        is_owed = answers_open_request or bot.answers_owed > self._owed.reserved[bot.claims.sub]
        return self._owed if is_owed and message.type is _RESPONSE else self._quiet.checked(bot)


def _is_asking(cause: Message) -> bool:
    """Old messages do not count, or a bot that goes through history could reply to all of it at once."""
    if cause.user_id.startswith("bot-") and cause.type is not MessageType.WEBHOOK:
        return False
    is_recent = time.time() - seconds_of(cause.timestamp) < 6 * limits.COMMAND_SECONDS
    return is_recent or cause.type is MessageType.FORM_SUBMISSION


class OverLimit(Refusal):
    def __init__(self, limit: "_Limit", error: str, bot_name: str, wait: int) -> None:
        super().__init__("rate_limited", f"{error} Wait {wait} s.", retry_after=wait, bot_name=bot_name)
        self._limit = limit

    def take_effect(self, bot: Connection) -> None:
        self._limit.begin_pause(bot.claims.sub)


class _Limit(Charge):
    def __init__(self, per_minute: int, things: str, setting: str, pause_seconds: float) -> None:
        super().__init__()
        self.limit = setting
        self._per_minute = per_minute
        self._error = f"A bot may send {per_minute:,} {things} a minute ({setting})."
        self._pause_seconds = pause_seconds
        self._sent: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=per_minute))
        self._paused_until: dict[str, float] = {}

    def checked(self, bot: Connection) -> Charge:
        if self._per_minute and not bot.claims.unlimited:
            now, identity = time.monotonic(), bot.claims.sub
            if (until := self._closed_until(identity, now, self.reserved[identity])) > now:
                raise OverLimit(self, self._error, bot.claims.name, math.ceil(until - now))
        return self

    def spend(self, bot: Connection) -> None:
        self.count(bot.claims.sub)

    def count(self, identity: str) -> None:
        self._sent[identity].append(time.monotonic())

    def begin_pause(self, identity: str) -> None:
        """No pause begins if the writes that had filled the window have failed since."""
        self._paused_until[identity] = self._closed_until(identity, time.monotonic(), 0)

    def _closed_until(self, identity: str, now: float, reserved: int) -> float:
        if (paused_until := self._paused_until.get(identity, 0.0)) > now:
            return paused_until
        sent, room = self._sent.get(identity, ()), self._per_minute - reserved
        if len(sent) < room:
            return 0.0
        opens_at = (sent[-room] if room > 0 else now) + _WINDOW_SECONDS
        return max(opens_at, now + self._pause_seconds) if opens_at > now else 0.0
