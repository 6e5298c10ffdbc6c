"""Numbered operations, a fixed number of them in flight."""

import statistics
from collections import deque
from collections.abc import Callable
from time import perf_counter

from benchmarks.load.checks import Due

Maker = Callable[[int], tuple[bytes, object]]
"""From an operation's number to what is sent and what should come of it."""


class Flow:
    def __init__(self, write: Callable[[list[bytes]], None], make: Maker, in_flight: int, timed: bool = False) -> None:
        """With none `in_flight`, the owner sets the pace by calling `send`."""
        self.due = Due()
        self.sent = self.done = 0
        self._write, self._make, self._in_flight, self._timed = write, make, in_flight, timed
        self._refills = False
        self._sent_at: deque[float] = deque()
        self._latencies: list[float] = []

    def start(self) -> None:
        if self._in_flight:
            self._refills = True
            self.send(self._in_flight)

    def stop(self) -> None:
        self._refills = False

    def send(self, count: int) -> None:
        outgoing = []
        for number in range(self.sent, self.sent + count):
            data, outcome = self._make(number)
            outgoing.append(data)
            self.due.append(outcome)
        self.sent += count
        if self._timed:
            self._sent_at.extend([perf_counter()] * count)
        self._write(outgoing)

    def finish(self, count: int) -> None:
        self.done += count
        if self._timed:
            now = perf_counter()
            self._latencies += [now - self._sent_at.popleft() for _ in range(count)]
        if self._refills:
            self.send(count)

    def check_and_finish(self, outcomes: list[object]) -> None:
        for outcome in outcomes:
            self.due.check(outcome)
        self.finish(len(outcomes))

    def latency(self) -> dict[str, float]:
        ranked = sorted(self._latencies)
        return {"median_ms": statistics.median(ranked) * 1e3, "p99_ms": ranked[len(ranked) * 99 // 100] * 1e3}
