"""Engine.IO clients that do only what a test tells them, so that they can break any rule."""

import asyncio
import json

import aiohttp
import pytest

from tests.support.wire import PATIENCE_SECONDS


class Polling:
    def __init__(self, site):
        self.site, self.unread = site, []
        self.url = f"{site.url}/socket.io/?EIO=4&transport=polling"

    async def open(self):
        self.terms = json.loads((await self.receive()).removeprefix("0"))
        self.url += f"&sid={self.terms['sid']}"
        return self

    async def request(self, method, body=None):
        async with self.site.http.request(method, self.url, data=body) as response:
            return response.status, await response.text()

    async def send(self, *packets):
        encoded = ["bAQID" if isinstance(packet, bytes) else packet for packet in packets]
        return await self.request("POST", "\x1e".join(encoded))

    async def receive(self):
        """The next packet, or None once the connection has ended."""
        while not self.unread:
            status, body = await asyncio.wait_for(self.request("GET"), PATIENCE_SECONDS)
            if status == 400:
                return None
            self.unread = [packet for packet in body.split("\x1e") if packet != "6"]
        return self.unread.pop(0)

    async def websocket(self):
        return await WebSocket(self.site).dial(self.url.replace("polling", "websocket"))


class WebSocket:
    def __init__(self, site):
        self.site = site

    async def dial(self, url):
        self.socket = await self.site.http.ws_connect(url)
        return self

    async def open(self):
        await self.dial(f"{self.site.url}/socket.io/?EIO=4&transport=websocket")
        self.terms = json.loads((await self.receive()).removeprefix("0"))
        return self

    async def send(self, *packets):
        for packet in packets:
            await (self.socket.send_bytes if isinstance(packet, bytes) else self.socket.send_str)(packet)

    async def receive(self):
        message = await self.socket.receive(PATIENCE_SECONDS)
        return message.data if message.type is aiohttp.WSMsgType.TEXT else None


@pytest.fixture(params=[Polling, WebSocket])
def transport(request):
    return request.param


@pytest.fixture
async def client(local, transport):
    return await transport(local).open()


@pytest.fixture
async def polling(local):
    return await Polling(local).open()
