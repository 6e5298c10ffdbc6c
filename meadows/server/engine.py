"""Engine.IO over WebSocket and long-polling.

python-engineio keeps the handshake, request checks, CORS and the watch on heartbeats. Its socket class
is extended here because the stock one spends a task and a timer on each packet read, sends packets one
by one from a queue without a bound, and waits for ever on closing a stalled reader. This leans on the
library's internals, so pyproject.toml pins its version.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import engineio
from aiohttp import WSMsgType, web
from engineio.async_socket import AsyncSocket
from engineio.exceptions import ContentTooLongError
from engineio.packet import Packet

from meadows.protocol import limits
from meadows.server.congestion import STRUGGLING_BYTES
from meadows.server.hub import Hub
from meadows.server.packets import read_control, read_event
from meadows.server.session import FULL_LOAD, Session
from meadows.server.websocket import Framer

LARGEST_INPUT_BYTES = 8_000_000
"""Up to here an oversized event gets a refusal. Beyond it, the connection is closed unread."""

PING_SECONDS = 25
PONG_SECONDS = 20

_POLL_BYTES = 1_000_000
_LINGER_SECONDS = 2.0
_SLOW_EVENT_SECONDS = 0.01
_CONTROL_PAUSE_SECONDS = 0.001  # such packets take no ticket, so nothing else would slow a flood of them
_PING, _NOOP = b"2", b"6"
_LEAVE_NAMESPACE = b"41/chat,"
_CLOSE_FRAME = b"\x88\x02\x03\xe8"
_DATA = (WSMsgType.TEXT, WSMsgType.BINARY)


class Engine(engineio.AsyncServer):  # type: ignore[misc]
    def __init__(self, hub: Hub) -> None:
        origins = hub.settings.cors_origins
        silent = logging.Logger("engineio", logging.CRITICAL)  # its messages quote clients' input

        def allowed(origin: str | None, environ: dict[str, Any]) -> bool:
            return origin in origins or urlsplit(origin or "").netloc == environ.get("HTTP_HOST")

        super().__init__(
            async_mode="aiohttp",
            cors_allowed_origins="*" if "*" in origins else allowed,
            ping_interval=PING_SECONDS,
            ping_timeout=PONG_SECONDS,
            http_compression=False,
            logger=silent,
        )
        self.hub = hub
        self._wrap = Framer().wrap
        self.on("connect", self._adopt)

    def create_queue(self) -> "_Greeting":
        return _Greeting()

    def _adopt(self, sid: str, environ: dict[str, Any]) -> None:
        link = self.sockets[sid]
        link.__class__ = Link  # the library has no setting for its socket class
        link.begin(self.hub, self._wrap, environ.get("HTTP_USER_AGENT", ""))


class _Greeting(list[Packet]):
    """Holds the one packet that the library queues before a socket is adopted."""

    async def put(self, packet: Packet) -> None:
        self.append(packet)


class Link(AsyncSocket):  # type: ignore[misc]
    """A session's wire."""

    last_ping: float | None
    connected: bool
    closing: bool

    def begin(self, hub: Hub, wrap: Callable[[list[bytes]], bytes], user_agent: str) -> None:
        self._hub = hub
        self._wrap = wrap
        self._session = Session(self, hub.router.outboxes)
        self._transport: asyncio.Transport | None = None
        self._held: deque[bytes] | None = deque()
        """Frames that wait for a poll. None once the link is a WebSocket."""
        self._held_bytes = 0
        self._poll: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        """The next ping or, once the link is ending, its drop."""
        self._on_answer: Callable[[], None] | None = None
        # python-engineio's client drops a response of more packets.
        self._packets_per_poll = 16 if "python" in user_agent.lower() else 10_000
        self.write([packet.encode().encode() for packet in self.queue])
        self.queue.clear()
        hub.connect(self._session)

    def write(self, outgoing: list[bytes]) -> None:
        if self.closing:
            return
        if transport := self._transport:
            if transport.is_closing():
                return
            transport.write(self._wrap(outgoing))
            if (backlog := transport.get_write_buffer_size()) < STRUGGLING_BYTES:
                return
        else:
            self._held = self._held or deque()
            self._held += outgoing
            backlog = self._held_bytes = self._held_bytes + sum(map(len, outgoing))
            self._wake_poll()
        if backlog > limits.BACKLOG_BYTES:
            self._hub.metrics.cut_off.inc()
            self.drop()
        elif backlog >= STRUGGLING_BYTES:
            self._hub.congestion.note(self, backlog, sum(map(len, outgoing)))

    def backlog_bytes(self) -> int:
        return self._transport.get_write_buffer_size() if self._transport else self._held_bytes

    def probe(self, on_answer: Callable[[], None]) -> None:
        self._on_answer = on_answer
        if self._timer and not (self.last_ping or self.closing):
            self._timer.cancel()
            self._timer = asyncio.get_running_loop().call_later(0, self._ping)  # It goes behind the frames now due.

    def end(self, *, for_good: bool = False) -> None:
        if for_good:
            self.write([_LEAVE_NAMESPACE])
        if self.closing:
            return
        self._stop()
        if self._transport and not self._transport.is_closing():
            self._transport.write(_CLOSE_FRAME)
        # The peer gets a moment to read the last frames and hang up.
        self._timer = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self.drop)

    def drop(self) -> None:
        self._stop()
        self.closed = True
        self.server.sockets.pop(self.sid, None)
        self._hub.congestion.struggling.pop(self, None)
        self._held, self._held_bytes = None, 0
        if self._transport:
            self._transport.abort()
            self._transport = None

    def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        if not self.closing:
            self.closing = True
            self._hub.disconnect(self._session)
        self._wake_poll()

    async def close(self, wait: bool = True, abort: bool = False, reason: str | None = None) -> None:
        self.drop()

    def schedule_ping(self) -> None:
        if self.last_ping and not self.closing:
            self.last_ping = None
            self._timer = asyncio.get_running_loop().call_later(self.server.ping_interval, self._ping)

    def _ping(self) -> None:
        self.last_ping = time.time()
        self.write([_PING])  # It must not wait behind a long read.

    def _take(self, packet: bytes) -> float:
        """Returns how long the sender should now be made to wait."""
        if self.last_ping:  # a pong may be stuck behind a sender's own events, so anything counts as one
            self.schedule_ping()
            if on_answer := self._on_answer:
                self._on_answer = None
                on_answer()
        if self.closing or self._hub.stopping:
            return 0.0
        started = time.perf_counter()
        if read_event(self._hub, self._session, packet):
            took = time.perf_counter() - started
            if took > _SLOW_EVENT_SECONDS:
                return took
            session = self._session
            return self._hub.pause_owed(session) if session.caused_bytes or session.is_slowed else 0.0
        if packet.startswith(b"4"):
            read_control(self._hub, self._session, packet)
        elif packet == b"1":
            self.end()
        return _CONTROL_PAUSE_SECONDS

    async def _pause(self, seconds: float) -> None:
        while seconds and not self.closing:
            await asyncio.sleep(min(seconds, PONG_SECONDS / 4))
            self.schedule_ping()  # A pong cannot be read meanwhile.
            seconds = self._hub.pause_owed(self._session) if self._session.is_slowed else 0.0
        await self._session.wait_for_room()

    async def poll(self) -> list["_Payload"]:
        self._wake_poll()  # an earlier poll that its client has given up on
        if not self._held and not self.closing:
            self._poll = asyncio.get_running_loop().create_future()
            await self._poll
        packets: list[bytes] = []
        room = _POLL_BYTES
        while self._held and not self.upgrading and room > 0 and len(packets) < self._packets_per_poll:
            frame = self._held.popleft()
            self._held_bytes -= len(frame)
            room -= len(frame)
            packets.append(frame)
        if self.closing and not packets:
            self.drop()
        return [_Payload(b"\x1e".join(packets) or _NOOP)]

    def _wake_poll(self) -> None:
        if self._poll and not self._poll.done():
            self._poll.set_result(None)
        self._poll = None

    async def handle_post_request(self, environ: dict[str, Any]) -> None:
        try:
            body = await environ["aiohttp.request"].read()
        except (web.HTTPRequestEntityTooLarge, web.RequestPayloadError, ConnectionError):
            raise ContentTooLongError from None
        for packet in filter(None, body.split(b"\x1e")):
            if (penalty := self._take(packet)) or self._session.load >= FULL_LOAD:
                await self._pause(penalty)
            if self.closing:
                break

    async def _upgrade_websocket(self, environ: dict[str, Any]) -> web.StreamResponse:
        request: web.Request = environ["aiohttp.request"]
        environ.clear()  # it would otherwise live as long as the connection
        socket = web.WebSocketResponse(compress=False, decode_text=False, max_msg_size=LARGEST_INPUT_BYTES)
        if self.upgrading or not socket.can_prepare(request):
            return web.Response(status=400, text="This is not a WebSocket handshake that can be taken.")
        try:
            await socket.prepare(request)
            if self.connected and not await self._probe(socket):
                return socket
        except ConnectionError:
            return web.Response(status=400)
        if self.closing:
            return socket
        self.connected = self.upgraded = True
        held, self._held, self._transport = self._held or (), None, request.transport
        if self._transport is None:
            self.drop()
            return socket
        self.write(list(held))
        del held
        session, receive = self._session, socket.receive
        try:
            while (message := await receive()).type in _DATA:
                if (penalty := self._take(message.data)) or session.load >= FULL_LOAD:
                    await self._pause(penalty)
        finally:
            self.drop()
        return socket

    async def _probe(self, socket: "web.WebSocketResponse[Any]") -> bool:
        """The exchange by which a polling client moves to WebSocket."""
        self.upgrading = True
        try:
            async with asyncio.timeout(self.server.ping_timeout):
                if (await socket.receive()).data != b"2probe":
                    return False
                await socket.send_str("3probe")
                self._wake_poll()
                return bool((await socket.receive()).data == b"5")
        except TimeoutError:
            return False
        finally:
            self.upgrading = False


class _Payload(bytes):
    """Packets that are already joined, in the guise of one of the library's."""

    def encode(self, b64: bool = False) -> str:
        return self.decode()
