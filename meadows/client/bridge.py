"""The way from any thread into the client's event loop, which alone touches the client's state."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import get_ident
from typing import Any


class Bridge:
    def __init__(self) -> None:
        self.waiting: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = 0
        self._woken = False

    @property
    def on_loop(self) -> bool:
        return get_ident() == self._thread

    def open(self) -> None:
        """Runs what was asked for before there was a loop."""
        self._loop, self._thread = asyncio.get_running_loop(), get_ident()
        self.drain()

    def close(self) -> None:
        self._loop, self._thread = None, 0

    def soon(self, function: Callable[..., object], *args: Any) -> None:
        """At once on the loop; from elsewhere in order, with one wake-up for a whole burst."""
        if get_ident() == self._thread:
            function(*args)
            return
        self.waiting.append((function, args))
        if not self._woken and (loop := self._loop):
            self._woken = True
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self.drain)

    def drain(self) -> None:
        self._woken = False
        waiting = self.waiting
        # Only as many as are there now, or a busy thread could keep the loop from its socket.
        for _ in range(len(waiting) if self._loop else 0):
            if waiting:
                function, args = waiting.popleft()
                function(*args)
