"""The Engine.IO server that python-socketio is given: the HTTP side of protocol 4, with a `Link` for each client.

python-engineio supplies ids, packet encoding and CORS. Requests are handled here, because the library has
no setting for its socket class and copies every request into a WSGI environment.
"""

import asyncio
import re
from typing import Any
from urllib.parse import urlsplit

import engineio
from aiohttp import EofStream, WebSocketError, WSMsgType, web
from engineio.packet import Packet

from meadows.protocol import Refusal
from meadows.routing.frames import to_json
from meadows.server.hub import Hub
from meadows.server.link import ATTACHMENT, CLOSE, NOOP, Link
from meadows.server.websocket import Framer

LARGEST_INPUT_BYTES = 8_000_000
"""Up to here an oversized event gets a refusal. Beyond it, the connection is closed unread."""

_TEXT, _BINARY, _CLOSE = WSMsgType.TEXT, WSMsgType.BINARY, WSMsgType.CLOSE
_SEPARATOR = b"\x1e"
_HEADERS = [("Content-Type", "text/plain; charset=UTF-8"), ("Cache-Control", "no-store")]
_PYTHONS_STAMP = re.compile(r"([0-9]+\.[0-9]+)?").fullmatch


class Engine(engineio.AsyncServer):  # type: ignore[misc]
    sockets: dict[str, Link]

    def __init__(self, hub: Hub, **options: Any) -> None:
        super().__init__(async_mode="aiohttp", cors_allowed_origins=self._allows, **options)
        self.wrap = Framer().wrap
        self._hub = hub
        self._farewells: set[asyncio.Task[None]] = set()

    def attach(self, app: web.Application, path: str) -> None:
        app.router.add_route("*", f"/{path}/", self.handle_request)

    async def handle_request(self, request: web.Request) -> web.StreamResponse:
        origin, host = request.headers.get("Origin"), request.headers.get("Host")
        environ = {"REQUEST_METHOD": request.method, "HTTP_ORIGIN": origin, "HTTP_HOST": host}
        if asked := request.headers.get("Access-Control-Request-Headers"):
            environ["HTTP_ACCESS_CONTROL_REQUEST_HEADERS"] = asked
        status = 200
        try:
            if origin and not self._allows(origin, environ):
                raise _bad_request("This origin may not connect. Add it to MEADOWS_CORS_ORIGINS.")
            if not isinstance(body := await self._answer(request), bytes):
                return body
        except Refusal as refusal:
            status, body = 503 if refusal.code == "stopping" else 400, to_json(refusal.payload())
        headers = _HEADERS + self._cors_headers(environ) if origin else _HEADERS
        return web.Response(status=status, body=body, headers=headers)

    async def send_packet(self, sid: str, packet: Packet) -> None:
        if link := self.sockets.get(sid):
            link.session.send(packet.encode().encode())

    async def pass_on(self, link: Link, message: str | bytes) -> None:
        await self.handlers["message"](link.sid, message)

    def forget(self, link: Link) -> None:
        if self.sockets.pop(link.sid, None):
            farewell = asyncio.create_task(self.handlers["disconnect"](link.sid, self.reason.TRANSPORT_CLOSE))
            self._farewells.add(farewell)
            farewell.add_done_callback(self._farewells.discard)

    async def shutdown(self) -> None:
        for link in list(self.sockets.values()):
            link.drop()
        await asyncio.gather(*self._farewells)

    def _allows(self, origin: str, environ: dict[str, Any]) -> bool:
        listed = self._hub.settings.cors_origins
        return "*" in listed or origin in listed or urlsplit(origin).netloc == environ["HTTP_HOST"]

    async def _answer(self, request: web.Request) -> bytes | web.StreamResponse:
        query, method = request.query, request.method
        if method == "OPTIONS":
            return b""
        if query.get("EIO") != "4" or (transport := query.get("transport")) not in ("polling", "websocket"):
            raise _bad_request("Give EIO=4, and transport=polling or websocket. That takes Socket.IO 3 or later.")
        link = None
        if "sid" in query and ((link := self.sockets.get(query["sid"])) is None or link.is_websocket):
            raise _bad_request("No connection with this sid is polling. Open a new one.")
        if self._hub.stop_reason and not link:
            raise self._hub.stopping()
        if method == "GET" and transport == "websocket":
            return await self._serve_websocket(request, link)
        if method == "GET":
            return await self._poll(request, link) if link else (await self._open(["websocket"]))[1]
        if method == "POST" and transport == "polling" and link:
            return await self._post(request, link)
        raise _bad_request("Open a connection with GET, then poll with GET and send with POST.")

    async def _open(self, upgrades: list[str]) -> tuple[Link, bytes]:
        """Returns a new link, and the packet that greets its client."""
        sid, settings = self.generate_id(), self._hub.settings
        link = self.sockets[sid] = Link(sid, self._hub, self)
        await self.handlers["connect"](sid, {})
        terms = {
            "sid": sid,
            "upgrades": upgrades,
            "pingInterval": int(settings.ping_interval * 1_000),
            "pingTimeout": int(settings.ping_timeout * 1_000),
            "maxPayload": self.max_http_buffer_size,
        }
        return link, b"0" + to_json(terms)

    async def _poll(self, request: web.Request, link: Link) -> bytes:
        if link.poll:
            link.wake_poll(CLOSE)
            link.drop()
            raise _bad_request("A poll is open already, so the connection was closed. Poll once at a time.")
        if link.is_upgrading:
            return NOOP
        packet = None
        if not link.backlog_bytes() and not link.is_closing:
            link.poll = asyncio.get_running_loop().create_future()
            try:
                packet = await link.poll
            finally:
                link.poll = None
        if request.transport is None or request.transport.is_closing():
            link.drop()
        # python-engineio's client drops a response of over 16 packets. It stamps a poll with the time or not at all.
        most_packets = 16 if _PYTHONS_STAMP(request.query.get("t", "")) else 10_000
        if body := packet or _SEPARATOR.join(link.take_held(most_packets)):
            return body
        if link.is_closing:
            link.drop()
        return NOOP

    async def _post(self, request: web.Request, link: Link) -> bytes:
        try:
            if link.is_posting:
                raise _bad_request("A POST is open already, so the connection was closed. Send one at a time.")
            link.is_posting = True
            try:
                body = await request.read()
            except (web.HTTPRequestEntityTooLarge, web.RequestPayloadError, ConnectionError):
                raise _bad_request("The body was too large or cut short, so the connection was closed.") from None
            for packet in body.split(_SEPARATOR):
                if waiting := link.take(packet):
                    await waiting
                if link.is_closing:
                    break
        except Refusal:
            link.drop()
            raise
        link.is_posting = False
        return b"ok"

    async def _serve_websocket(self, request: web.Request, link: Link | None) -> web.StreamResponse:
        socket = web.WebSocketResponse(compress=False, decode_text=False, max_msg_size=LARGEST_INPUT_BYTES)
        try:
            await socket.prepare(request)
            if link and not await self._probe(socket, link):
                return socket
        except (web.HTTPBadRequest, ConnectionError):
            raise _bad_request("This is not a WebSocket handshake that can be taken.") from None
        if request.transport is None:
            return socket
        if link is None:
            link, greeting = await self._open([])
            link.write([greeting])
        link.move_to(request.transport)
        assert socket._reader is not None
        take, read = link.take, socket._reader.read  # `receive` around this would cost a tenth of a message's time.
        try:
            while (kind := (message := await read()).type) is not _CLOSE:
                if kind is _TEXT or kind is _BINARY:
                    if waiting := take(message.data if kind is _TEXT else ATTACHMENT):
                        await waiting
                elif kind is WSMsgType.PING:
                    await socket.pong(message.data)
            link.end()
        except (EofStream, WebSocketError, ConnectionError):
            link.end()
        finally:
            link.drop()
        return socket

    async def _probe(self, socket: "web.WebSocketResponse[Any]", link: Link) -> bool:
        """The exchange by which a polling client moves to WebSocket. If it fails, polling goes on."""
        try:
            async with asyncio.timeout(self._hub.settings.ping_timeout):
                if (await socket.receive()).data != b"2probe" or link.is_upgrading or link.is_websocket:
                    return False
                link.is_upgrading = True
                try:
                    await socket.send_str("3probe")
                    link.wake_poll(NOOP)
                    return (await socket.receive()).data == b"5" and not link.is_closing
                finally:
                    link.is_upgrading = False
        except TimeoutError:
            return False


def _bad_request(error: str) -> Refusal:
    return Refusal("bad_request", error)
