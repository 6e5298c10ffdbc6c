"""Lists that are sent whole when they change (members, groups, bots), coalesced.

The pause before the next round grows with the size of the last, so a crowd arriving at once costs a
few rounds, not one for each arrival.
"""

import asyncio
from collections.abc import Callable, Collection, Hashable

from meadows.routing.connection import Connection, Outboxes

_SHORTEST_PAUSE_SECONDS = 0.05
_BYTES_PER_SECOND = 5_000_000


class ListUpdates:
    def __init__(self, outboxes: Outboxes) -> None:
        self._outboxes = outboxes
        self._due: dict[Hashable, tuple[Collection[Connection], Callable[[], bytes | None]]] = {}
        self._timer: asyncio.TimerHandle | None = None

    def post(self, topic: Hashable, audience: Collection[Connection], write: Callable[[], bytes | None]) -> None:
        self._due[topic] = (audience, write)
        if self._timer is None:
            self._wait(_SHORTEST_PAUSE_SECONDS)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _wait(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._publish)

    def _publish(self) -> None:
        due, self._due, self._timer, sent_bytes = self._due, {}, None, 0
        for audience, write in due.values():
            if audience and (frame := write()):
                self._outboxes.broadcast(audience, frame)
                sent_bytes += len(frame) * len(audience)
        if due:
            self._wait(max(_SHORTEST_PAUSE_SECONDS, sent_bytes / _BYTES_PER_SECOND))
