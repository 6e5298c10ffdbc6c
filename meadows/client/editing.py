"""Edits of one message go one at a time, and of those that wait only the newest is sent.

A tally that changes 200 times in a second then costs the log, and each screen, a few edits.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from meadows.client.envelopes import Payload, encoded
from meadows.client.outbox import Outgoing

_PAUSE_SECONDS = 0.1


class _Waiting(NamedTuple):
    item: Outgoing
    request: Payload
    replaced: list[Outgoing]


class Edits:
    def __init__(self, send: Callable[[Outgoing], None]) -> None:
        self._send = send
        self._next: dict[str, _Waiting | None] = {}
        """It has an entry for each message that was edited a moment ago."""

    @property
    def waiting(self) -> list[Outgoing]:
        return [each.item for each in self._next.values() if each]

    def add(self, item: Outgoing, request: Payload) -> None:
        message_id = request["message_id"]
        if message_id not in self._next:
            self._begin(message_id, item)
        elif earlier := self._next[message_id]:
            earlier.replaced.append(earlier.item)
            self._next[message_id] = _Waiting(item, earlier.request | request, earlier.replaced)
        else:
            self._next[message_id] = _Waiting(item, request, [])

    def abandon(self, reason: Exception) -> None:
        abandoned, self._next = self._next, {}
        for waiting in filter(None, abandoned.values()):
            for item in (*waiting.replaced, waiting.item):
                item.fail(reason)

    def _begin(self, message_id: str, item: Outgoing) -> None:
        loop, session = asyncio.get_running_loop(), self._next
        due, self._next[message_id] = loop.time() + _PAUSE_SECONDS, None
        item.when_done(lambda _: loop.call_later(max(0, due - loop.time()), self._proceed, message_id, session))
        self._send(item)

    def _proceed(self, message_id: str, session: object) -> None:
        if session is self._next and (waiting := self._next.pop(message_id)):
            item = waiting.item
            item.when_done(partial(_pass_on, waiting.replaced))
            try:
                item.body = encoded((item.event, waiting.request))
            except Exception as error:  # A text and a form that each fitted may not fit together.
                item.fail(error)
            else:
                self._begin(message_id, item)


def _pass_on(replaced: list[Outgoing], item: Outgoing) -> None:
    for each in replaced:
        if item.error:
            each.fail(item.error)
        else:
            each.succeed(item.value)
