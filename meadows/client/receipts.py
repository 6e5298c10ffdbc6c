"""The outcome of something sent, for code that may await it, block on it or ignore it."""

import asyncio
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Receipt(Generic[T]):
    """`await` it in an `async def`, or call `result()` in a plain function. A refusal that nobody waits for is logged.

    It is not a Future. asyncio's belong to one loop, and the lock in `concurrent.futures`' costs a labelling bot half
    more CPU, though most receipts are never looked at.
    """

    __slots__ = ("_callbacks", "done", "error", "value", "watched")

    value: T

    def __init__(self) -> None:
        self.done = False
        self.watched = False
        self.error: Exception | None = None
        self._callbacks: list[Callable[[Any], object]] = []

    def succeed(self, value: T) -> None:
        if not self.done:
            self.value = value
            self._finish()

    def fail(self, error: Exception) -> None:
        if not self.done:
            self.error = error
            self._finish()

    def when_done(self, callback: Callable[[Any], object]) -> None:
        """Calls back with this receipt, exactly once, whichever thread asks."""
        self._callbacks.append(callback)
        if self.done:
            self._finish()

    def then(self, convert: Callable[[Any], U]) -> "Receipt[U]":
        """A receipt of what `convert` makes of this one once it has succeeded."""
        converted: Receipt[U] = Receipt()

        def pass_on(_: object) -> None:
            self.watched |= converted.watched
            if self.error:
                return converted.fail(self.error)
            try:
                value = convert(self)
            except Exception as error:
                return converted.fail(error)
            return converted.succeed(value)

        self.when_done(pass_on)
        return converted

    def result(self, timeout: float | None = None) -> T:
        self.watched = True
        if not self.done:
            if asyncio._get_running_loop():
                raise RuntimeError("result() would block the event loop. In an `async def`, use `await` instead.")
            finished = threading.Event()
            self.when_done(lambda _: finished.set())
            if not finished.wait(timeout):
                raise TimeoutError(f"The hub did not answer within {timeout:g} s.")
        if self.error:
            raise self.error
        return self.value

    def __await__(self) -> Generator[Any, None, T]:
        self.watched = True
        if not self.done:
            yield from self.finished()
        if self.error:
            raise self.error
        return self.value

    def finished(self) -> "asyncio.Future[None]":
        """Completes when this does, however it went."""
        future: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.when_done(partial(_wake, future))
        return future

    def _finish(self) -> None:
        self.done = True
        while self._callbacks:
            try:
                callback = self._callbacks.pop(0)
            except IndexError:  # another thread took the last
                return
            callback(self)


def _wake(future: "asyncio.Future[None]", _: object = None) -> None:
    """As a closure that names itself, this would leave the collector a cycle for each `await`."""
    if asyncio._get_running_loop() is not future.get_loop():
        with suppress(RuntimeError):  # the waiter's loop has closed
            future.get_loop().call_soon_threadsafe(_wake, future)
    elif not future.done():
        future.set_result(None)
