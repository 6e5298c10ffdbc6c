"""`meadows serve --demo`: the example bots, in the hub's own process."""

import asyncio
import importlib
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from meadows.bot import Bot, examples
from meadows.protocol import JWTRole, Refusal, build_claims
from meadows.protocol.claims import DEFAULT_EXPIRY, expiry_seconds
from meadows.server.app import Running

logger = logging.getLogger("meadows")


@asynccontextmanager
async def companion(running: Running) -> AsyncIterator[None]:
    bots: list[Bot] = [importlib.import_module(f"{examples.__name__}.{name}").bot for name in examples.NAMES]
    # In the background: a signal must not wait for the bots to connect.
    starting = asyncio.create_task(_start(bots, running))
    try:
        yield
    finally:
        starting.cancel()
        await asyncio.gather(starting, return_exceptions=True)
        await asyncio.gather(*(bot.client.disconnect() for bot in bots))


async def _start(bots: list[Bot], running: Running) -> None:
    async def start(bot: Bot) -> None:
        lifetime = expiry_seconds(DEFAULT_EXPIRY[JWTRole.BOT])
        claims = build_claims(name=bot.BOT_NAME, role=JWTRole.BOT, expires_in_seconds=lifetime)
        try:
            await bot.start(running.url, running.hub.gate.sign(claims))
        except Refusal as refusal:
            logger.error("The example bot %s could not start: %s", bot.BOT_NAME, refusal.error)

    await asyncio.gather(*map(start, bots))
    logger.info("The example bots are ready. Try: @echo say hello, @caller math add 2 3, @todo list, @poll ask")
