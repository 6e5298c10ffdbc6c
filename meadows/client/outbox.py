"""What has been sent and not yet acknowledged. It outlives connections, rate limits and a full disk."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from enum import Enum, auto
from functools import partial
from itertools import count
from operator import attrgetter
from typing import Any

import msgspec

from meadows.client.envelopes import encoded
from meadows.client.head_start import HeadStart
from meadows.client.receipts import Receipt
from meadows.protocol import EventName, Refusal, new_message_id

BACKLOG_EVENTS = 100_000
BACKLOG_BYTES = 100_000_000
HELD_EVENTS = 1_000
STORAGE_TROUBLES = ("storage_failed", "interrupted")
"""After the first nothing has been stored, and after the second nobody knows."""

# Enough to keep the hub busy. More would only delay a heartbeat's answer.
_FLIGHT_EVENTS = 1_024
_FLIGHT_BYTES = 4_000_000
_STORAGE_RETRY_SECONDS = 1.0
_UNSAFE_TO_REPEAT = frozenset(
    {
        EventName.ADD_REACTION,
        EventName.CREATE_GROUP,
        EventName.DELETE_GROUP,
        EventName.ERASE,
        EventName.PURGE,
        EventName.REQUEST_USER_JWT,
        EventName.REQUEST_BOT_JWT,
        EventName.RENEW_INVITE,
    }
)

_by_number = attrgetter("number")

Interceptor = Callable[[str, Any], dict[str, Any] | None]
"""Takes an event and its payload. It may return an ack, with any `reply` in it, to stand for the hub's."""
Log = Callable[[str, str], None]
"""Takes a message and a level's name."""


class Lane(Enum):
    """The hub limits each separately, so one that must wait does not hold up the others.

    The replies to one message have a lane too, which goes by that message's id.
    """

    CHAT = auto()
    CALLS = auto()
    FREE = auto()


class Outgoing(Receipt[dict[str, Any]]):
    """An event on its way. Its value is the hub's ack."""

    __slots__ = ("body", "event", "key", "lane", "number", "passing", "renamable", "reply", "successor")

    def __init__(self, event: str, payload: object, lane: Lane | str = Lane.FREE, *, passing: bool = False) -> None:
        super().__init__()
        self.body = encoded((event, payload))
        self.event = event
        self.lane = lane
        self.passing = passing
        """It means something on this connection only."""
        self.number = 0
        self.key: Hashable = None
        """What it sets. Once a later event sets the same, this one is not sent again over that."""
        self.successor: Outgoing | None = None
        self.renamable: dict[str, Any] | None = None
        """Its envelope, if someone else could work its id out and take it first."""
        self.reply: Any = None
        """The frame that answered it, if one was expected."""


class Outbox:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._write: Callable[[list[bytes]], None] | None = None
        self._numbers = count(1)
        self._queue: deque[Outgoing] = deque()
        self._in_flight: dict[int, Outgoing] = {}
        self._held: dict[Lane | str, list[Outgoing]] = {}
        self._timers: dict[Lane | str, asyncio.TimerHandle] = {}
        self._latest: dict[Hashable, Outgoing] = {}
        self._flight_bytes = 0
        self._due = False
        self._head_start = HeadStart()
        self._last_registration = 0
        """Nothing is sent behind it until its ack: the hub takes a response only from a bot that offers the service."""
        self.interceptor: Interceptor | None = None
        self.events = 0
        self.bytes = 0
        self.total = 0
        """How many have ever been added."""

    @property
    def full(self) -> bool:
        return self.events >= BACKLOG_EVENTS or self.bytes >= BACKLOG_BYTES

    def is_jammed(self, lane: Lane | str) -> bool:
        return bool(self._held) and lane is not Lane.FREE and len(self._held.get(lane, ())) >= HELD_EVENTS

    def unfinished(self) -> list[Outgoing]:
        held = [item for items in self._held.values() for item in items]
        return sorted([*self._in_flight.values(), *self._queue, *held], key=_by_number)

    def add(self, item: Outgoing) -> None:
        self._count_in(item)
        if item.key:
            if earlier := self._latest.get(item.key):
                earlier.successor = item
            self._latest[item.key] = item
        if self._held and item.lane in self._held and item.lane is not Lane.FREE:
            self._held[item.lane].append(item)
        else:
            self._queue.append(item)
            if len(self._queue) == self._head_start.events > len(self._in_flight):
                self._send()
            else:
                self._send_soon()

    def add_direct(self, item: Outgoing, user_id: str, envelope: dict[str, Any]) -> None:
        """Opens the conversation first. The hub answers in order, so such messages keep theirs."""

        def opened(opening: Outgoing) -> None:
            try:
                envelope["group_id"] = opening.result()["group_id"]
                item.body = encoded((item.event, envelope))
            except Refusal as refusal:
                self._count_in(item)
                self._fail(item, refusal)
            else:
                self.add(item)

        self.add(opening := Outgoing(EventName.OPEN_DIRECT, {"user_id": user_id}))
        opening.when_done(opened)

    def attach(self, write: Callable[[list[bytes]], None], first: list[Outgoing]) -> None:
        # A position from before this connection may be one in a history that the hub no longer has.
        for item in self._queue:
            if item.passing and item.event == EventName.ACK_SUBSCRIPTION:
                item.fail(Refusal("connection_lost", "The connection was lost before this was sent."))
        for item in first:
            self._count_in(item)
            self._last_registration = item.number
        self._queue.extendleft(reversed(first))
        self._write = write
        self._send()

    def detach(self) -> None:
        """What was in flight goes again on the next connection, where that is safe."""
        in_doubt, waiting = list(self._in_flight.values()), list(self._queue)
        self._write, self._in_flight, self._flight_bytes, self._queue = None, {}, 0, deque()
        lost = Refusal("connection_lost", "The connection was lost before the hub answered. See if this took effect.")
        for items, unsafe in ((in_doubt, _UNSAFE_TO_REPEAT), (waiting, frozenset())):
            for item in items:
                if item.passing or item.event in unsafe:
                    self._fail(item, lost)
                else:
                    self._queue.append(item)

    def abandon(self, reason: Refusal) -> None:
        items = self.unfinished()
        for timer in self._timers.values():
            timer.cancel()
        self._write, self._in_flight, self._flight_bytes, self._queue = None, {}, 0, deque()
        self._held, self._timers, self._latest, self._due = {}, {}, {}, False
        self.events = self.bytes = 0
        for item in items:
            item.fail(reason)
        unnoticed = [item for item in items if not (item.watched or item.passing or "register" in item.event)]
        if unnoticed:
            self._log(f"Stopped with {len(unnoticed):,} sends that the hub had not confirmed.", "WARNING")

    def acknowledged(self, number: int, ack: dict[str, Any]) -> None:
        if (item := self._in_flight.pop(number, None)) is None:
            return
        self._flight_bytes -= len(item.body)
        if self._queue:
            self._send_soon()
        if ack["ok"]:
            self._count_out(item)
            item.succeed(ack)
        elif ack["code"] == "rate_limited":
            self._hold(item, ack["retry_after"], ack["error"])
        elif ack["code"] == "storage_failed" or (ack["code"] == "interrupted" and item.event not in _UNSAFE_TO_REPEAT):
            self._hold(item, _STORAGE_RETRY_SECONDS, ack["error"])
        elif ack["code"] == "id_taken" and item.renamable:
            item.renamable["id"] = new_message_id()
            self._count_out(item)
            item.body, item.renamable = encoded((item.event, item.renamable)), None
            self.add(item)
        else:
            self._fail(item, Refusal(**{name: value for name, value in ack.items() if name != "ok"}))

    def _hold(self, item: Outgoing, seconds: float, reason: str) -> None:
        if item.lane not in self._held:
            if isinstance(item.lane, Lane) or not self._held:
                self._log(f"{reason} What is held up will be sent again in {seconds:g} s.", "WARNING")
            self._held[item.lane] = []
            self._timers[item.lane] = asyncio.get_running_loop().call_later(seconds, self._release, item.lane)
        self._held[item.lane].append(item)

    def _release(self, lane: Lane | str) -> None:
        del self._timers[lane]
        held = sorted(self._held.pop(lane), key=_by_number)
        self._queue.extendleft(item for item in reversed(held) if not item.successor)
        for item in held:  # These come second, since their callbacks may send.
            if item.successor:
                self._count_out(item)
                item.successor.when_done(partial(_overtaken, item))
        self._send()

    def _send_soon(self) -> None:
        if not self._due and self._write:
            self._due = True
            asyncio.get_running_loop().call_soon(self._send_rest)

    def _send_rest(self) -> None:
        self._due = False
        self._send()
        self._head_start.note_burst(len(self._in_flight))

    def _send(self) -> None:
        if not self._write:
            return
        queue, in_flight, held, packets = self._queue, self._in_flight, self._held, []
        while queue and len(in_flight) < _FLIGHT_EVENTS and self._flight_bytes < _FLIGHT_BYTES:
            if self._last_registration in in_flight:
                break
            item = queue.popleft()
            if item.done:  # its sender has given up on it
                self._count_out(item)
            elif held and item.lane in held and item.lane is not Lane.FREE:
                held[item.lane].append(item)
            else:
                in_flight[item.number] = item
                self._flight_bytes += len(item.body)
                if self.interceptor and (ack := self.interceptor(*msgspec.json.decode(item.body))):
                    item.reply = ack.pop("reply", None)
                    asyncio.get_running_loop().call_soon(self.acknowledged, item.number, ack)
                else:
                    packets.append(b"42/chat,%d%b" % (item.number, item.body))
        if packets:
            self._write(packets)

    def _fail(self, item: Outgoing, refusal: Refusal) -> None:
        self._count_out(item)
        item.fail(refusal)
        if not item.watched and not item.passing:
            self._log(f"Sending {item.event} failed: {refusal.error}", "ERROR")

    def _count_in(self, item: Outgoing) -> None:
        self.total = item.number = next(self._numbers)
        self.events += 1
        self.bytes += len(item.body)

    def _count_out(self, item: Outgoing) -> None:
        self.events -= 1
        self.bytes -= len(item.body)
        if item.key and not item.successor:
            del self._latest[item.key]


def _overtaken(item: Outgoing, _: object) -> None:
    item.fail(Refusal("overtaken", "A later change took this one's place."))


async def all_finished(receipts: Iterable[Receipt[Any]]) -> None:
    for receipt in receipts:
        if not receipt.done:
            await receipt.finished()
