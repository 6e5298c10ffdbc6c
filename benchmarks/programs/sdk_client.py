"""Run by either SDK's Python, as `sdk_client.py send|call SECONDS TEXTS.json`. Prints operations a second."""

import asyncio
import itertools
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from meadows.client import MeadowClient
from meadows.protocol import JWTRole, build_claims

IN_FLIGHT = 32


async def main(operation: str, seconds: float, texts: list[str]) -> None:
    client = MeadowClient(
        server_url=os.environ["MEADOWS_SERVER_URL"],
        token=os.environ["MEADOWS_JWT_TOKEN"],
        claims=build_claims(name="ada", role=JWTRole.USER),
    )
    joined = asyncio.Event()
    echoes: dict[str, asyncio.Future[None]] = {}
    numbers = itertools.count()

    async def on_joined(_: dict[str, Any]) -> None:
        joined.set()

    async def on_message(message: dict[str, Any]) -> None:
        echoes.pop(message["content"]).set_result(None)

    async def send(content: str) -> None:
        echo = echoes[content] = asyncio.get_running_loop().create_future()
        await client.send_message(content=content)
        await echo

    async def call(content: str) -> None:
        if (answer := await client.call_rpc("service:shout", content, origin="bot-shout")) != content.upper():
            raise ValueError(f"{content!r} was answered with {answer!r}")

    async def work(end: float) -> int:
        done = 0
        while not done or time.perf_counter() < end:
            number = next(numbers)
            await (send if operation == "send" else call)(f"[{number}] {texts[number % len(texts)]}")
            done += 1
        return done

    async def rate(duration: float) -> float:
        started = time.perf_counter()
        done = await asyncio.gather(*(work(started + duration) for _ in range(IN_FLIGHT)))
        return sum(done) / (time.perf_counter() - started)

    client.on("joined_group", on_joined)
    if operation == "send":
        client.on("message", on_message)
    await client.connect()
    await joined.wait()
    await rate(seconds / 4)
    print(f"rate={await rate(seconds)}")
    await client.disconnect()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], float(sys.argv[2]), json.loads(Path(sys.argv[3]).read_bytes())))
