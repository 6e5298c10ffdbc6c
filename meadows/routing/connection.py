"""One client, as routing sees it. All of its frames pass through one outbox, so their order holds."""

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol

from meadows.protocol import EventName, JWTClaims, Refusal, limits
from meadows.routing import frames

if TYPE_CHECKING:
    from meadows.routing.subscriptions import Subscription


class Wire(Protocol):
    def write(self, outgoing: list[bytes]) -> None:
        """Never waits. A wire that falls too far behind ends itself."""

    def backlog_bytes(self) -> int: ...

    def end(self, *, for_good: bool = False) -> None:
        """Close after what was written. Clients come back by themselves, unless it is for good."""


class Postbox:
    """Makes one write for each connection, however many frames a batch gave it."""

    def __init__(self) -> None:
        self.sent_bytes = 0
        """All frames addressed to single connections so far. A difference tells what an event caused."""
        self._due: set[Connection] = set()
        self._audiences: dict[int, Iterable[Connection]] = {}
        self._loop = asyncio.get_running_loop()
        self._scheduled = False

    def note(self, connection: "Connection") -> None:
        self._due.add(connection)
        if not self._scheduled:
            self._schedule()

    def broadcast(self, audience: Iterable["Connection"], frame: bytes) -> None:
        """`audience` is looked at again when flushing, so whoever leaves it meanwhile must be noted."""
        for connection in audience:
            connection.outbox.append(frame)
        self._audiences[id(audience)] = audience
        if not self._scheduled:
            self._schedule()

    def flush(self) -> None:
        groups = (self._due, *self._audiences.values())
        self._due, self._audiences = set(), {}
        for group in groups:
            for connection in tuple(group):
                if outgoing := connection.outbox:
                    connection.outbox, connection.outbox_bytes = [], 0
                    connection.wire.write(outgoing)

    def _schedule(self) -> None:
        self._scheduled = True
        self._loop.call_soon(self._flush_as_scheduled)

    def _flush_as_scheduled(self) -> None:
        self._scheduled = False
        self.flush()


class Connection:
    claims: JWTClaims
    """Set on authenticating, before routing hears of the connection."""

    def __init__(self, wire: Wire, postbox: Postbox) -> None:
        self.wire = wire
        self.postbox = postbox
        self.outbox: list[bytes] = []
        self.outbox_bytes = 0
        """Leaves out broadcasts, which share their memory."""
        self.closed = False
        self.subscriptions: dict[str, Subscription] = {}
        self.answers_owed = 0
        """RPC requests handed to this connection; each buys one response free of the rate limit."""
        self.hops = 0
        """How many bots in a row answered each other, up to the last message handed to this one."""
        self.hops_until = 0.0

    def send(self, frame: bytes) -> None:
        self.outbox.append(frame)
        self.outbox_bytes += len(frame)
        self.postbox.sent_bytes += len(frame)
        self.postbox.note(self)
        if self.outbox_bytes > limits.BACKLOG_BYTES:  # one label can match thousands of subscriptions
            outgoing, self.outbox, self.outbox_bytes = self.outbox, [], 0
            self.wire.write(outgoing)

    def emit(self, name: str, payload: Any) -> None:
        self.send(frames.event(name, payload))

    def report(self, refusal: Refusal) -> None:
        self.emit(EventName.ERROR, refusal.payload())
