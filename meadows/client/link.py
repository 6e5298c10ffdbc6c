"""One WebSocket to a hub, and as much of Engine.IO and Socket.IO as that takes.

python-socketio's client would run handlers out of order, drop pending acks and spend a task on each packet.
"""

import asyncio
import os
import struct
from collections.abc import Callable, Sequence
from typing import Any

import aiohttp
import msgspec
from aiohttp._websocket.helpers import websocket_mask

from meadows.client.credentials import proxy_for

_OPEN_SECONDS = 10.0
_OPEN_SECONDS_WITH_CHOICE = 2.0
_decode = msgspec.json.Decoder().decode
_short = struct.Struct("!BB").pack
_medium = struct.Struct("!BBH").pack
_long = struct.Struct("!BBQ").pack


class LinkDown(Exception):
    """Says why, in words for a log line."""


class Link:
    def __init__(self, socket: "aiohttp.ClientWebSocketResponse[Any]", silence_seconds: float) -> None:
        self._socket = socket
        # aiohttp makes a system call for each frame it sends, so frames go to its transport in batches.
        self._transport = socket._writer.transport
        self._silence_seconds = silence_seconds
        self._heard = True

    def write(self, packets: Sequence[bytes]) -> None:
        if self._transport.is_closing():
            return
        keys = os.urandom(4 * len(packets))  # RFC 6455 wants a new key for each frame.
        parts: list[bytes | bytearray] = []
        for at, packet in enumerate(packets):
            size = len(packet)
            if size < 126:
                head = _short(0x81, 0x80 | size)
            else:
                head = _medium(0x81, 0xFE, size) if size < 65_536 else _long(0x81, 0xFF, size)
            websocket_mask(key := keys[4 * at : 4 * at + 4], masked := bytearray(packet))
            parts += (head, key, masked)
        self._transport.write(b"".join(parts))

    async def read(self, on_event: Callable[[str, Any], None], on_ack: Callable[[int, Any], None]) -> None:
        """Until the connection ends."""
        watch = asyncio.create_task(self._watch_for_silence())
        receive, text = self._socket.receive, aiohttp.WSMsgType.TEXT
        try:
            while (frame := await receive()).type is text:
                packet = frame.data
                self._heard = True
                if packet.startswith(b"42/chat,"):
                    event, payload = _decode(packet[8:])
                    on_event(event, payload)
                elif packet.startswith(b"43/chat,"):
                    body = packet.index(b"[")
                    on_ack(int(packet[8:body]), (_decode(packet[body:]) or [{}])[0])
                elif packet == b"2":
                    self.write([b"3"])
                elif packet.startswith((b"41", b"44", b"1")):
                    return
        finally:
            watch.cancel()

    def drop(self) -> None:
        self._transport.abort()

    async def _watch_for_silence(self) -> None:
        """The hub pings, so a link that stays silent is dead even if nothing has closed it."""
        while self._heard:
            self._heard = False
            await asyncio.sleep(self._silence_seconds)
            await asyncio.sleep(0.1)  # if the loop was blocked, what came meanwhile is read first
        self.drop()


class Dialler:
    def __init__(self, *, has_choice: bool = False) -> None:
        """With a choice of hubs, one that does not answer is given up sooner."""
        self._seconds = _OPEN_SECONDS_WITH_CHOICE if has_choice else _OPEN_SECONDS
        self._http = aiohttp.ClientSession()

    async def open(self, server_url: str) -> Link:
        url, proxy = f"{server_url}/socket.io/?EIO=4&transport=websocket", proxy_for(server_url)
        try:
            async with asyncio.timeout(self._seconds):
                socket = await self._http.ws_connect(url, proxy=proxy, max_msg_size=0, decode_text=False)
                greeting = _decode((await socket.receive()).data[1:])
                link = Link(socket, (greeting["pingInterval"] + greeting["pingTimeout"]) / 1_000)
        except aiohttp.WSServerHandshakeError as problem:
            meaning = "so it is out of service" if problem.status == 503 else "not as a hub does"
            raise LinkDown(f"it answers HTTP {problem.status}, {meaning}") from None
        except aiohttp.ClientHttpProxyError as problem:
            raise LinkDown(f"the proxy answers HTTP {problem.status}") from None
        except aiohttp.ClientProxyConnectionError:
            raise LinkDown("the proxy does not answer") from None
        except aiohttp.ClientSSLError as problem:
            raise LinkDown(f"TLS failed: {problem.os_error}") from None
        except aiohttp.ClientConnectorDNSError:
            raise LinkDown("its name is unknown") from None
        except (aiohttp.ClientError, OSError):
            raise LinkDown("nothing answers there") from None
        except (msgspec.DecodeError, KeyError, TypeError):
            raise LinkDown("it does not greet as a hub does") from None
        link.write([b"40/chat,"])
        return link

    async def close(self) -> None:
        await self._http.close()
