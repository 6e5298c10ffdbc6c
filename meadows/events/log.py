"""Group commit: the one place that orders records.

An entry's records are numbered and folded at once, so that the next command is decided on them.
Whatever has piled up is then written and synced, a thread for each file, and only after that are the
entries released, in the order given. If a file fails, every entry that rests on its unsynced records
is unfolded and released as failed. There is no timer: the next commit starts when the last one ends.
"""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, Protocol, TypeVar

from meadows.events.records import Record
from meadows.events.stream import Stream

logger = logging.getLogger("meadows")

_WRITER_THREADS = 8


class Book(Protocol):
    """A stream with its projections."""

    stream: Stream

    def fold(self, record: Record) -> Any:
        """Returns whatever `unfold` will need."""

    def unfold(self, record: Record, memo: Any) -> None:
        """Take back the last record folded."""


class Entry:
    """One command's place in the order, with or without records."""

    __slots__ = ("book", "failure", "written")

    book: Book | None
    """Set if the entry wrote to this book, or was decided on records of it that were not yet synced."""
    written: list[tuple[Record, bytes, Any]]
    failure: OSError | None


E = TypeVar("E", bound=Entry)


class Log(Generic[E]):
    def __init__(self, release: Callable[[list[E]], None], on_commit: Callable[[float], None]) -> None:
        self._release = release
        self._on_commit = on_commit
        self._loop = asyncio.get_running_loop()
        self._waiting: list[E] = []
        self._touched: set[Stream] = set()
        self._commit: _Commit[E] | None = None
        self._busy = False
        self._jobs: queue.SimpleQueue[tuple[_Commit[E], Stream] | None] = queue.SimpleQueue()
        self._threads = 0
        self.failing: set[Stream] = set()

    @property
    def backlog(self) -> int:
        return len(self._waiting) + (len(self._commit.entries) if self._commit else 0)

    def submit(self, entry: E, book: Book | None = None, records: Sequence[Record] = ()) -> None:
        entry.failure = entry.book = None
        entry.written = written = []
        if book is not None:
            stream = book.stream
            for record in records:
                written.append((record, stream.append(record), book.fold(record)))
            if records:
                self._touched.add(stream)
            if stream.unsynced:
                entry.book = book
        self._waiting.append(entry)
        if not self._busy:
            self._busy = True
            self._loop.call_soon(self._advance)

    async def drained(self) -> None:
        while self._busy:
            await asyncio.sleep(0.001)

    def close(self) -> None:
        for _ in range(self._threads):
            self._jobs.put(None)
        self._threads = 0

    def _advance(self) -> None:
        """End the running commit, if any, and start the next before releasing, so that the two overlap."""
        ready = self._settle(self._commit) if self._commit else []
        entries, self._waiting, self._commit = self._waiting, [], None
        if self._touched:
            self._start(_Commit(entries, self._touched))
            self._touched = set()
        else:
            ready += entries
            self._busy = False
        if ready:
            self._release(ready)

    def _start(self, commit: "_Commit[E]") -> None:
        self._commit = commit
        while self._threads < min(len(commit.lines), _WRITER_THREADS):
            self._threads += 1
            threading.Thread(target=self._write, name="meadows-log", daemon=True).start()
        for stream in commit.lines:
            self._jobs.put((commit, stream))

    def _write(self) -> None:
        while job := self._jobs.get():
            commit, stream = job
            try:
                stream.store(commit.lines[stream])
            except Exception as failure:  # even an odd one must not leave the commit hanging
                commit.failures[stream] = failure if isinstance(failure, OSError) else OSError(repr(failure))
            if not commit.countdown.pop():
                self._loop.call_soon_threadsafe(self._advance)

    def _settle(self, commit: "_Commit[E]") -> list[E]:
        self._on_commit(time.perf_counter() - commit.started)
        for stream, lines in commit.lines.items():
            if stream not in commit.failures:
                stream.mark_synced(len(lines))
                if stream in self.failing:
                    self.failing.remove(stream)
                    logger.warning("%s takes writes again.", stream.path)
        if commit.failures:
            self._roll_back(commit.entries + self._waiting, commit.failures)
        return commit.entries

    def _roll_back(self, entries: list[E], failures: dict[Stream, OSError]) -> None:
        for entry in reversed(entries):
            if entry.book and (failure := failures.get(entry.book.stream)):
                for record, _, memo in reversed(entry.written):
                    entry.book.unfold(record, memo)
                entry.failure, entry.written = failure, []
        for stream, failure in failures.items():
            stream.drop_unsynced()
            self._touched.discard(stream)
            if stream not in self.failing:
                logger.error("Cannot write %s: %s. Writes to it are refused until that ends.", stream.path, failure)
            if stream.synced_bytes:  # one that was never created is never written again
                self.failing.add(stream)


class _Commit(Generic[E]):
    def __init__(self, entries: list[E], streams: set[Stream]) -> None:
        self.entries = entries
        self.lines = {stream: stream.unsynced[:] for stream in streams}
        self.failures: dict[Stream, OSError] = {}
        self.countdown = list(range(len(streams)))  # list.pop is atomic; whoever pops 0 finished last
        self.started = time.perf_counter()
