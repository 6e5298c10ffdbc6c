"""A budget for one evaluation, so that no rule can hold the event loop.

Where work is timed, the clock is the processor's. So a busy machine makes no rule look costly.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar

T = TypeVar("T")

STEPS_PER_SECOND = 5_000_000
"""A step is one node of a rule, or the time that one takes."""

DEFAULT_STEPS = 125_000

_SHORTEST_WAIT_SECONDS = 0.001


class TooCostly(Exception):
    """A rule ran out of steps."""


class Meter:
    __slots__ = ("_aside", "left")

    def __init__(self, steps: int = DEFAULT_STEPS) -> None:
        self.left = steps
        """Below zero if work that could not be interrupted took more than was left."""
        self._aside: Thread | None = None

    def spend(self, steps: int) -> None:
        """For work that is yet to be done."""
        if steps > self.left:
            raise self.exhausted()
        self.left -= steps

    def exhausted(self) -> TooCostly:
        self.left = min(self.left, 0)
        return TooCostly()

    @contextmanager
    def timing(self) -> Iterator[None]:
        self.spend(1)
        started = time.thread_time()
        try:
            yield
        finally:
            self.left -= int((time.thread_time() - started) * STEPS_PER_SECOND)

    def run_aside(self, work: Callable[[], T]) -> T:
        """For work that releases the GIL and cannot be stopped in time: it runs in a thread, and is left behind.

        A meter has one such thread at a time, so what was left behind cannot pile up.
        """
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as failure:
                outcome.set_exception(failure)

        self._wait()
        self._aside = Thread(target=run, name="regex")
        self._aside.start()
        self._wait()
        return outcome.result()

    def _wait(self) -> None:
        while self._aside and self._aside.is_alive():
            self.spend(1)
            started = time.process_time()
            self._aside.join(max(self.left / STEPS_PER_SECOND, _SHORTEST_WAIT_SECONDS))
            self.left -= int((time.process_time() - started) * STEPS_PER_SECOND)
