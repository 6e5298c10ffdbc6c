"""A bare Socket.IO client over WebSocket, cheap enough to generate load with."""

import asyncio
import base64
import os
from collections.abc import Callable
from typing import Any, Self, cast

import msgspec

EVENT = b"42/chat,"
_TEXT, _CLOSE, _PING, _PONG = 0x81, 0x88, 0x89, 0x8A
_ZERO_MASK = bytes(4)  # a client must mask its frames, and this mask changes no byte


def frame(packet: bytes, kind: int = _TEXT) -> bytes:
    size = len(packet)
    if size < 126:
        return b"%c%c%b%b" % (kind, 0x80 | size, _ZERO_MASK, packet)
    if size < 65_536:
        return b"%c\xfe%b%b%b" % (kind, size.to_bytes(2), _ZERO_MASK, packet)
    return b"%c\xff%b%b%b" % (kind, size.to_bytes(8), _ZERO_MASK, packet)


def event_packet(event: str, payload: object) -> bytes:
    return EVENT + msgspec.json.encode([event, payload])


def event_prefix(event: str) -> bytes:
    """How a packet of this event begins. Its payload is the rest, but for the last byte."""
    return b'%b["%b",' % (EVENT, event.encode())


class Link(asyncio.Protocol):
    """Events gather in `inbox` until `on_packets` is replaced."""

    transport: asyncio.Transport

    def __init__(self, port: int) -> None:
        self.inbox: list[bytes] = []
        self.on_packets: Callable[[list[bytes]], None] = self.keep
        self.shortcut: Callable[[bytes], bool] | None = None
        """Offered each chunk that starts at a frame's start; returns whether it has dealt with all of it."""
        self.is_closed = False
        self._port = port
        self._is_upgraded = False
        self._unread = bytearray()
        self._needed = 0
        self._changed = asyncio.Event()

    @classmethod
    async def open(cls, port: int) -> Self:
        _, link = await asyncio.get_running_loop().create_connection(lambda: cls(port), "127.0.0.1", port)
        return link

    async def enter(self) -> None:
        """Waits until the namespace takes events."""
        await self._take(b"40/chat,", lambda _: True)

    def emit(self, event: str, payload: object) -> None:
        self.transport.write(frame(event_packet(event, payload)))

    async def next(self, event: str, **fields: object) -> Any:
        """Takes the payload of the first such event that has these fields, waiting for it if need be."""

        def fits(packet: bytes) -> bool:
            return not fields or fields.items() <= msgspec.json.decode(packet[len(EVENT) :])[1].items()

        return msgspec.json.decode((await self._take(event_prefix(event), fits))[len(EVENT) :])[1]

    async def ask(self, event: str, payload: object, answer: str, **fields: object) -> Any:
        self.emit(event, payload)
        return await self.next(answer, **fields)

    async def join(self, group_id: str) -> Any:
        return await self.ask("join_group", {"group_id": group_id}, "joined_group", group_id=group_id)

    async def subscribe(self, name: str, predicate: object, deliver: str, **more: object) -> None:
        payload = {"name": name, "predicate": predicate, "scope": "global", "deliver": deliver, **more}
        await self.ask("register_label_subscription", payload, "label_subscription_registered", name=name)

    def keep(self, packets: list[bytes]) -> None:
        self.inbox += packets
        self._changed.set()

    def ignore_events(self) -> None:
        self.on_packets = lambda _: None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.write(
            b"GET /socket.io/?EIO=4&transport=websocket HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nUpgrade: websocket\r\n"
            b"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %b\r\n\r\n"
            % (self._port, base64.b64encode(os.urandom(16)))
        )

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_closed = True
        self._changed.set()

    def data_received(self, data: bytes) -> None:
        if self._unread or not self._is_upgraded:
            self._unread += data
            if len(self._unread) < self._needed:
                return
            data = bytes(self._unread)
            if not self._is_upgraded:
                _, blank_line, data = data.partition(b"\r\n\r\n")
                if not blank_line:
                    return
                self._is_upgraded = True
            self._unread.clear()
        if not (self.shortcut and self.shortcut(data)):
            self._split(data)

    def _split(self, data: bytes) -> None:
        packets: list[bytes] = []
        at, length = 0, len(data)
        self._needed = 0
        while at + 2 <= length:
            size, start = data[at + 1], at + 2
            if size == 126:
                size, start = int.from_bytes(data[start : at + 4]), at + 4
            elif size == 127:
                size, start = int.from_bytes(data[start : at + 10]), at + 10
            end = start + size
            if end > length:
                self._needed = end - at
                break
            if size > 1 and data[at] == _TEXT and data[start] == 0x34:  # "4": for the Socket.IO layer
                packets.append(data[start:end])
            else:
                self._answer(data[at], data[start:end])
            at = end
        self._unread += data[at:]
        if packets:
            self.on_packets(packets)

    def _answer(self, kind: int, packet: bytes) -> None:
        if kind == _PING:
            self.transport.write(frame(packet, _PONG))
        elif kind == _CLOSE:
            self.transport.close()
        elif packet == b"2":
            self.transport.write(frame(b"3"))
        elif packet.startswith(b"0"):
            self.transport.write(frame(b"40/chat,"))

    async def _take(self, prefix: bytes, fits: Callable[[bytes], bool]) -> bytes:
        while True:
            for at, packet in enumerate(self.inbox):
                if packet.startswith(prefix) and fits(packet):
                    return self.inbox.pop(at)
                if packet.startswith(REFUSALS):
                    raise ConnectionError(f"Refused: {self.inbox.pop(at)[:300].decode(errors='replace')}")
            if self.is_closed:
                raise ConnectionError(f"The server closed the connection before {prefix.decode()}")
            self._changed.clear()
            await self._changed.wait()


REFUSALS = tuple(event_prefix(event) for event in ("error", "auth_error", "rate_limited"))
