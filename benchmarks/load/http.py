"""A kept-alive HTTP/1.1 connection with one request at a time, and a long-polling link made of two."""

import asyncio
import re
from collections.abc import Callable
from typing import Self, cast

import msgspec

from interop.rig.link import Link

_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")
_LAST_CHUNK = b"0\r\n\r\n"


def request(method: str, path: str, body: bytes = b"", headers: str = "") -> bytes:
    head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


class Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, on_body: Callable[[bytes], None], on_failure: Callable[[Exception], None]) -> None:
        self._on_body, self._on_failure = on_body, on_failure
        self._unread = b""

    async def open(self, port: int) -> Self:
        await asyncio.get_running_loop().create_connection(lambda: self, "127.0.0.1", port)
        return self

    def write(self, requests: list[bytes]) -> None:
        if not self.transport.is_closing():
            self.transport.writelines(requests)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_failure(ConnectionError("The server closed an HTTP connection."))

    def data_received(self, data: bytes) -> None:
        self._unread += data
        head, blank_line, body = self._unread.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if not blank_line or (len(body) < int(length[1]) if length else not body.endswith(_LAST_CHUNK)):
            return
        self._unread = b""
        try:
            if not head.startswith(b"HTTP/1.1 200"):
                raise ConnectionError(f"Refused: {head[:12]!r} {body[:200]!r}")
            # Sizes and chunks alternate, and JSON holds no raw line break.
            self._on_body(body if length else b"".join(body.split(b"\r\n")[1::2]))
        except Exception as problem:
            self._on_failure(problem)


class PollingLink(Link):
    def __init__(self, port: int) -> None:
        super().__init__(port)
        self._path = "/socket.io/?EIO=4&transport=polling&t=N8hyd6w"  # This is how JavaScript's client stamps it.
        self._polls = Connection(self._polled, self.fail)
        self._posts = Connection(self._posted, self.fail)
        self._waiting: list[bytes] = []
        self._is_posting = False

    @classmethod
    async def open(cls, port: int) -> Self:
        link = cls(port)
        await link._posts.open(port)
        await link._polls.open(port)
        link._polls.write([request("GET", link._path)])
        return link

    def send(self, packets: list[bytes]) -> None:
        self._waiting += packets
        if self._waiting and not self._is_posting:
            body, self._waiting, self._is_posting = b"\x1e".join(self._waiting), [], True
            self._posts.write([request("POST", self._path, body, "Content-Type: text/plain;charset=UTF-8\r\n")])

    def close(self) -> None:
        self._polls.transport.abort()
        self._posts.transport.abort()

    def _posted(self, _: bytes) -> None:
        self._is_posting = False
        self.send([])

    def _polled(self, body: bytes) -> None:
        packets = body.split(b"\x1e")
        if body.startswith(b"0"):
            self._path += f"&sid={msgspec.json.decode(packets[0][1:])['sid']}"
        self._polls.write([request("GET", self._path)])
        events = [packet for packet in packets if packet.startswith(b"4")]
        if len(events) < len(packets):
            for packet in packets:
                self._answer(packet)
        self.on_packets(events)
