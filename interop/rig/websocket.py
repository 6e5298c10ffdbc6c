"""A link over WebSocket, as raw frames on an asyncio Protocol."""

import asyncio
import base64
import os
import socket
from collections.abc import Callable
from typing import Self, cast

from interop.rig.link import Link

_TEXT, _CLOSE, _PING, _PONG = 0x81, 0x88, 0x89, 0x8A
_SOCKET_IO = ord("4")


def _masked_frame(packet: bytes, kind: int = _TEXT) -> bytes:
    """A client must mask its frames; a mask of zeros changes no byte."""
    size = len(packet)
    if size < 126:
        return b"%c%c\0\0\0\0%b" % (kind, 0x80 | size, packet)
    if size < 65_536:
        return b"%c\xfe%b\0\0\0\0%b" % (kind, size.to_bytes(2), packet)
    return b"%c\xff%b\0\0\0\0%b" % (kind, size.to_bytes(8), packet)


def server_frame(packet: bytes) -> bytes:
    size = len(packet)
    if size < 126:
        return b"\x81%c%b" % (size, packet)
    if size < 65_536:
        return b"\x81\x7e%b%b" % (size.to_bytes(2), packet)
    return b"\x81\x7f%b%b" % (size.to_bytes(8), packet)


class WebSocketLink(Link, asyncio.Protocol):
    """Sends the frames that it is given together, in one write."""

    transport: asyncio.Transport

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.shortcut: Callable[[bytes], int] | None = None
        """Offered bytes that begin with a frame; returns the length of the whole frames that it has dealt with."""
        self._is_upgraded = False
        self._unread = bytearray()
        self._needed = 0

    @classmethod
    async def open(cls, port: int, source: str | None = None) -> Self:
        loop, local = asyncio.get_running_loop(), (source, 0) if source else None
        _, link = await loop.create_connection(lambda: cls(port), "127.0.0.1", port, local_addr=local)
        return link

    def send(self, packets: list[bytes]) -> None:
        if not self.failure:
            self.transport.write(b"".join(map(_masked_frame, packets)))

    def close(self) -> None:
        self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.write(
            b"GET /socket.io/?EIO=4&transport=websocket HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nUpgrade: websocket\r\n"
            b"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %b\r\n\r\n"
            % (self.port, base64.b64encode(os.urandom(16)))
        )

    def connection_lost(self, exc: Exception | None) -> None:
        self.fail(ConnectionError("The server closed a connection."))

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
            self._needed = 0
        try:
            if (dealt_with := self.shortcut(data) if self.shortcut else 0) < len(data):
                self._split(data, dealt_with)
        except Exception as problem:
            self.fail(problem)

    def _split(self, data: bytes, at: int) -> None:
        packets: list[bytes] = []
        length = len(data)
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
            kind = data[at]
            if kind == _TEXT and data[start] == _SOCKET_IO:
                packets.append(data[start:end])
            elif kind == _TEXT:
                self._answer(data[start:end])
            elif kind == _PING:
                self.transport.write(_masked_frame(data[start:end], _PONG))
            elif kind == _CLOSE:
                self.close()
            at = end
        self._unread += data[at:]
        if packets:
            self.on_packets(packets)


class FramewiseLink(WebSocketLink):
    """Makes a system call for each frame. It goes past the transport, since uvloop's joins the writes of one turn."""

    _socket: socket.socket

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._socket = transport.get_extra_info("socket").dup()

    def send(self, packets: list[bytes]) -> None:
        if not self.failure:
            for packet in packets:
                self._socket.sendall(_masked_frame(packet))

    def close(self) -> None:
        super().close()
        self._socket.close()
