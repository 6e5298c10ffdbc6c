"""Replays the log to one subscription, at its reader's pace, until live routing can take over.

A subscription is either behind in a group or live in it. The change happens between two records, with
no await in between, which is why there is neither gap nor repeat.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from weakref import WeakKeyDictionary

from meadows.events.records import decode
from meadows.protocol import EventName, Refusal
from meadows.routing.connection import Connection
from meadows.routing.delivery import Match, deliver, find_hits
from meadows.routing.rooms import Room, Rooms
from meadows.routing.subscriptions import Matcher, Subscription

logger = logging.getLogger("meadows")

_BLOCK_BYTES = 128 * 1024
_BACKLOG_BYTES = 512 * 1024
_SLICE_SECONDS = 0.002


class CatchUps:
    def __init__(self, rooms: Rooms, withdraw: Callable[[Subscription], None]) -> None:
        self._rooms = rooms
        self._withdraw = withdraw
        # However many catch up, live traffic waits for two slices at most; connections take turns.
        self._slots = asyncio.Semaphore(2)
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
                room = self._rooms.get(group_id)
                if room is None or behind[group_id] >= room.last_seq:
                    seq = behind.pop(group_id)
                    if room:
                        passed[group_id] = seq
                else:
                    await self._replay_block(subscription, room, matcher.match)
        except (OSError, ValueError) as failure:
            logger.error("A catch-up could not read the log: %s", failure)
            connection.report(Refusal("storage_failed", "The server could not read its log. Tell its operator."))
            connection.postbox.flush()
            connection.wire.end()
            return
        subscription.catch_up = None
        if announce:
            connection.emit(EventName.SUBSCRIPTION_CAUGHT_UP, {"name": subscription.name, "positions": passed})

    async def _replay_block(self, subscription: Subscription, room: Room, match: Match) -> None:
        connection, window, stream = subscription.connection, subscription.window, room.group.stream
        while window and window.room <= 0:
            window.opened.clear()
            await window.opened.wait()
        async with self._turns.setdefault(connection, asyncio.Lock()):
            await _reader_ready(connection)
            async with self._slots:
                seq = max(subscription.behind[room.id], stream.first_seq - 1)
                try:
                    lines = [] if room.deleted else await stream.block_after(seq, room.last_seq, _BLOCK_BYTES)
                except FileNotFoundError:
                    if not room.deleted:
                        raise
                if room.deleted:
                    return
                deadline = time.perf_counter() + _SLICE_SECONDS
                for line in lines:
                    record = decode(line)
                    seq = record.seq
                    if hits := find_hits(room, record, match):
                        deliver(room, record, line, hits, match)
                        if connection.outbox_bytes > _BACKLOG_BYTES or (window and window.room <= 0):
                            break
                    if time.perf_counter() > deadline:
                        break
                subscription.behind[room.id] = seq
                connection.postbox.flush()


async def _reader_ready(connection: Connection) -> None:
    pause = 0.001
    while connection.wire.backlog_bytes() > _BACKLOG_BYTES:
        await asyncio.sleep(pause)
        pause = min(pause * 2, 0.1)
