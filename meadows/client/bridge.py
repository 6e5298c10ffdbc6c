"""The way from any thread into the client's event loop, which alone touches the client's state.

asyncio's own loop makes a system call for each `call_soon_threadsafe`, which costs a labelling bot half more CPU.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context, copy_context
from threading import get_ident
from typing import Any


class Bridge:
    def __init__(self) -> None:
        self.waiting: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = 0
        self._woken = False
        self._context = Context()
        """What crosses must not take the sending thread's context along, since that names a running handler."""

    @property
    def on_loop(self) -> bool:
        return get_ident() == self._thread

    def open(self) -> None:
        """Runs what was asked for before there was a loop."""
        self._loop, self._thread = asyncio.get_running_loop(), get_ident()
        self._context = copy_context()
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
                loop.call_soon_threadsafe(self.drain, context=self._context)

    def drain(self) -> None:
        self._woken = False
        waiting = self.waiting
        # Only as many as are there now, or a busy thread could keep the loop from its socket.
        for _ in range(len(waiting) if self._loop else 0):
            if waiting:
                function, args = waiting.popleft()
                function(*args)
