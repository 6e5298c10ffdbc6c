"""Saying that this hub is alive, and finding the hubs that no longer say so."""

import time
from collections.abc import Callable

from meadows.server.cluster.database import SILENCE_SECONDS, Database

BEAT_SECONDS = 0.5


class Heartbeat:
    """It lasts as long as its connection. A hub beats while it waits, too, or it would be taken for gone."""

    def __init__(
        self, database: Database, hub: str, applied: Callable[[], int], on_head: Callable[[int], None]
    ) -> None:
        self.gone: list[str] = []
        self._database = database
        self._hub = hub
        self._applied = applied
        self._on_head = on_head
        self._last = self._steady_since = -SILENCE_SECONDS

    @property
    def seconds_left(self) -> float:
        return self._last + BEAT_SECONDS - time.monotonic()

    async def beat(self) -> None:
        head, silent = await self._database.report(self._hub, self._applied())
        now = time.monotonic()
        if now - self._last > SILENCE_SECONDS / 2:  # Whatever held this hub up may have held up the others.
            self._steady_since = now
        self._last = now
        self.gone = silent if now - self._steady_since > SILENCE_SECONDS else []
        self._on_head(head)

    async def take_gone(self) -> list[str]:
        """With the turn in hand it looks again, since a hub may have spoken while this one waited."""
        if self.gone:
            await self.beat()
        gone, self.gone = self.gone, []
        return gone
