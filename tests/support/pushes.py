"""A stand-in for ntfy."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web


class Recorder:
    """Stands in for an ntfy server that misbehaves on request."""

    def __init__(self):
        self.pushes, self.headers, self.statuses = [], [], []
        self.answering = asyncio.Event()
        self.answering.set()
        self.url = self.redirect_to = ""

    async def handle(self, request):
        self.pushes.append(await request.json())
        self.headers.append(request.headers)
        await self.answering.wait()
        return web.Response(
            status=self.statuses.pop(0) if self.statuses else 200, headers={"Location": self.redirect_to}
        )


@asynccontextmanager
async def recording():
    server, app = Recorder(), web.Application()
    app.router.add_post("/", server.handle)
    runner = web.AppRunner(app, shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    server.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield server
    await runner.cleanup()


@pytest.fixture
async def recorders():
    async with recording() as first, recording() as second:
        yield [first, second]
