"""Functions that a bot calls by the clock."""

import asyncio
import inspect
import math
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from typing import Any

from meadows.bot.memory import Memory
from meadows.bot.sending import Sender
from meadows.client import Payload, Pieces, Receipt, is_stream

_LONGEST_SLEEP_SECONDS = 30.0
"""The event loop's clock stands still while the machine sleeps, so the wall clock is read again this often."""


class Schedule:
    def __init__(self, when: float | timedelta | str, timezone: str | tzinfo | None) -> None:
        from zoneinfo import ZoneInfo

        self.zone = ZoneInfo(timezone) if isinstance(timezone, str) else timezone
        self._when = when.total_seconds() if isinstance(when, timedelta) else when
        if not isinstance(self._when, str) and not 0 < self._when < math.inf:
            raise ValueError(f"{when!r} is no interval. Give more than 0 seconds.")
        self.after(time.time())

    def after(self, moment: float) -> float:
        if not isinstance(self._when, str):
            return moment + self._when
        from cronsim import CronSim, CronSimError

        try:
            times = CronSim(self._when, datetime.fromtimestamp(moment, self.zone))
            # In the hour that the clocks repeat, a later local time can be an earlier moment.
            return next(due for each in times if (due := each.timestamp()) > moment)
        except (CronSimError, StopIteration) as problem:
            raise ValueError(
                f"{self._when!r} is no cron expression that comes due ({problem}). Write seconds, a timedelta, or "
                'five fields such as "0 9 * * MON-FRI".'
            ) from None


class Tick:
    """One firing of a timer."""

    def __init__(self, bot: Sender, group_id: str, due: datetime) -> None:
        self.bot = bot
        self.group_id = group_id
        self.time = due

    @property
    def memory(self) -> Memory:
        return self.bot.memory_of(self.group_id)

    def say(self, content: str | Pieces, **fields: Any) -> Receipt[Payload]:
        return self.bot.send(content, self.group_id, **fields)

    def ask(self, content: str, form: type | str, html: str | None = None, **options: Any) -> Receipt[Payload]:
        return self.bot.ask(content, form, html, group_id=self.group_id, **options)


class Timer:
    def __init__(self, bot: Sender, function: Callable[..., Any], schedule: Schedule, group_id: str) -> None:
        self.function = function
        self._takes_tick = bool(inspect.signature(function).parameters)
        self._bot = bot
        self._schedule = schedule
        self._group_id = group_id

    async def keep(self) -> None:
        """A firing never overlaps the last, and those that were missed are not made up for."""
        due = self._schedule.after(time.time())
        while True:
            while (left := due - time.time()) > 0:
                await asyncio.sleep(min(left, _LONGEST_SLEEP_SECONDS))
            if self._bot.client.closed:
                return
            await self.fire(due)
            if (due := self._schedule.after(due)) < time.time():
                due = self._schedule.after(time.time())

    async def fire(self, due: float) -> None:
        tick = Tick(self._bot, self._group_id, datetime.fromtimestamp(due).astimezone(self._schedule.zone))
        outcome = self._bot.client.run(self.function, *([tick] if self._takes_tick else []))
        await outcome.finished()  # A failure is logged, since nobody awaits the outcome itself.
        result = None if outcome.error else outcome.value
        if is_stream(result) or (isinstance(result, str) and result.strip()):
            await self._bot.client.run(_post, tick, result).finished()


async def _post(tick: Tick, content: str | Pieces) -> None:
    sent = tick.say(content)
    if is_stream(content):  # A stream runs the function's body, which the next firing must not overlap.
        await sent


class Timers:
    def __init__(self, bot: Sender) -> None:
        self.all: list[Timer] = []
        self.by_hand = False
        """A test fires them itself."""
        self._bot = bot
        self._client = bot.client
        self._running: dict[Timer, asyncio.Task[None]] = {}
        self._ending: asyncio.Task[None] | None = None
        self._client.on_connect(self._start, inline=True)

    def add(self, timer: Timer) -> None:
        self.all.append(timer)
        if self._client.connected:
            self._client.soon(self._start)

    def _start(self) -> None:
        for timer in () if self.by_hand or self._bot.is_dry_run else self.all:
            if timer not in self._running:
                self._running[timer] = asyncio.create_task(timer.keep())
        if self._running and not self._ending:
            self._ending = asyncio.create_task(self._stop_with_the_client())

    async def _stop_with_the_client(self) -> None:
        try:
            with suppress(Exception):  # Whoever runs the bot hears why it ended.
                await self._client.wait()
        finally:
            for task in self._running.values():
                task.cancel()
            self._running, self._ending = {}, None
