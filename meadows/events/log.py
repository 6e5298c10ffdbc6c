"""Group commit: the one place that orders records.

An entry's records are numbered when it is submitted. Whatever has piled up is then written and synced, with a
thread for each file, and only after that are the entries released, in the order given. If a file fails, every entry
that rests on its unsynced records is released as failed. There is no timer: the next commit starts when the last
one ends.

If the disk has been quick and there is little else to do, a small commit to one file is made on the event loop, since
the hop to a thread and back would take longer than the sync. For a large commit or a slow disk, the loop waits until
the threads have begun, so that the disk works while the loop does.
"""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from meadows.events.records import Record
from meadows.events.stream import LogChanged, Stream

logger = logging.getLogger("meadows")

_WRITER_THREADS = 8
_QUICK_SECONDS = 0.002
_QUICK_COMMITS = 50
_FEW_ENTRIES = 100
_SMALL_BYTES = 64_000


class Entry(Struct, kw_only=True, eq=False, gc=False):
    """One command's place in the order, with or without records."""

    stream: Stream | None = None
    """Set if the entry wrote to this stream, or was decided on records of it that were not yet synced."""
    written: list[tuple[Record, bytes, int]] = []
    """Each record with its line, and the offset at which that ends."""
    failure: OSError | None = None


E = TypeVar("E", bound=Entry)


class Log(Generic[E]):
    """`release` is called each time that a commit ends or begins, with the entries that are done, if any.

    It is also told whether the entries that were waiting have gone into a commit, which they have unless held.
    """

    def __init__(self, release: Callable[[list[E], bool], None], on_commit: Callable[[float], None]) -> None:
        self._release = release
        self._on_commit = on_commit
        self._loop = asyncio.get_running_loop()
        self._waiting: list[E] = []
        self._touched: set[Stream] = set()
        self._commit: _Commit[E] | None = None
        self._busy = False
        self._is_held = self._is_stalled = False
        self._jobs: queue.SimpleQueue[tuple[_Commit[E], Stream, bool] | None] = queue.SimpleQueue()
        self._begun: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._threads = 0
        self._quick_commits = 0
        self.failing: set[Stream] = set()
        self.on_failure: Callable[[OSError, list[E]], None] = lambda failure, entries: None
        """Told before anything else can be decided on logs that have been cut back, and before the release."""

    @property
    def backlog(self) -> int:
        return len(self._waiting) + len(self.being_written)

    @property
    def being_written(self) -> Sequence[E]:
        return self._commit.entries if self._commit else ()

    @property
    def waiting(self) -> Sequence[E]:
        return self._waiting

    def submit(
        self, entry: E, stream: Stream | None = None, records: Sequence[Record] = (), lines: Sequence[bytes] = ()
    ) -> None:
        """Raises LogChanged, and takes nothing, if the stream's file is no longer the log."""
        if stream is not None:
            if records and stream not in self._touched:
                if not stream.unsynced:  # Otherwise the commit that is under way ends with the same check.
                    stream.check()
                self._touched.add(stream)
            for record in records:
                line = stream.append(record, lines[len(entry.written)]) if lines else stream.append(record)
                entry.written.append((record, line, stream.last_bytes))
            if stream.unsynced:
                entry.stream = stream
        self._waiting.append(entry)
        if not self._busy:
            self._busy = True
            self._loop.call_soon(self._advance)

    def hold(self) -> None:
        """No further commit begins until `let_go`. Meanwhile, waiting entries can be taken back."""
        self._is_held = True

    def let_go(self) -> None:
        self._is_held = False
        if self._is_stalled:
            self._is_stalled = False
            self._advance()

    def take_back(self, entries: Sequence[E]) -> None:
        """No entry after these may have records."""
        for entry in reversed(entries):
            for record, _, _ in reversed(entry.written):
                assert entry.stream
                entry.stream.take_back(record)
            entry.stream, entry.written = None, []
        gone = set(map(id, entries))
        self._waiting = [each for each in self._waiting if id(each) not in gone]
        self._touched = {each.stream for each in self._waiting if each.stream and each.written}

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
        if self._is_held:
            self._commit, self._is_stalled = None, True
            self._release(ready, False)
            return
        entries, self._waiting, self._commit = self._waiting, [], None
        if self._touched:
            self._start(_Commit(entries, self._touched), is_light=len(ready) + len(entries) < _FEW_ENTRIES)
            self._touched = set()
        else:
            ready += entries
            self._busy = False
        self._release(ready, True)

    def _start(self, commit: "_Commit[E]", *, is_light: bool) -> None:
        self._commit = commit
        is_brief = self._quick_commits >= _QUICK_COMMITS and all(map(_is_small, commit.writes))
        if is_brief and is_light and len(commit.writes) == 1:
            (stream,) = commit.writes
            if stream.disk.may_block_loop:
                self._store(commit, stream)
                self._loop.call_soon(self._advance)
                return
        at_once = min(len(commit.writes), _WRITER_THREADS)
        while self._threads < at_once:
            self._threads += 1
            threading.Thread(target=self._write, name="meadows-log", daemon=True).start()
        for number, stream in enumerate(commit.writes, 1):
            self._jobs.put((commit, stream, number == at_once and not is_brief))
        if not is_brief:  # A busy loop takes the interpreter's lock back too quickly for a thread to get it.
            self._begun.get()

    def _write(self) -> None:
        while job := self._jobs.get():
            commit, stream, is_awaited = job
            if is_awaited:
                self._begun.put(None)
            self._store(commit, stream)
            if not commit.countdown.pop():
                self._loop.call_soon_threadsafe(self._advance)

    def _store(self, commit: "_Commit[E]", stream: Stream) -> None:
        started = time.perf_counter()
        try:
            stream.store(commit.writes[stream])
        except Exception as failure:  # Even an unexpected one must not leave the commit hanging.
            commit.failures[stream] = failure if isinstance(failure, OSError) else OSError(repr(failure))
        # One slow commit costs the trust of ten quick ones, and a stall all of it.
        lost = 10 * int((time.perf_counter() - started) / _QUICK_SECONDS)
        self._quick_commits = max(0, min(self._quick_commits + 1, 2 * _QUICK_COMMITS) - lost)

    def _settle(self, commit: "_Commit[E]") -> list[E]:
        self._on_commit(time.perf_counter() - commit.started)
        for stream, write in commit.writes.items():
            if stream in commit.failures:
                continue
            try:
                stream.finish_write(write)
            except OSError as failure:
                commit.failures[stream] = failure.with_traceback(None)
            else:
                if stream in self.failing:
                    self.failing.remove(stream)
                    logger.warning("%s takes writes again.", stream.path)
        if commit.failures:
            self._fail(commit.entries + self._waiting, commit.failures)
        return commit.entries

    def _fail(self, entries: list[E], failures: dict[Stream, OSError]) -> None:
        for entry in entries:
            if entry.stream and (failure := failures.get(entry.stream)):
                entry.failure, entry.written = failure, []
        for stream, failure in failures.items():
            stream.drop_unsynced()
            self._touched.discard(stream)
            if isinstance(failure, LogChanged):  # Whoever takes the file up again says what happened.
                continue
            if stream not in self.failing:
                logger.error("Cannot write %s: %s. Writes to it are refused.", stream.path, failure)
            if stream.synced_bytes:  # A stream whose file was never created is not written to again.
                self.failing.add(stream)
        self.on_failure(next(iter(failures.values())), [each for each in entries if each.failure])


class _Commit(Generic[E]):
    def __init__(self, entries: list[E], streams: set[Stream]) -> None:
        self.entries = entries
        self.writes = {stream: stream.begin_write() for stream in streams}
        self.failures: dict[Stream, OSError] = {}
        # Each writer pops one number. That is atomic, so whoever pops 0 knows that it finished last.
        self.countdown = list(range(len(streams)))
        self.started = time.perf_counter()


def _is_small(stream: Stream) -> bool:
    return stream.last_bytes - stream.synced_bytes < _SMALL_BYTES
