"""Hubs for tests: in this process, or in one of their own that can be killed."""

import asyncio
import json
import os
import re
import sys
from contextlib import AsyncExitStack

import aiohttp

from meadows.server.app import serving
from meadows.server.settings import Settings
from tests.support.wire import KEY, Wire, token_for, until


class _Site:
    """A messages directory, the hub on it and that hub's clients. Restarts keep the port."""

    def __init__(self, directory):
        self.directory = directory
        self.port = 0
        self.http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        self.wires = []

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    token = staticmethod(token_for)

    async def stranger(self):
        self.wires.append(await Wire.open(self.http, self.url))
        return self.wires[-1]

    async def connect(self, identity, *permissions, **claims):
        """Signed in, with the welcome frames already taken."""
        wire = await self.stranger()
        wire.token = token_for(identity, permissions, **claims)
        await wire.do("authenticate", {"token": wire.token})
        wire.welcome, wire.frames = dict(wire.frames), []
        return wire

    async def post(self, group_id, body, identity="bot-hook", **query):
        headers = {"Authorization": f"Bearer {token_for(identity)}"}
        async with self.http.post(f"{self.url}/r/{group_id}", json=body, headers=headers, params=query) as response:
            return response.status, await response.json()

    def records(self, name="general"):
        return [json.loads(line) for line in (self.directory / f"{name}.jsonl").read_bytes().splitlines()]

    async def close(self):
        await asyncio.gather(*(wire.close() for wire in self.wires))
        await self.stop()
        await self.http.close()


class LocalHub(_Site):
    def __init__(self, directory):
        super().__init__(directory)
        self._stack = AsyncExitStack()

    async def start(self, disk=None, **settings):
        settings = {
            "jwt_secret": KEY,
            "bot_rate_limit": 0,
            "rpc_rate_limit": 0,
            "write_rate_limit": 0,
            "ntfy_servers": [],
            **settings,
        }
        running = await self._stack.enter_async_context(
            serving(Settings(host="127.0.0.1", port=self.port, messages_dir=self.directory, **settings), disk)
        )
        self.hub, self.port = running.hub, running.port
        return self

    async def stop(self):
        await self._stack.aclose()

    async def restart(self, **settings):
        await self.stop()
        return await self.start(**settings)


class HubProcess(_Site):
    process = None

    @property
    def output(self):
        return self.directory.with_suffix(".out").read_text(encoding="utf-8")

    async def launch(self, *flags, **options):
        """Starts the process without waiting for it to listen."""
        variables = {
            "JWT_SECRET": KEY,
            "BOT_RATE_LIMIT": "0",
            "RPC_RATE_LIMIT": "0",
            "WRITE_RATE_LIMIT": "0",
            "NTFY_SERVERS": ",",
        }
        with self.directory.with_suffix(".out").open("wb") as output:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "meadows.server", "--host", "127.0.0.1", "--port", str(self.port)),
                *("--messages-dir", str(self.directory), *flags),
                env={**os.environ, **{f"MEADOWS_{name}": value for name, value in variables.items()}},
                stdout=output,
                stderr=output,
                **options,
            )

    async def start(self, *flags, **options):
        await self.launch(*flags, **options)
        await until(lambda: "listening on" in self.output or self.process.returncode is not None)
        assert self.process.returncode is None, self.output
        self.port = int(re.search(r"listening on http://127.0.0.1:(\d+)", self.output)[1])
        return self

    async def stop(self):
        """As `kill -9` does."""
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()
