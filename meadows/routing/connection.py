"""One client, as routing sees it. All of its frames pass through one outbox, so their order holds."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from meadows.protocol import EventName, JWTClaims, Refusal, limits
from meadows.reader import Reader
from meadows.routing import frames

_UNHURRIED_SECONDS = 0.05


class Wire(Protocol):
    def write(self, outgoing: list[bytes]) -> None:
        """Never waits. A wire that falls too far behind ends itself."""

    def backlog_bytes(self) -> int: ...

    def probe(self, on_answer: Callable[[], None]) -> None:
        """Ask for a sign of life now. Only the latest `on_answer` is called."""

    def end(self, *, for_good: bool = False) -> None:
        """Close after what was written. Clients come back by themselves, unless it is for good."""


class Outboxes:
    """Makes one write for each connection, however many frames a batch gave it."""

    def __init__(self) -> None:
        self.sent_bytes = 0
        """All frames addressed to single connections so far. A difference tells what an event caused."""
        self._due: set[Connection] = set()
        self._audiences: dict[int, Iterable[Connection]] = {}
        self._unhurried: dict[int, Iterable[Connection]] = {}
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

    def broadcast_unhurried(self, audience: Iterable["Connection"], frame: bytes) -> None:
        """The frame keeps its place in each outbox, but waits a moment for others to share its write."""
        for connection in audience:
            connection.outbox.append(frame)
        if not self._unhurried:
            self._loop.call_later(_UNHURRIED_SECONDS, self._flush_unhurried)
        self._unhurried[id(audience)] = audience

    def flush(self) -> None:
        groups = (*self._audiences.values(), self._due)
        self._due, self._audiences = set(), {}
        for group in groups:
            for connection in tuple(group):
                if outgoing := connection.outbox:  # This is `Connection.flush`, without the cost of a call.
                    connection.outbox, connection.outbox_bytes = [], 0
                    connection.write(outgoing)

    def _schedule(self) -> None:
        self._scheduled = True
        self._loop.call_soon(self._flush_as_scheduled)

    def _flush_unhurried(self) -> None:
        self._audiences |= self._unhurried
        self._unhurried = {}
        self.flush()

    def _flush_as_scheduled(self) -> None:
        self._scheduled = False
        self.flush()


class Slot:
    """A place in a connection's order for frames that are not ready yet. Later frames wait behind it."""

    def __init__(self) -> None:
        self.frames: list[bytes] | None = None
        self.behind: list[bytes] = []


class Connection:
    claims: JWTClaims
    reader: Reader
    """These two are set on authenticating, before routing hears of the connection."""

    is_remote = False
    """It stands for a connection to another hub of the cluster, and what is sent to it goes nowhere."""
    key = ""
    """In a cluster, what all hubs call it."""

    # `routing/causes.py` keeps these for a bot.
    names_causes = False
    prompts: deque[tuple[str, str, float]] | None = None
    """The group, id and expiry of each message that it has been handed and has not replied to."""
    last_prompt: tuple[str, str, float] | None = None
    last_request_id: str | None = None

    def __init__(self, wire: Wire, outboxes: Outboxes) -> None:
        self.wire = wire
        self.outboxes = outboxes
        self.outbox: list[bytes] = []
        self.outbox_bytes = 0
        """Leaves out broadcasts, which share their memory."""
        self.write: Callable[[list[bytes]], None] = wire.write
        """Goes to the wire, or behind the last open slot."""
        self.slots: deque[Slot] | None = None
        self.closed = False
        self.is_hidden = False
        """The client says that nobody is looking at it."""
        self.answers_owed = 0
        """RPC requests handed to this connection; each buys one response free of the rate limit."""

    def send(self, frame: bytes) -> None:
        if not self.outbox_bytes:
            self.outboxes.note(self)
        self.outbox.append(frame)
        self.outbox_bytes += len(frame)
        self.outboxes.sent_bytes += len(frame)
        if self.outbox_bytes > limits.BACKLOG_BYTES:  # One label can match thousands of subscriptions.
            self.flush()

    def emit(self, name: str, payload: Any) -> None:
        self.send(frames.event(name, payload))

    def report(self, refusal: Refusal) -> None:
        self.emit(EventName.ERROR, refusal.payload())

    def flush(self) -> None:
        if outgoing := self.outbox:
            self.outbox, self.outbox_bytes = [], 0
            self.write(outgoing)

    def reserve(self) -> Slot:
        self.flush()
        self.slots = self.slots or deque()
        self.slots.append(slot := Slot())
        self.write = slot.behind.extend
        return slot

    @contextmanager
    def filling(self, slot: Slot) -> Iterator[None]:
        """What is sent within the block goes out in the slot's place."""
        self.flush()
        filled: list[bytes] = []
        behind_last, self.write = self.write, filled.extend
        try:
            yield
        finally:
            self.flush()
            slot.frames, self.write = filled, behind_last
            self._write_slots(all_of_them=False)

    def end(self, *, for_good: bool = False) -> None:
        """Reads that are still under way are not waited for."""
        self.flush()
        self._write_slots(all_of_them=True)
        self.wire.end(for_good=for_good)

    def _write_slots(self, *, all_of_them: bool) -> None:
        while self.slots and (all_of_them or self.slots[0].frames is not None):
            slot = self.slots.popleft()
            self.wire.write([*(slot.frames or ()), *slot.behind])
        if not self.slots:
            self.slots, self.write = None, self.wire.write
