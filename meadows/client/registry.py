"""What the hub has agreed to tell this client of, so that it can be asked for again on each connection.

A registration enters when the hub acknowledges it. Until then it is in the outbox, which keeps its order
against an unregistration of the same name.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from meadows.client.cursors import Cursor, Progress
from meadows.client.outbox import Log, Outgoing
from meadows.protocol import EventName

SUBSCRIBE = EventName.REGISTER_LABEL_SUBSCRIPTION
_UNDOES: dict[str, str] = {
    EventName.UNREGISTER_LABEL_SUBSCRIPTION: SUBSCRIBE,
    EventName.UNREGISTER_PATTERN: EventName.REGISTER_PATTERN,
}
EVENTS = frozenset({*_UNDOES, *_UNDOES.values(), EventName.REGISTER_BOT})


class Registry:
    def __init__(self, send: Callable[[Outgoing], None], log: Log) -> None:
        self.standing: dict[tuple[str, str], dict[str, Any]] = {}
        self.cursors: dict[str, Cursor] = {}
        self.skipping_old_calls: set[str] = set()
        self._reached: dict[str, dict[str, int]] = {}
        self.acknowledges = False
        """Commands flow before the registration's ack comes, so this is set as it is sent."""
        self._send = send
        self._log = log

    @property
    def progress(self) -> Progress | None:
        if not self.cursors:
            return None
        done, totals, caught_up = zip(*(cursor.progress for cursor in self.cursors.values()), strict=True)
        return Progress(sum(done), sum(totals), all(caught_up))

    def change(self, item: Outgoing, request: dict[str, Any]) -> None:
        name = request.get("name", "")
        if item.event == EventName.REGISTER_BOT:
            self.acknowledges = bool(request.get("acknowledges"))
        if _UNDOES.get(item.event, item.event) == SUBSCRIBE and name in self.cursors:
            self.cursors[name].muted = True  # its acks would move its successor
        item.when_done(partial(self._changed, request))
        self._send(item)

    def replay(self) -> list[Outgoing]:
        items = []
        for (event, name), request in self.standing.items():
            cursor = self.cursors.get(name) if event == SUBSCRIBE else None
            resumed = {**request, **cursor.resumption} if cursor else request
            items.append(item := Outgoing(event, resumed, passing=True))
            item.when_done(partial(self._replayed, request, cursor))
        return items

    def forget_positions(self) -> None:
        for cursor in self.cursors.values():
            cursor.muted = True
        self.cursors.clear()

    def _changed(self, request: dict[str, Any], item: Outgoing) -> None:
        name = request.get("name", "")
        if item.error and getattr(item.error, "code", "") != "closed":
            if name in self.cursors:
                self.cursors[name].muted = False
            return
        self.forget(_UNDOES.get(item.event, item.event), name)
        if not item.error and "reached" in item.value:
            self._reached[name] = item.value["reached"]
        if item.event not in _UNDOES:
            self.standing[item.event, name] = request
            if not item.error:
                self._follow(request, item.value)

    def _replayed(self, request: dict[str, Any], cursor: Cursor | None, item: Outgoing) -> None:
        if item.error:
            if getattr(item.error, "code", "") not in ("closed", "connection_lost"):
                self._log(f"Sending {item.event} again failed: {item.error}", "ERROR")
        elif cursor:
            cursor.registered(item.value, again=True)
        else:
            self._follow(request, item.value)

    def _follow(self, request: dict[str, Any], ack: dict[str, Any]) -> None:
        if "positions" in ack:
            name = request["name"]
            cursor = self.cursors[name] = Cursor(request, self._send, skips_old_calls=name in self.skipping_old_calls)
            cursor.news_after = self._reached.pop(name, {})
            cursor.registered(ack, again=False)

    def forget(self, event: str, name: str) -> None:
        self.standing.pop((event, name), None)
        if event == SUBSCRIBE and (cursor := self.cursors.pop(name, None)):
            cursor.muted = True
