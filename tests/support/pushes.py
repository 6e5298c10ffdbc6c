"""A stand-in for ntfy."""

import asyncio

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


@pytest.fixture
async def recorders():
    servers, runners = [Recorder(), Recorder()], []
    for server in servers:
        app = web.Application()
        app.router.add_post("/", server.handle)
        runners.append(web.AppRunner(app, shutdown_timeout=0.01))
        await runners[-1].setup()
        await web.TCPSite(runners[-1], "127.0.0.1", 0).start()
        server.url = f"http://127.0.0.1:{runners[-1].addresses[0][1]}"
    yield servers
    for runner in runners:
        await runner.cleanup()
