"""A bare Socket.IO client that hides nothing: tests see every frame, in order."""

import asyncio
import itertools
import json

import aiohttp
from msgspec.structs import replace

from meadows.protocol import build_claims
from meadows.protocol.tokens import sign

KEY = "a-key-for-tests-only-0123456789abcdef"
PATIENCE_SECONDS = 30


def token_for(identity, permissions=(), seconds=3600, key=KEY, **more):
    """`identity` is `user-NAME` or `bot-NAME`."""
    role, _, name = identity.partition("-")
    claims = build_claims(name=name, role=role, permissions=permissions, expires_in_seconds=seconds)
    return sign(replace(claims, **more), key.encode())


async def until(condition):
    """For what no frame announces."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (value := condition()):
            await asyncio.sleep(0.005)
    return value


class Wire:
    def __init__(self, socket):
        self.socket = socket
        self.frames = []
        """(event, payload) pairs that have not been taken yet."""
        self.closed = asyncio.Event()
        self._arrived = asyncio.Event()
        self._acks = {}
        self._ack_ids = itertools.count(1)
        self.reader = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, http, url):
        socket = await http.ws_connect(f"{url}/socket.io/?EIO=4&transport=websocket", max_msg_size=0)
        await socket.send_str("40/chat,")
        return cls(socket)

    async def emit(self, event, payload=None):
        await self.socket.send_str("42/chat," + json.dumps([event, payload]))

    async def send_raw(self, body):
        """Sends JSON text as it is. Returns a future of the ack."""
        number = next(self._ack_ids)
        ack = self._acks[number] = asyncio.get_running_loop().create_future()
        await self.socket.send_str(f"42/chat,{number}{body}")
        return ack

    async def send(self, event, payload=None):
        return await self.send_raw(json.dumps([event, payload]))

    async def call(self, event, payload=None):
        return await asyncio.wait_for(await self.send(event, payload), PATIENCE_SECONDS)

    async def do(self, event, payload=None):
        """A call that must succeed."""
        ack = await self.call(event, payload)
        assert ack["ok"], ack
        return ack

    async def ask(self, event, payload, answer):
        await self.do(event, payload)
        return await self.next(answer)

    async def next(self, event):
        """Takes the first frame of this event, waiting for it if need be."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                for at, (name, payload) in enumerate(self.frames):
                    if name == event:
                        del self.frames[at]
                        return payload
                assert not self.closed.is_set(), f"closed before {event}"
                self._arrived.clear()
                await self._arrived.wait()

    async def take(self, *events):
        """Takes every frame that is due by now; returns those of these events, or all."""
        if not self.closed.is_set():
            await self.call("flush")
        frames, self.frames = self.frames, []
        return [frame for frame in frames if not events or frame[0] in events]

    def resume(self):
        """After `reader.cancel()`, which makes this a stalled reader."""
        self.reader = asyncio.create_task(self._read())

    async def close(self):
        await self.socket.close()
        await asyncio.gather(self.reader, return_exceptions=True)

    async def _read(self):
        async for message in self.socket:
            if message.type is not aiohttp.WSMsgType.TEXT:
                break
            if message.data == "2":
                await self.socket.send_str("3")
            elif message.data.startswith("42/chat,"):
                self.frames.append(tuple(json.loads(message.data[8:])))
                self._arrived.set()
            elif message.data.startswith("43/chat,"):
                number, bracket, rest = message.data[8:].partition("[")
                if not (ack := self._acks.pop(int(number))).done():
                    ack.set_result(json.loads(bracket + rest)[0])
        for ack in self._acks.values():
            if not ack.done():
                ack.set_result({"ok": False, "code": "connection_closed"})
        self.closed.set()
        self._arrived.set()
