"""Lists that are sent whole when they change (members, groups, bots), coalesced.

The pause before the next round grows with the size of the last, so a crowd arriving at once costs a few rounds, not
one for each arrival. Each kind of list has its own pace, so that none waits for a backlog of another.
"""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from meadows.routing.connection import Connection, Outboxes

_SHORTEST_PAUSE_SECONDS = 0.05
_BYTES_PER_SECOND = 5_000_000
_UPDATES_PER_ROUND = 250

Update = Callable[[], Iterable[tuple[Collection[Connection], bytes]]]
"""Makes the frames when they are due, each with who gets it."""


class ListUpdates:
    def __init__(self, outboxes: Outboxes) -> None:
        self._outboxes = outboxes
        self._due: defaultdict[str, OrderedDict[Hashable, Update]] = defaultdict(OrderedDict)
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def post(self, kind: str, topic: Hashable, update: Update) -> None:
        self._due[kind][topic] = update
        if kind not in self._timers:
            self._wait(kind, _SHORTEST_PAUSE_SECONDS)

    def close(self) -> None:
        for timer in self._timers.values():
            timer.cancel()

    def _wait(self, kind: str, seconds: float) -> None:
        self._timers[kind] = asyncio.get_running_loop().call_later(seconds, self._publish, kind)

    def _publish(self, kind: str) -> None:
        del self._timers[kind]
        due, sent_bytes = self._due[kind], 0
        updates = [due.popitem(last=False)[1] for _ in range(min(len(due), _UPDATES_PER_ROUND))]
        for update in updates:
            for connections, frame in update():
                self._outboxes.broadcast(connections, frame)
                sent_bytes += len(frame) * len(connections)
        if updates:
            self._wait(kind, max(_SHORTEST_PAUSE_SECONDS, sent_bytes / _BYTES_PER_SECOND))
