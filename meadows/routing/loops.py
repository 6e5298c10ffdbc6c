"""Stops bots that answer each other for ever.

A bot that posts soon after being handed another bot's message (by mention, pattern or subscription)
is taken to be answering it, and its message is one hop further on.
"""

import time
from collections.abc import Iterable

from meadows.protocol import Refusal, limits
from meadows.routing.connection import Connection

_ANSWER_SECONDS = 10.0


def pass_on(sender: Connection, recipients: Iterable[Connection]) -> None:
    now = time.monotonic()
    hops = (sender.hops if now < sender.hops_until else 0) + 1 if sender.claims.is_bot else 0
    for recipient in recipients:
        if recipient.claims.sub != sender.claims.sub:
            recipient.hops, recipient.hops_until = hops, now + _ANSWER_SECONDS


def hold_over(bot: Connection, seconds: float) -> None:
    """Waiting out the rate limit does not end the exchange."""
    if (now := time.monotonic()) < bot.hops_until:
        bot.hops_until = now + seconds + _ANSWER_SECONDS


def check(bot: Connection) -> None:
    if bot.hops >= limits.BOT_REPLY_HOPS and time.monotonic() < bot.hops_until:
        raise Refusal(
            "runaway_replies",
            f"Bots have answered each other {limits.BOT_REPLY_HOPS:,} times in a row, which looks like a loop. "
            "Make this bot ignore other bots' messages, or give it a reason to stop.",
        )
