from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from meadows.server.app import Running


@asynccontextmanager
async def companion(running: Running) -> AsyncIterator[None]:
    yield
