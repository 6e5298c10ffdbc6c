"""A bare Socket.IO client, cheap enough to generate load with. Subclasses supply the transport."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import msgspec

EVENT = b"42/chat,"
_ACK = b"43/chat,1"
_ENTER = b"40/chat,"


def event_packet(event: str, payload: object) -> bytes:
    return EVENT + msgspec.json.encode([event, payload])


def event_prefix(event: str) -> bytes:
    """How a packet of this event begins. Its payload is the rest, but for the last byte."""
    return b'%b["%b",' % (EVENT, event.encode())


REFUSALS = tuple(event_prefix(event) for event in ("error", "auth_error", "rate_limited"))


def refusal(packet: bytes) -> ConnectionError:
    return ConnectionError(f"Refused: {packet[len(EVENT) : 300].decode(errors='replace')}")


class Link(ABC):
    """Events gather in `inbox` until `on_packets` is replaced."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.inbox: list[bytes] = []
        self.on_packets: Callable[[list[bytes]], None] = self._keep
        self.failure: Exception | None = None
        """Why the link has ended: it was closed, or `on_packets` raised this."""
        self._changed = asyncio.Event()

    @classmethod
    @abstractmethod
    async def open(cls, port: int) -> Self: ...

    @abstractmethod
    def send(self, packets: list[bytes]) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def emit(self, event: str, payload: object) -> None:
        self.send([event_packet(event, payload)])

    async def next(self, event: str, **fields: object) -> Any:
        """Takes the payload of the first such event that has these fields, waiting for it if need be."""

        def payload(packet: bytes) -> Any:
            return msgspec.json.decode(packet[len(EVENT) :])[1]

        return payload(await self._take(event_prefix(event), lambda packet: fields.items() <= payload(packet).items()))

    async def ask(self, event: str, payload: object, answer: str, **fields: object) -> Any:
        self.emit(event, payload)
        return await self.next(answer, **fields)

    async def call(self, event: str, payload: object) -> Any:
        """Returns the ack. Only one call may be under way."""
        self.send([EVENT + b"1" + msgspec.json.encode([event, payload])])
        return msgspec.json.decode((await self._take(_ACK, lambda _: True))[len(_ACK) :])[0]

    async def sign_in(self, token: str) -> None:
        await self._take(_ENTER, lambda _: True)
        self.emit("authenticate", {"token": token})
        await self._take(event_prefix("joined_group"), lambda _: True)
        self.inbox.clear()

    async def join(self, group_id: str) -> Any:
        return await self.ask("join_group", {"group_id": group_id}, "joined_group", group_id=group_id)

    async def subscribe(self, name: str, predicate: object, deliver: str) -> None:
        payload = {"name": name, "predicate": predicate, "scope": "global", "deliver": deliver}
        await self.ask("register_label_subscription", payload, "label_subscription_registered", name=name)

    def fail(self, problem: Exception) -> None:
        self.failure = self.failure or problem
        self._changed.set()
        self.close()

    def _answer(self, packet: bytes) -> None:
        """Takes one of Engine.IO's own packets."""
        if packet == b"2":
            self.send([b"3"])
        elif packet.startswith(b"0"):
            self.send([_ENTER])

    def _keep(self, packets: list[bytes]) -> None:
        self.inbox += packets
        self._changed.set()

    async def _take(self, prefix: bytes, fits: Callable[[bytes], bool]) -> bytes:
        while True:
            for at, packet in enumerate(self.inbox):
                if packet.startswith(prefix) and fits(packet):
                    return self.inbox.pop(at)
                if packet.startswith(REFUSALS):
                    raise refusal(self.inbox.pop(at))
            if self.failure:
                raise self.failure
            self._changed.clear()
            await self._changed.wait()
