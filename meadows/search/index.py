"""The search index in a running hub: filled in the background, and made again whenever it is in doubt.

While the hub is busy, filling takes a small share of the time and may fall behind. A search makes it hurry, waits for
it a moment, and then says if it has not caught up.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from meadows.events.layout import Layout
from meadows.protocol import Refusal
from meadows.search import store
from meadows.search.feeding import Committed, Covered, Diverged, LogKey, feed, read_covered

logger = logging.getLogger("meadows")

T = TypeVar("T")

_READERS = 2
_IDLE_SECONDS = 1.0
_PATIENCE_SECONDS = 0.5
_RETRY_SECONDS = 5.0
_BUSY_SHARE = 0.04
_BUSY_EVENTS_PER_SECOND = 100
_PEAK_EVENTS_PER_SECOND = 3_000
"""Beyond this it could not keep up within its share, so it waits for the peak to end or for a search."""


class SearchIndex:
    def __init__(self, layout: Layout, committed: Callable[[], Iterable[Committed]]) -> None:
        self.covered: dict[LogKey, Covered] = {}
        self.events = 0
        """The hub counts its events here, a large one as several, by which the index knows that it is busy."""
        self._layout = layout
        self._committed = committed
        self._writer: sqlite3.Connection | None = None
        self._readers: asyncio.Queue[sqlite3.Connection | None] = asyncio.Queue()
        self._writing = asyncio.Lock()
        self._wanted = asyncio.Event()
        self._fed = asyncio.Event()
        self._waiting = 0
        self._is_damaged = False
        self._task: asyncio.Task[None] | None = None
        for _ in range(_READERS):
            self._readers.put_nowait(None)

    def start(self) -> None:
        self._task = asyncio.create_task(self._fill())

    async def close(self) -> None:
        async with self.closed():
            if self._task:
                self._task.cancel()

    @asynccontextmanager
    async def closed(self) -> AsyncIterator[None]:
        """No file is open within the block, so the index can be removed."""
        async with self._writing, self._without_connections():
            yield

    async def catch_up(self) -> bool:
        """Whether all that is committed now has been indexed."""
        due = self._behind()
        self._waiting += 1
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    while due := [each for each in due if not self._covers(each)]:
                        self._wanted.set()
                        await self._fed.wait()
        finally:
            self._waiting -= 1
        return not due

    async def ask(self, question: Callable[[sqlite3.Connection], T]) -> T:
        """Raises Refusal."""
        connection = await self._readers.get()

        def answer() -> T:
            nonlocal connection
            if self._writer is None:
                raise _unavailable()
            connection = connection or store.connect(self._layout.search_index)
            return question(connection)

        asking = asyncio.ensure_future(asyncio.to_thread(answer))
        asking.add_done_callback(lambda _: self._readers.put_nowait(connection))
        try:
            return await asyncio.shield(asking)
        except sqlite3.Error as problem:
            self._note(problem)
            raise _unavailable() from None

    def _covers(self, log: Committed) -> bool:
        covered = self.covered.get(log.key)
        return covered is not None and (covered.size > log.size or covered[1:] == (log.size, log.checksum))

    def _behind(self) -> list[Committed]:
        """Those with the least to do come first, so that one long log does not keep the others from being found."""
        logs = [(each, self.covered.get(each.key, Covered(0, 0, 0))) for each in self._committed()]
        logs.sort(key=lambda pair: pair[0].size - pair[1].size)
        return [each for each, covered in logs if covered[1:] != (each.size, each.checksum)]

    async def _fill(self) -> None:
        rest, has_more, events, counted_at = _IDLE_SECONDS, True, 0, time.monotonic()
        while True:
            if not (self._waiting and has_more):
                with suppress(TimeoutError):
                    async with asyncio.timeout(rest):  # Before Python 3.12, `wait_for` can swallow a cancellation.
                        await self._wanted.wait()
            if not (has_more or self._wanted.is_set() or self.events != events):
                continue
            started = time.monotonic()
            rate = (self.events - events) / max(started - counted_at, 0.001)
            events, counted_at, is_busy = self.events, started, rate > _BUSY_EVENTS_PER_SECOND
            if rate > _PEAK_EVENTS_PER_SECOND and not (self._waiting or self._wanted.is_set()):
                has_more, rest = True, _IDLE_SECONDS
                continue
            self._wanted.clear()
            async with self._writing:
                has_worked = await self._step()
            self._fed.set()
            self._fed = asyncio.Event()
            if has_worked is None:
                await asyncio.sleep(_RETRY_SECONDS)
            has_more = has_worked is not False
            rest = (time.monotonic() - started) / _BUSY_SHARE if is_busy else 0.0 if has_more else _IDLE_SECONDS

    async def _step(self) -> bool | None:
        """Whether there was anything to do, or None if the disk has failed."""
        try:
            if self._is_damaged:
                async with self._without_connections():
                    self._layout.remove_search_index()
                self._is_damaged = False
            if self._writer is None:
                self._writer, self.covered = await asyncio.to_thread(self._open)
            if behind := self._behind():
                await asyncio.to_thread(feed, self._writer, self.covered, behind)
        except (
            FileNotFoundError
        ):  # The group has just been deleted, or the hub is about to notice that its log is gone.
            await asyncio.sleep(_PATIENCE_SECONDS / 10)
        except (sqlite3.Error, Diverged, OSError) as problem:
            self._note(problem)
            return True if self._is_damaged else None
        else:
            return bool(behind)
        return True

    def _open(self) -> tuple[sqlite3.Connection, dict[LogKey, Covered]]:
        self._layout.index.mkdir(0o700, exist_ok=True)
        connection = store.connect(self._layout.search_index)
        return connection, read_covered(connection)

    def _note(self, problem: Exception) -> None:
        code = getattr(problem, "sqlite_errorcode", 0) & 0xFF
        if isinstance(problem, OSError) or code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            logger.error("Cannot use the search index: %s. Searches miss what is new until that ends.", problem)
        else:
            logger.warning("Making the search index again, since %s.", str(problem) or "a log has changed")
            self._is_damaged = True
            self._wanted.set()

    @asynccontextmanager
    async def _without_connections(self) -> AsyncIterator[None]:
        for connection in [*[await self._readers.get() for _ in range(_READERS)], self._writer]:
            if connection:
                connection.close()
        self._writer, self.covered = None, {}
        try:
            yield
        finally:
            self._wanted.set()
            for _ in range(_READERS):
                self._readers.put_nowait(None)


def _unavailable() -> Refusal:
    return Refusal("search_unavailable", "The search index is being made again. Try again in a moment.")
