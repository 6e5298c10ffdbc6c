"""One run of one workload on one side: its server, its sizes and its clock."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.load.flow import Flow
from interop.rig.servers import Server

Figures = dict[str, float]

_WARM_UP_SHARE = 0.25


@dataclass
class Trial:
    side: str
    server: Server
    python: Path
    """Has this side's SDK."""
    seconds: float
    count: int = 0
    """How many members, rules or connections."""
    records: int = 0
    """How many the group `history` starts with."""
    pid_file: Path | None = None

    async def start(self) -> Server:
        self.server.launch()
        if self.pid_file and self.server.name == "ours":
            self.pid_file.write_text(f"{self.server.program.process.pid}\n", encoding="utf-8")
        await self.server.listens(math.inf)  # the whole trial has a time-out
        return self.server

    async def drive(self, flows: Sequence[Flow], *settled: Callable[[], bool]) -> Figures:
        """Keeps the flows going for `seconds` after a warm-up. The clock stops once all that was sent has arrived."""
        for flow in flows:
            flow.start()
        await self.wait(self.seconds * _WARM_UP_SHARE)
        stopwatch, done_before = Stopwatch(self.server), _done(flows)
        await self.wait(self.seconds)
        for flow in flows:
            flow.stop()
        await self.until(lambda: all(flow.done == flow.sent for flow in flows) and all(each() for each in settled))
        return stopwatch.read(_done(flows) - done_before)

    async def wait(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._raise_failure()
            await asyncio.sleep(min(left, 0.1))

    async def until(self, condition: Callable[[], object]) -> None:
        self._raise_failure()
        while not condition():
            await asyncio.sleep(0.002)
            self._raise_failure()

    @contextmanager
    def watching_memory(self) -> Iterator[list[int]]:
        """The server's resident bytes, every 20 ms and at the end."""
        samples: list[int] = []
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def sample() -> None:
            nonlocal timer
            samples.append(self.server.program.resident_bytes)
            timer = loop.call_later(0.02, sample)

        timer = loop.call_later(0.02, sample)
        try:
            yield samples
            samples.append(self.server.program.resident_bytes)
        finally:
            timer.cancel()

    def _raise_failure(self) -> None:
        for link in self.server.links:
            if link.failure:
                raise link.failure


class Stopwatch:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._started = self._clocks()

    def read(self, operations: int) -> Figures:
        seconds, generator, server = (now - then for now, then in zip(self._clocks(), self._started, strict=True))
        shares = {"generator_cpu": generator / seconds, "server_cpu": server / seconds}
        return {"rate": operations / seconds, "seconds": seconds, **shares}

    def _clocks(self) -> tuple[float, float, float]:
        return time.perf_counter(), time.process_time(), self._server.cpu_seconds


def _done(flows: Iterable[Flow]) -> int:
    return sum(flow.done for flow in flows)
