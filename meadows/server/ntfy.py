from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from meadows.server.hub import Hub


@asynccontextmanager
async def notifying(hub: Hub, page_url: str) -> AsyncIterator[None]:
    yield
