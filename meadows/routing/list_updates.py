"""Lists that are sent whole when they change (members, groups, bots), coalesced.

The pause before the next round grows with the size of the last, so a crowd arriving at once costs a
few rounds, not one for each arrival.
"""

import asyncio
from collections.abc import Callable, Collection, Hashable, Iterable

from meadows.routing.connection import Connection, Outboxes

_SHORTEST_PAUSE_SECONDS = 0.05
_BYTES_PER_SECOND = 5_000_000

Update = Callable[[], Iterable[tuple[Collection[Connection], bytes]]]
"""Makes the frames when they are due, each with who gets it."""


class ListUpdates:
    def __init__(self, outboxes: Outboxes) -> None:
        self._outboxes = outboxes
        self._due: dict[Hashable, Update] = {}
        self._timer: asyncio.TimerHandle | None = None

    def post(self, topic: Hashable, update: Update) -> None:
        self._due[topic] = update
        if self._timer is None:
            self._wait(_SHORTEST_PAUSE_SECONDS)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _wait(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._publish)

    def _publish(self) -> None:
        due, self._due, self._timer, sent_bytes = self._due, {}, None, 0
        for update in due.values():
            for connections, frame in update():
                self._outboxes.broadcast(connections, frame)
                sent_bytes += len(frame) * len(connections)
        if due:
            self._wait(max(_SHORTEST_PAUSE_SECONDS, sent_bytes / _BYTES_PER_SECOND))
