"""Keeping the projections true to the files: reading logs, saving the index, archiving, and mending.

When a log or the index turns out to have changed, the hub holds back new events, lets the pending ones finish, and
reads again just as it does at the start. The held events are then decided as if nothing had happened.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Iterable
from pathlib import Path
from typing import Any, TypeVar

from meadows.events.loading import Damaged
from meadows.events.log import Log
from meadows.events.stale import Stale
from meadows.events.stream import LogChanged
from meadows.index import Index, IndexDamaged
from meadows.projections.group import Group
from meadows.projections.opening import Opener, Unconfirmed, archive
from meadows.projections.registers import Register
from meadows.projections.state import State, file_version
from meadows.reader import Readers
from meadows.routing.connection import Connection
from meadows.routing.router import Router
from meadows.server.progress import reporting

logger = logging.getLogger("meadows")

T = TypeVar("T")

_CONFIRMING_SECONDS = 0.3
"""The start waits this long for the index to be checked in full. For a large one the check goes on beside the hub."""
_PATROL_SECONDS = 1.0
_PATROL_LOGS = 200
_POSITIONS_BYTES = 65_536


class Upkeep:
    def __init__(
        self, state: State, log: Log[Any], router: Router, readers: Readers, resume: Callable[[], None]
    ) -> None:
        self.is_mending = False
        self.on_log_changed: Callable[[LogChanged], None] = lambda change: None
        self.has_lost_track = False
        """A committed record could not be folded or routed, so the projections are of no use until mended."""
        self._state = state
        self._log = log
        self._router = router
        self._readers = readers
        self._resume = resume
        self._changed: set[Path] = set()
        self._needs_new_index = False
        self._changes: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._mended = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._stop = threading.Event()
        self._confirming: asyncio.Task[None] | None = None
        self._restated_bytes: dict[Register[Any, Any], int] = {state.positions: 0, state.read_positions: 0}

    async def start(self) -> None:
        """Raises Damaged for a private stream, since serving without it could undo a revocation."""
        state = self._state
        with reporting("Reading", state.layout.group_logs() + state.layout.private_logs()) as progress:
            opener, is_from_before = Opener(state, progress), bool(state.index.heads)
            try:
                await opener.open_all()
            except IndexDamaged as damage:
                self._note(damage)
        for register in state.registers:
            if outage := state.outages.get(register.stream.path):
                raise Damaged(outage.reason)
        self.is_mending = True
        if is_from_before and not self._needs_new_index:
            self._confirming = self._spawn(self._confirm(state.index, opener.unconfirmed))
            await asyncio.wait([self._confirming], timeout=_CONFIRMING_SECONDS)
        await self._mend()
        self._spawn(self._patrol())

    async def confirmed(self) -> None:
        """Until the index has been checked in full."""
        if self._confirming:
            await self._confirming

    async def mended(self) -> None:
        while self.is_mending:
            await self._mended.wait()

    async def close(self) -> None:
        self._stop.set()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._state.index.close(save=not (self.is_mending or self._log.backlog))

    def after_release(self) -> Register[Any, Any] | None:
        """Returns a register that has grown enough to be written anew."""
        index = self._state.index
        if index.damage:
            self.mend(index.damage)
        if self.is_mending:
            return None
        if not index.saving and index.is_tail_full:
            index.begin_save()
        for register, restated in self._restated_bytes.items():
            if (size := register.stream.synced_bytes) < restated:
                self._restated_bytes[register] = size
            elif size > _POSITIONS_BYTES and size > 2 * restated and register.stream.path not in self._state.outages:
                self._restated_bytes[register] = size  # It falls to the size of the new file when that is written.
                return register
        return None

    def archive(self, group: Group, *, first_try: bool = True) -> None:
        if self._stop.is_set() or self._state.groups.get(group.id) is not group:
            return
        try:
            archive(self._state, group)
        except OSError as failure:
            if first_try:
                logger.error("Cannot archive %s: %s. Its name is taken until that works.", group.id, failure)
            asyncio.get_running_loop().call_later(1, lambda: self.archive(group, first_try=False))

    def mend(self, stale: Stale) -> None:
        self._note(stale)
        self._begin_mending()

    async def change_files(self, change: Callable[[], T]) -> T:
        """Runs in a thread while no event is under way. Whichever logs it has changed are then read again."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._changes.append((change, done))
        self._begin_mending()
        await self._mended.wait()
        return await done

    def lose_track(self, stale: Stale, connections: Iterable[Connection]) -> None:
        """Clients cannot tell what they have missed, but after a lost connection they resume by position."""
        self.has_lost_track = True
        self.mend(stale)
        self._needs_new_index = True
        for connection in connections:
            connection.end()

    def _note(self, stale: Stale) -> None:
        if not isinstance(stale, LogChanged):
            if not self._needs_new_index:
                logger.warning("Reading all logs again, since %s.", stale)
            self._needs_new_index = True
        elif stale.stream.path not in self._changed:
            logger.warning("Reading a log again, since %s.", stale)
            self._changed.add(stale.stream.path)
            self.on_log_changed(stale)

    def _begin_mending(self) -> None:
        if not self.is_mending and not self._stop.is_set():
            self.is_mending = True
            self._mended.clear()
            self._spawn(self._mend())

    async def _mend(self) -> None:
        state = self._state
        await self._log.drained()
        for subscription in self._router.subscribers:
            if subscription.catch_up:  # It would go on reading by what is about to be replaced.
                subscription.connection.end()
        while self._changes or self._changed or self._needs_new_index:
            if self._changes:
                await self._change(*self._changes.pop(0))
                continue
            try:
                await self._read_again()
            except Stale as stale:
                self._note(stale)
        streams = {*state.by_stream, *(register.stream for register in state.registers)}
        self._log.failing &= streams
        self._readers.forget()
        self._router.take_up_groups()
        for group in [group for group in state.groups.values() if group.deleted]:
            self.archive(group)
        self.is_mending = self.has_lost_track = False
        self._mended.set()
        self._resume()

    async def _change(self, change: Callable[[], T], done: "asyncio.Future[T]") -> None:
        versions = {stream.path: file_version(stream.path) for stream in self._state.by_stream}
        self._state.disk.close()  # An open file would keep what is being erased, and Windows would not replace it.
        try:
            done.set_result(await asyncio.to_thread(change))
        except Exception as failure:
            done.set_exception(failure)
        self._changed |= {path for path, version in versions.items() if file_version(path) != version}

    async def _read_again(self) -> None:
        state = self._state
        if self._needs_new_index:
            self._needs_new_index, self._changed = False, set()
            await state.index.close(save=False)
            state.replace_index(Index(state.layout.index, afresh=True))
            with reporting("Reading", state.layout.group_logs()) as progress:
                await Opener(state, progress).open_all()
        else:
            path = self._changed.pop()
            with reporting("Reading", [path]) as progress:
                await Opener(state, progress).open(path)
            if path not in state.outages and path.exists():
                logger.info("%s has been taken up as it is now.", path.name)

    async def _confirm(self, index: Index, logs: list[Unconfirmed]) -> None:
        def look() -> list[Stale]:
            found: list[Stale] = []
            for check in (index.database.verify, *(each.confirm for each in logs)):
                try:
                    check(self._stop)
                except Stale as stale:
                    found.append(stale)
                except OSError as failure:
                    logger.error("The index could not be checked: %s", failure)
            return found

        for stale in await asyncio.to_thread(look):
            if index is self._state.index and (isinstance(stale, IndexDamaged) or self._is_served(stale)):
                self.mend(stale)

    async def _patrol(self) -> None:
        """Notices a change to a log that nobody is using, and a file that was out of service and has been put right."""
        state = self._state
        while True:
            streams = [*state.by_stream, *(register.stream for register in state.registers)]
            for at in range(0, len(streams), _PATROL_LOGS):
                await asyncio.sleep(_PATROL_SECONDS)
                if self.is_mending:
                    continue
                for stream in streams[at : at + _PATROL_LOGS]:
                    try:
                        stream.check()
                    except LogChanged as change:
                        if self._is_served(change):
                            self.mend(change)
                    except OSError:  # Whoever uses the log next is told of this.
                        continue
                if put_right := {path for path, out in state.outages.items() if file_version(path) != out.file_version}:
                    self._changed |= put_right
                    self._begin_mending()

    def _is_served(self, stale: Stale) -> bool:
        if not isinstance(stale, LogChanged) or stale.stream.path in self._state.outages:
            return False
        return stale.stream in self._state.by_stream or self._state.register_of(stale.stream) is not None

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
