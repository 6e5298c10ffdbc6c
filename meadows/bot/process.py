"""A bot as a process: the event loop, signals, and what it tells whoever watches its terminal."""

import asyncio
import gc
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from meadows.client import MeadowClient
from meadows.eventloop import new_loop
from meadows.protocol import Refusal
from meadows.protocol.claims import name_in

REFUSED = 3
"""The exit status of a bot that has no usable token or address."""

_BLOCKED_SECONDS = 2.0


class Runnable(Protocol):
    client: MeadowClient

    async def start(self, *, rewind: bool = False) -> None: ...
    async def stop(self) -> None: ...
    def log(self, message: object, level: str = "INFO") -> None: ...


@dataclass
class Launch:
    """How `meadows bot run` wants it done. The bot's own file calls `connect`, so this cannot be an argument."""

    rewind: bool = False
    once: bool = False
    begin: Callable[[Any], Awaitable[None]] | None = None
    """It takes the bot, and stands in for its plain start."""
    bot: Runnable | None = None
    """The one that has been run."""


launch = Launch()


def run(bot: Runnable) -> None:
    if asyncio._get_running_loop():
        raise RuntimeError("An event loop is already running, as in a notebook. Use `await bot.start()` instead.")
    launch.bot = bot
    gc.set_threshold(20_000, 20, 20)  # Frames are many and short-lived, and hold no cycles.
    try:
        with suppress(KeyboardInterrupt, asyncio.CancelledError), asyncio.Runner(loop_factory=new_loop) as runner:
            runner.run(_live(bot))
    except Refusal as refusal:
        bot.log(refusal.error, "ERROR")
        sys.exit(REFUSED)


async def _live(bot: Runnable) -> None:
    main = asyncio.current_task()
    if main and threading.current_thread() is threading.main_thread() and sys.platform != "win32":
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lambda: main.cancelling() or main.cancel())
    watch = asyncio.create_task(_warn_of_blocking(bot))
    try:
        if launch.begin:
            await launch.begin(bot)
        else:
            await bot.start(rewind=launch.rewind)
            await announce(bot, with_progress=launch.rewind or launch.once)
        if not launch.once or bot.client.closed:
            await bot.client.wait()
    finally:
        watch.cancel()
        await bot.stop()


async def announce(bot: Runnable, *, with_progress: bool) -> None:
    bot.log(f"Connected to {bot.client.server_url} as @{name_in(bot.client.id)}.")
    if with_progress:
        from meadows.bot.progress import show_catching_up

        await show_catching_up(bot.client)


async def _warn_of_blocking(bot: Runnable) -> None:
    clock = asyncio.get_running_loop().time
    while True:
        due = clock() + 1
        await asyncio.sleep(1)
        if (late := clock() - due) > _BLOCKED_SECONDS:
            bot.log(
                f"The bot stood still for {late:.0f} s. If an `async def` handler calls something slow without "
                "`await`, such as time.sleep, make it a plain `def`.",
                "WARNING",
            )
