"""Rate limits on what bots append. They follow the identity, so reconnecting lifts nothing."""

import math
import time
from collections import defaultdict, deque

from meadows.protocol import Message, MessageType, Refusal
from meadows.protocol.names import CHAT_TYPES
from meadows.routing import loops
from meadows.routing.connection import Connection
from meadows.server.settings import Settings

_WINDOW_SECONDS = 60.0


class Rates:
    def __init__(self, settings: Settings) -> None:
        self._visible = _Limit(settings.bot_rate_limit, "messages", "MEADOWS_BOT_RATE_LIMIT", _WINDOW_SECONDS)
        self._quiet = _Limit(settings.rpc_rate_limit, "RPC requests", "MEADOWS_RPC_RATE_LIMIT", 0.0)

    def admit(self, bot: Connection, message: Message, *, answers_open_request: bool) -> None:
        if message.type in CHAT_TYPES:
            loops.check(bot)
            self._visible.admit(bot)
        elif message.type is MessageType.RPC_RESPONSE and (bot.answers_owed or answers_open_request):
            bot.answers_owed = max(0, bot.answers_owed - 1)  # free, or any caller could silence a service
        else:
            self._quiet.admit(bot)


class _Limit:
    def __init__(self, per_minute: int, things: str, setting: str, cooldown_seconds: float) -> None:
        self._per_minute = per_minute
        self._error = f"A bot may send {per_minute:,} {things} a minute ({setting})."
        self._cooldown_seconds = cooldown_seconds
        self._sent: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=per_minute))
        self._barred_until: dict[str, float] = {}

    def admit(self, bot: Connection) -> None:
        if not self._per_minute:
            return
        now, identity = time.monotonic(), bot.claims.sub
        sent = self._sent[identity]
        until = self._barred_until.get(identity, 0.0)
        if until <= now and len(sent) == self._per_minute and sent[0] + _WINDOW_SECONDS > now:
            until = self._barred_until[identity] = max(sent[0] + _WINDOW_SECONDS, now + self._cooldown_seconds)
        if until > now:
            wait = math.ceil(until - now)
            loops.hold_over(bot, wait)
            raise Refusal("rate_limited", f"{self._error} Wait {wait} s.", retry_after=wait, bot_name=bot.claims.name)
        sent.append(now)
