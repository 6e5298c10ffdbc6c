"""One client's Engine.IO connection, over long-polling or WebSocket.

A link takes the place of python-engineio's socket, which spends a task and a timer on each packet read, sends
packets one by one from a queue without a bound, and waits for ever on closing a stalled reader.

Engine.IO has no way to send a frame again. So a link that may have lost one ends, and its client resumes by `seq`.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Protocol

from meadows.protocol import Refusal, limits
from meadows.server.congestion import STRUGGLING_BYTES
from meadows.server.hub import Hub
from meadows.server.packets import read_event
from meadows.server.session import FULL_LOAD, Session

CLOSE, PING, PONG, MESSAGE, NOOP = b"1", b"2", b"3", b"4", b"6"
ATTACHMENT = b"b"

_POLL_BYTES = 1_000_000
_LINGER_SECONDS = 2.0
_SLOW_EVENT_SECONDS = 0.01
_SMALL_EVENT_BYTES = 1_000
_CONTROL_PAUSE_SECONDS = 0.001  # Such packets take no ticket, so nothing else would slow a flood of them.
_LEAVE_NAMESPACE = b"41/chat,"
_CLOSE_FRAME = b"\x88\x02\x03\xe8"


class Owner(Protocol):
    def wrap(self, batch: list[bytes]) -> bytes:
        """Returns these packets as WebSocket frames."""

    async def pass_on(self, link: "Link", message: str | bytes) -> None:
        """Takes a message that is not a plain event. Raises a Refusal if it breaks the protocol."""

    def forget(self, link: "Link") -> None: ...


class Link:
    def __init__(self, sid: str, hub: Hub, owner: Owner) -> None:
        self.sid = sid
        self.session = Session(self, hub.router.outboxes)
        self.takes_events = False
        """The client is in the namespace, and owes no attachment."""
        self.is_closing = False
        self.is_posting = False
        self.is_upgrading = False
        self.poll: asyncio.Future[bytes | None] | None = None
        """The open poll, which is woken with a packet of its own or else takes from what is held."""
        self._hub = hub
        self._owner = owner
        self._transport: asyncio.Transport | None = None
        self._held: list[bytes] = []
        """Frames that wait for a poll."""
        self._held_bytes = 0
        self._owes_pong = False
        self._on_answer: Callable[[], None] | None = None
        self._timer = asyncio.get_running_loop().call_later(hub.settings.ping_interval, self._ping)
        """The next ping, the deadline for its pong or, once the link is closing, its drop."""
        hub.connect(self.session)

    @property
    def is_websocket(self) -> bool:
        return self._transport is not None

    def write(self, outgoing: list[bytes]) -> None:
        if self.is_closing:
            return
        if transport := self._transport:
            if transport.is_closing():
                return
            transport.write(self._owner.wrap(outgoing))
            if (backlog := transport.get_write_buffer_size()) < STRUGGLING_BYTES:
                return
        else:
            self._held += outgoing
            backlog = self._held_bytes = self._held_bytes + sum(map(len, outgoing))
            self.wake_poll()
        if backlog > limits.BACKLOG_BYTES:
            self._hub.metrics.cut_off.inc()
            self.drop()
        elif backlog >= STRUGGLING_BYTES:
            self._hub.congestion.note(self, backlog, sum(map(len, outgoing)))

    def backlog_bytes(self) -> int:
        return self._transport.get_write_buffer_size() if self._transport else self._held_bytes

    def take_held(self, most_packets: int) -> list[bytes]:
        count = size = 0
        for frame in self._held[:most_packets]:
            count += 1
            if (size := size + len(frame)) >= _POLL_BYTES:
                break
        taken, self._held[:count] = self._held[:count], []
        self._held_bytes -= size
        return taken

    def wake_poll(self, packet: bytes | None = None) -> None:
        if self.poll and not self.poll.done():
            self.poll.set_result(packet)

    def move_to(self, transport: asyncio.Transport) -> None:
        """From now on the link is this WebSocket."""
        held, self._held, self._held_bytes, self._transport = self._held, [], 0, transport
        self.wake_poll(NOOP)
        self.write(held)

    def take(self, packet: bytes) -> Awaitable[None] | None:
        """What this returns is to be awaited before reading on. An ordinary event needs no waiting."""
        if self._owes_pong:  # A pong may be stuck behind its sender's own events, so anything counts as one.
            self._count_as_answered()
        hub, session = self._hub, self.session
        if self.is_closing or hub.stop_reason:
            return None
        started = len(packet) > _SMALL_EVENT_BYTES and time.perf_counter()
        if not (self.takes_events and read_event(hub, session, packet)):
            return self._take_control(packet)
        if started and (took := time.perf_counter() - started) > _SLOW_EVENT_SECONDS:
            return self._pause(took)
        pause = hub.pause_owed(session) if session.caused_bytes or session.is_slowed else 0.0
        return self._pause(pause) if pause or session.load >= FULL_LOAD else None

    def probe(self, on_answer: Callable[[], None]) -> None:
        self._on_answer = on_answer
        if not (self._owes_pong or self.is_closing):
            self._set_timer(0, self._ping)  # It goes behind the frames now due.

    def end(self, *, for_good: bool = False) -> None:
        """No `close` packet is sent, since python-socketio's client would not come back after one."""
        if for_good:
            self.write([_LEAVE_NAMESPACE])
        if self.is_closing:
            return
        self._stop()
        if self._transport and not self._transport.is_closing():
            self._transport.write(_CLOSE_FRAME)
        self._set_timer(_LINGER_SECONDS, self.drop)  # The peer gets a moment to read the last frames and hang up.

    def drop(self) -> None:
        self._stop()
        self._timer.cancel()
        self._owner.forget(self)
        self._hub.congestion.struggling.pop(self, None)
        self._held, self._held_bytes = [], 0
        if self._transport:
            self._transport.abort()
            self._transport = None

    def _stop(self) -> None:
        if not self.is_closing:
            self.is_closing, self._owes_pong = True, False
            self._hub.disconnect(self.session)
        self.wake_poll()

    async def _take_control(self, packet: bytes) -> None:
        started = time.perf_counter()
        try:
            if packet.startswith(MESSAGE):
                await self._owner.pass_on(self, packet[1:].decode(errors="replace"))
            elif packet.startswith(ATTACHMENT):
                await self._owner.pass_on(self, b"")  # Binary data is refused, so its bytes are not kept.
            elif packet == CLOSE:
                self.end() if self._transport else self.drop()
            elif packet not in (PONG, NOOP):
                raise Refusal("invalid_packet", "This is not a packet that an Engine.IO 4 client may send.")
        except Refusal as refusal:
            self._hub.metrics.refusals.labels(refusal.code).inc()
            if self.takes_events:
                self.session.report(refusal)
            self.session.end()
            if not self._transport:  # Over HTTP, the answer to the request is what tells of the fault.
                raise
        await self._pause(max(time.perf_counter() - started, _CONTROL_PAUSE_SECONDS))

    async def _pause(self, seconds: float) -> None:
        while seconds and not self.is_closing:
            await asyncio.sleep(min(seconds, self._hub.settings.ping_timeout / 4))
            self._expect_no_pong()  # None can be read meanwhile.
            seconds = self._hub.pause_owed(self.session) if self.session.is_slowed else 0.0
        await self.session.wait_for_room()

    def _ping(self) -> None:
        self._owes_pong = True
        self._set_timer(self._hub.settings.ping_timeout, self.drop)
        self.write([PING])  # It must not wait behind a long read.

    def _count_as_answered(self) -> None:
        self._expect_no_pong()
        if on_answer := self._on_answer:
            self._on_answer = None
            on_answer()

    def _expect_no_pong(self) -> None:
        if self._owes_pong:
            self._owes_pong = False
            self._set_timer(self._hub.settings.ping_interval, self._ping)

    def _set_timer(self, seconds: float, callback: Callable[[], None]) -> None:
        self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, callback)
