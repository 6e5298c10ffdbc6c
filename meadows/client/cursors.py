"""How far a subscription over history has come: what has arrived, what is done, and what the hub has been told."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from meadows.client.outbox import Outgoing
from meadows.client.running import Delivery
from meadows.protocol import EventName
from meadows.protocol.names import GENERAL
from meadows.protocol.room_events import position_in

WINDOW = 1_000
_ACK_RECORDS = WINDOW // 4
_ACK_SECONDS = 0.2  # Each ack of a durable subscription is a record on the hub's disk.


class Progress(NamedTuple):
    """Of the records that were there when the subscriptions began."""

    done: int
    total: int
    caught_up: bool


class Cursor:
    """Acks are cumulative and handlers finish in any order, so a position moves only over an unbroken run."""

    def __init__(self, request: dict[str, Any], send: Callable[[Outgoing], None], *, skips_old_calls: bool) -> None:
        self.name: str = request["name"]
        self.starts: dict[str, int] = {}
        self.ends: dict[str, int] = {}
        """By group, where the log ended when the subscription began."""
        self.done: dict[str, int] = {}
        self.news_after: dict[str, int] = {}
        """After a rewind, where the earlier position stood. What lies beyond that was never handled."""
        self.muted = False
        self._replayed = False
        self._send = send
        self._is_acknowledged = bool(request.get("durable") or request.get("window"))
        events = ("message", "label_assigned")
        self._delivery_names = {event: f"{event} {self.name}" if request.get("durable") else "" for event in events}
        self._retries = bool(request.get("durable") or request.get("from"))
        self._in_two_frames = request.get("deliver") == "both"
        self._skips_old_calls = skips_old_calls
        self._request = request
        self._reads_history = False
        self._arrived: dict[str, int] = {}
        self._as_of = self._since = ""
        self._open: dict[str, deque[tuple[int, Delivery | None]]] = {}
        self._untold: set[str] = set()
        self._untold_records = 0
        self._told_at = 0.0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def progress(self) -> Progress:
        spans = [(self.starts[group], self.done[group], end) for group, end in self.ends.items()]
        is_busy = any(entries and entries[0][0] <= self.ends.get(group, 0) for group, entries in self._open.items())
        return Progress(
            sum(min(done, end) - start for start, done, end in spans),
            sum(end - start for start, _, end in spans),
            self._replayed and not is_busy,
        )

    @property
    def resumption(self) -> dict[str, Any]:
        """What to register with on the next connection."""
        return {"from": self._arrived, "as_of": self._as_of, "since": self._since}

    def registered(self, ack: dict[str, Any], *, again: bool) -> None:
        if not again:
            self.starts, self.ends, self._since = ack["positions"], ack["last_seqs"], ack["since"]
            self.done, self._arrived = dict(self.starts), dict(self.starts)
            self._reads_history = bool(self._request.get("from")) and not self._has_resumed()
        self._as_of = ack["timestamp"]
        if again:
            for group_id, seq in ack["rewound_to"].items():
                self.rewind(group_id, seq)
            self._untold.update(self.done.keys() & ack["positions"].keys())
            self._tell_soon()

    def rewind(self, group_id: str, seq: int) -> None:
        """The group has another history after this seq."""
        for positions in (self._arrived, self.done):
            if positions.get(group_id, 0) > seq:
                positions[group_id] = seq
        while (entries := self._open.get(group_id)) and entries[-1][0] > seq:
            entries.pop()

    def admit(self, event: str, frame: dict[str, Any], delivery: Delivery) -> bool:
        """Whether to hand the frame on. A durable subscription may get a record again after a reconnect."""
        group_id, (seq, timestamp) = frame["group_id"], position_in(frame)
        if seq <= self._arrived.get(group_id, 0):
            self._untold.add(group_id)  # It takes up room in the window all the same.
            self._tell_soon()
            return False
        if timestamp > self._as_of:
            self._as_of = timestamp
        delivery.retries, delivery.is_bounded = self._retries, self._is_acknowledged
        delivery.name = self._delivery_names[event]
        delivery.when_finished(partial(self._advance, group_id))
        self._note(group_id, seq - (self._in_two_frames and event == "message"), delivery)
        is_old = seq <= self.ends.get(group_id, 0)
        delivery.is_from_history = is_old and self._reads_history
        delivery.is_news = seq > self.news_after.get(group_id, seq)
        return not (is_old and self._skips_old_calls and frame.get("type") in ("rpc_request", "form_submission"))

    def replayed(self, positions: dict[str, int], timestamp: str) -> None:
        """Also moves over the stretches in which nothing matched."""
        self._replayed, self._as_of = True, max(self._as_of, timestamp)
        for group_id, seq in positions.items():
            if seq > self._arrived.get(group_id, 0):
                self._note(group_id, seq, None)
                self._advance(group_id)

    def tell(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._told_at = time.monotonic()
        untold, self._untold, self._untold_records, self._timer = self._untold, set(), 0, None
        for group_id in untold if self._is_acknowledged and not self.muted else ():
            payload = {"name": self.name, "group_id": group_id, "seq": self.done.get(group_id, 0)}
            self._send(Outgoing(EventName.ACK_SUBSCRIPTION, payload, passing=True))

    def _has_resumed(self) -> bool:
        """Whether the hub had a position for it. What a bot missed while it was down is news, and not history."""
        asked = self._request["from"]
        if asked == "start":
            asked = {self._request.get("group_id") or GENERAL: 0}
        is_new = not self._request.get("durable") or self._skips_old_calls  # A rewind forgets the position first.
        return not is_new and any(self.starts.get(group_id, 0) > seq for group_id, seq in asked.items())

    def _note(self, group_id: str, seq: int, delivery: Delivery | None) -> None:
        self._arrived[group_id] = seq
        if group_id not in self._open:
            self._open[group_id] = deque()
        self._open[group_id].append((seq, delivery))

    def _advance(self, group_id: str) -> None:
        entries = self._open.get(group_id)
        while entries and not ((delivery := entries[0][1]) and delivery.pending):
            self.done[group_id] = entries.popleft()[0]
            self._untold.add(group_id)
            self._untold_records += 1
        if self._untold_records >= _ACK_RECORDS:
            self.tell()
        elif self._untold:
            self._tell_soon()

    def _tell_soon(self) -> None:
        if self._timer is None and self._is_acknowledged and not self.muted:
            # After a quiet time it goes at once, so that a crash repeats as little as can be.
            pause = max(0.0, self._told_at + _ACK_SECONDS - time.monotonic())
            self._timer = asyncio.get_running_loop().call_later(pause, self.tell)
