"""The hub as a process: the event loop, signals, logging and interpreter settings."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress

from meadows.eventloop import new_loop
from meadows.server.app import Running, serving
from meadows.server.settings import Settings

logger = logging.getLogger("meadows")

Companion = Callable[[Running], AbstractAsyncContextManager[object]]
"""Something that runs beside the hub, from when it listens until it stops."""


def run(settings: Settings, *companions: Companion) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    raise_open_file_limit()
    # A writer thread needs the interpreter between its system calls; by default it would wait 5 ms for it.
    sys.setswitchinterval(0.001)
    with suppress(KeyboardInterrupt), asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(_until_stopped(settings, companions))


async def _until_stopped(settings: Settings, companions: tuple[Companion, ...]) -> None:
    async with AsyncExitStack() as stack:
        running = await stack.enter_async_context(serving(settings))
        gc.freeze()
        gc.set_threshold(7_000, 2, 600)  # A pass over more young objects would be a pause that chat feels.
        gc.enable()
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            try:
                loop.add_signal_handler(number, stop.set)
            except NotImplementedError:  # Windows
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        logger.info("MEADOWS is listening on %s, with its logs in %s", running.url, settings.messages_dir)
        for companion in companions:
            await stack.enter_async_context(companion(running))
        await stop.wait()
        logger.info("Stopping.")


def raise_open_file_limit() -> None:
    """The usual soft limit of 1,024 would stop the hub short of a thousand connections."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 1_048_576)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
