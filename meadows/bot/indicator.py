"""Showing that a bot is typing."""

import asyncio
from contextlib import suppress
from typing import Self

from meadows.client import MeadowClient, Refusal
from meadows.protocol import EventName

_REPEAT_SECONDS = 1.5
"""The hub passes on one notice a second, and clients show each for three."""


class Typing:
    """For `with` or `async with`. Without a group it shows nothing."""

    def __init__(self, client: MeadowClient, group_id: str | None) -> None:
        self._client = client
        self._group_id = group_id
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> Self:
        self._client.soon(self._announce)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.soon(self._stop)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _announce(self) -> None:
        if self._group_id and not self._client.closed:
            self._timer = asyncio.get_running_loop().call_later(_REPEAT_SECONDS, self._announce)
            with suppress(Refusal):  # A full outbox has better things to send.
                if self._client.connected:
                    self._client.post(EventName.TYPING, {"group_id": self._group_id})
