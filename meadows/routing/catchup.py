"""Replays the log to one subscription, at its reader's pace, until live routing can take over.

A subscription is either behind in a group or live in it. The change happens between two records, with
no await in between, which is why there is neither gap nor repeat.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from weakref import WeakKeyDictionary

from meadows.events.stale import Stale
from meadows.protocol import EventName, Refusal
from meadows.routing.connection import Connection
from meadows.routing.delivery import deliver, find_hits
from meadows.routing.overruns import report_overrun
from meadows.routing.room import Room
from meadows.routing.rooms import Rooms
from meadows.routing.subscriptions import Matcher, Subscription

logger = logging.getLogger("meadows")

_BACKLOG_BYTES = 512 * 1024
_FEWEST_RECORDS = 256
_SLICE_SECONDS = 0.002


class CatchUps:
    def __init__(self, rooms: Rooms, on_stale: Callable[[Stale], None]) -> None:
        self._rooms = rooms
        self._on_stale = on_stale
        # However many catch up, live traffic waits for two slices at most. Connections take turns.
        self._slices = asyncio.Semaphore(2)
        self._turns: WeakKeyDictionary[Connection, asyncio.Lock] = WeakKeyDictionary()

    def start(self, subscription: Subscription, *, announce: bool) -> None:
        subscription.awaits_caught_up |= announce
        if subscription.catch_up is None and not subscription.is_suspended:
            subscription.catch_up = asyncio.create_task(self._run(subscription))

    async def _run(self, subscription: Subscription) -> None:
        matcher = Matcher()
        matcher.add(subscription)
        behind, connection = subscription.behind, subscription.connection
        passed: dict[str, int] = {}
        try:
            while behind:
                group_id = next(iter(behind))
                room = self._rooms.get(group_id) if connection.reader.knows_of(group_id) else None
                if room is None or behind[group_id] >= room.group.last_seq:
                    seq = behind.pop(group_id)
                    if room:
                        passed[group_id] = seq
                else:
                    await self._replay_some(subscription, room, matcher)
        except Stale as stale:
            self._on_stale(stale)
            return connection.end()  # It resumes from its positions once the log has been read again.
        except OSError as failure:
            logger.error("A catch-up could not read the log: %s", failure)
            connection.report(Refusal("storage_failed", "The server could not read its log. Tell its operator."))
            return connection.end()
        subscription.catch_up = None
        if subscription.awaits_caught_up:
            subscription.awaits_caught_up = False
            passed = {group_id: seq for group_id, seq in passed.items() if connection.reader.knows_of(group_id)}
            payload = {"positions": passed, "timestamp": connection.reader.timestamp(passed)}
            connection.emit(EventName.SUBSCRIPTION_CAUGHT_UP, {"name": subscription.name, **payload})
        return None

    async def _replay_some(self, subscription: Subscription, room: Room, matcher: Matcher) -> None:
        connection, window = subscription.connection, subscription.window
        while window and window.room <= 0:
            window.opened.clear()
            await window.opened.wait()
        while seconds := subscription.allowance.seconds_until_fair():
            await asyncio.sleep(seconds)
        async with self._turns.setdefault(connection, asyncio.Lock()):
            await _reader_ready(connection)
            async with self._slices:
                if room.is_closed or not connection.reader.knows_of(room.id):
                    return
                # Records that a window has no room for would be read in vain.
                most = max(2 * window.room, _FEWEST_RECORDS) if window else None
                records, through = await connection.reader.replay(room.id, subscription.behind[room.id], most)
                deadline = time.perf_counter() + _SLICE_SECONDS
                for served in records:
                    hits = find_hits(room, served, matcher.match)
                    if matcher.out_of_time:
                        if matcher.out_of_time.pop(subscription):  # The record is tried again, after a rest.
                            through = served.record.seq - 1
                            break
                        report_overrun("subscription", [subscription], served)
                    if hits:
                        deliver(room, served, hits, matcher.match)
                        matcher.out_of_time.clear()
                        if connection.outbox_bytes > _BACKLOG_BYTES or (window and window.room <= 0):
                            through = served.record.seq
                            break
                    if time.perf_counter() > deadline:
                        subscription.behind[room.id] = served.record.seq  # A suspension may end the task here.
                        await asyncio.sleep(0)
                        if connection.wire.backlog_bytes() > _BACKLOG_BYTES:
                            through = served.record.seq
                            break
                        deadline = time.perf_counter() + _SLICE_SECONDS
                subscription.behind[room.id] = through
                connection.outboxes.flush()


async def _reader_ready(connection: Connection) -> None:
    pause = 0.001
    while connection.slots or connection.wire.backlog_bytes() > _BACKLOG_BYTES:
        await asyncio.sleep(pause)
        pause = min(pause * 2, 0.1)
