"""Many people signing in, and staying."""

import asyncio
import sys
import time

from benchmarks.load.checks import Envelope, listen, require
from benchmarks.trial import Figures, Stopwatch, Trial
from interop.rig.websocket import WebSocketLink

_HANDSHAKES_AT_ONCE = 100  # below every side's listen backlog, so that no SYN is dropped and sent again
_PER_ADDRESS = 10_000  # well within the ports that one source address has
_SPARE_FILES = 200


async def connections(trial: Trial) -> Figures:
    return await _sign_in(trial, trial.count)


async def crowd(trial: Trial) -> Figures:
    """One message to `general` shows that every connection is still served."""
    figures, links = await _sign_in(trial, _allowed(trial.count)), trial.server.links
    heard: list[Envelope] = []
    for link in links:
        listen(link, Envelope, heard.extend, "message")
    started = time.perf_counter()
    links[0].emit("message", {"content": "Is everyone here?"})
    await trial.until(lambda: len(heard) >= len(links))
    reached_ms = (time.perf_counter() - started) * 1e3
    require([message.content for message in heard], ["Is everyone here?"] * len(links))
    return {**figures, "held": len(links) - 1, "reached_ms": reached_ms}


def _allowed(count: int) -> int:
    """The server inherits this process's limit on open files."""
    if sys.platform != "win32":
        import resource

        if (most := resource.getrlimit(resource.RLIMIT_NOFILE)[0]) != resource.RLIM_INFINITY:
            return min(count, most - _SPARE_FILES)
    return count


async def _sign_in(trial: Trial, count: int) -> Figures:
    server = await trial.start()
    tokens = enumerate([server.token(f"user-visitor{number}") for number in range(count)])
    first = await server.connect("user-first")
    resident_before, stopwatch = server.program.resident_bytes, Stopwatch(server)

    async def usher() -> None:
        for number, token in tokens:
            source = f"127.0.0.{1 + number // _PER_ADDRESS}" if count > _PER_ADDRESS else None
            server.links.append(link := await WebSocketLink.open(server.port, source))
            await link.sign_in(token)
            link.on_packets = lambda _: None

    first.on_packets = lambda _: None
    await asyncio.gather(*(usher() for _ in range(_HANDSHAKES_AT_ONCE)))
    figures = stopwatch.read(count)
    await trial.wait(trial.seconds / 4)  # raises if any has been dropped
    return {**figures, "kb_each": (server.program.resident_bytes - resident_before) / count / 1e3}
