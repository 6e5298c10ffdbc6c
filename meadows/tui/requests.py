"""What the terminal has asked of the hub and not yet heard back about."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from meadows.client import Refusal

T = TypeVar("T")


class Requests:
    def __init__(self, changed: Callable[[], None], complain: Callable[[str], None]) -> None:
        self._changed = changed
        self._complain = complain
        self._tasks: set[asyncio.Task[None]] = set()

    def follow(self, outcome: Awaitable[T], then: Callable[[T | None], None] = lambda _: None) -> None:
        """A refusal is shown, and `then` gets None for it. It is not called once the program is ending."""

        async def wait() -> None:
            try:
                then(await outcome)
            except Refusal as refusal:
                if refusal.code == "closed":
                    return
                self._complain(refusal.error)
                then(None)
            self._changed()

        self._tasks.add(task := asyncio.create_task(wait()))
        task.add_done_callback(self._tasks.discard)
