"""A connection as the hub sees it: who it is, how much it has in flight, and how it is answered."""

import asyncio
from collections.abc import Callable
from typing import Any

from meadows.handlers import Context
from meadows.protocol import EventName, Refusal
from meadows.routing import frames
from meadows.routing.connection import Connection, Outboxes, Wire
from meadows.server.shares import Share

FULL_LOAD = 256
"""A session with this much in flight is not read from. That is what slows a flooder, and only it."""
_UNTRIED_LOAD = FULL_LOAD // 32
_SLOW_LOAD = FULL_LOAD // 4
"""With fewer in flight, someone who only writes to a large room would fall behind."""
_EXCUSED_SHARES = 3
"""Once in a while, the writing threads take this much out of a sender's time."""


class Session(Connection):
    share: Share
    """It is set on authenticating."""
    owed_replies: set[str] | None = None
    """For a bot, the messages whose senders have been told that its reply is held back."""

    def __init__(self, wire: Wire, outboxes: Outboxes) -> None:
        super().__init__(wire, outboxes)
        self.context: Context | None = None
        self.load = 0
        self.least_load = _UNTRIED_LOAD
        """What each of its events counts for at least. It falls once they prove quick to route, and rises if not."""
        self._was_slow = False
        self.deferred = 0
        """How many of its events wait at the turnstile."""
        self.caused_bytes = 0
        """Sent to readers on its account, and not yet weighed against congestion."""
        self.is_slowed = False
        """Whether to ask the hub for a pause before reading on."""
        self.relieved: asyncio.Future[None] | None = None
        self.deadline: asyncio.TimerHandle | None = None
        self.typed_at = 0.0

    async def wait_for_room(self, below: int = FULL_LOAD) -> None:
        while self.load >= below:
            self.relieved = self.relieved or asyncio.get_running_loop().create_future()
            await asyncio.shield(self.relieved)

    def note_done(self, load: int, events: int, shares: float) -> None:
        """For some of its events that together took `shares` times as long as is fair in one commit."""
        self.load -= load
        # Only too long a time raises it, since a short one says little.
        is_slow, self._was_slow = shares > (1 if self._was_slow else _EXCUSED_SHARES), shares > 1
        if is_slow or self.least_load > 1:
            self.least_load = min(int(FULL_LOAD * shares / events), _SLOW_LOAD if is_slow else self.least_load)
        if self.relieved:
            self.wake()

    def wake(self) -> None:
        if self.relieved:
            self.relieved.set_result(None)
            self.relieved = None

    def succeed(self, ack_id: bytes, result: dict[str, Any]) -> None:
        self.send(frames.ack(ack_id, result))

    def refuse(self, ack_id: bytes, refusal: Refusal, *, signing_in: bool = False) -> None:
        if refusal.code == "rate_limited":
            self.emit(EventName.RATE_LIMITED, refusal.details)
        if signing_in:
            self.emit(EventName.AUTH_ERROR, refusal.payload())
        if ack_id:
            self.send(frames.ack(ack_id, {"ok": False, **refusal.payload()}))
        elif not signing_in:
            self.report(refusal)

    def turn_out(self, refusal: Refusal, *, for_good: bool = True) -> None:
        self.emit(EventName.AUTH_ERROR, refusal.payload())
        self.end(for_good=for_good)


class NoWire:
    """For a session with no client at its end."""

    def write(self, outgoing: list[bytes]) -> None:
        pass

    def backlog_bytes(self) -> int:
        return 0

    def probe(self, on_answer: Callable[[], None]) -> None:
        pass

    def end(self, *, for_good: bool = False) -> None:
        pass
