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
from meadows.routing.delivery import Match, deliver, find_hits
from meadows.routing.room import Room
from meadows.routing.rooms import Rooms
from meadows.routing.subscriptions import Matcher, Subscription

logger = logging.getLogger("meadows")

_BACKLOG_BYTES = 512 * 1024
_FEWEST_RECORDS = 256
_SLICE_SECONDS = 0.002


class CatchUps:
    def __init__(
        self, rooms: Rooms, withdraw: Callable[[Subscription], None], on_stale: Callable[[Stale], None]
    ) -> None:
        self._rooms = rooms
        self._withdraw = withdraw
        self._on_stale = on_stale
        # However many catch up, live traffic waits for two slices at most. Connections take turns.
        self._slices = asyncio.Semaphore(2)
        self._turns: WeakKeyDictionary[Connection, asyncio.Lock] = WeakKeyDictionary()

    def start(self, subscription: Subscription, *, announce: bool) -> None:
        if subscription.catch_up is None:
            subscription.catch_up = asyncio.create_task(self._run(subscription, announce))

    async def _run(self, subscription: Subscription, announce: bool) -> None:
        matcher = Matcher(self._withdraw)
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
                    await self._replay_some(subscription, room, matcher.match)
        except Stale as stale:
            self._on_stale(stale)
            return connection.end()  # It resumes from its positions once the log has been read again.
        except OSError as failure:
            logger.error("A catch-up could not read the log: %s", failure)
            connection.report(Refusal("storage_failed", "The server could not read its log. Tell its operator."))
            return connection.end()
        subscription.catch_up = None
        if announce:
            passed = {group_id: seq for group_id, seq in passed.items() if connection.reader.knows_of(group_id)}
            payload = {"positions": passed, "timestamp": connection.reader.timestamp(passed)}
            connection.emit(EventName.SUBSCRIPTION_CAUGHT_UP, {"name": subscription.name, **payload})
        return None

    async def _replay_some(self, subscription: Subscription, room: Room, match: Match) -> None:
        connection, window = subscription.connection, subscription.window
        while window and window.room <= 0:
            window.opened.clear()
            await window.opened.wait()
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
                    if hits := find_hits(room, served, match):
                        deliver(room, served, hits, match)
                        if connection.outbox_bytes > _BACKLOG_BYTES or (window and window.room <= 0):
                            through = served.record.seq
                            break
                    if time.perf_counter() > deadline:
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
