"""Staying connected: dial, sign in, read, and after any loss do it again, at the next address if there are several."""

import asyncio
import random
from collections.abc import Callable
from itertools import cycle
from typing import TYPE_CHECKING, Any, Protocol

from meadows.client.credentials import addresses_in
from meadows.client.outbox import STORAGE_TROUBLES, Log, Outgoing
from meadows.protocol import EventName, Refusal

if TYPE_CHECKING:
    from meadows.client.link import Link

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 3.0
_STEADY_SECONDS = 1.0
_SIGN_IN = 0
"""An ack number that the outbox never uses."""


class Listener(Protocol):
    def resumption(self) -> dict[str, Any]: ...
    def signed_in(self, ack: dict[str, Any], write: Callable[[list[bytes]], None]) -> None: ...
    def received(self, event: str, payload: Any) -> None: ...
    def acknowledged(self, number: int, ack: dict[str, Any]) -> None: ...
    def lost(self) -> None: ...


class Connection:
    def __init__(self, server_url: str, token: str, listener: Listener, log: Log) -> None:
        self.trouble = "it has not answered yet"
        """Why there is no connection."""
        self._urls = addresses_in(server_url)
        self._url = self._urls[0]
        self._token = token
        self._listener = listener
        self._log = log

    async def keep(self) -> None:
        """Ends only by being cancelled, or by raising the hub's refusal of the token."""
        from meadows.client.link import Dialler, LinkDown  # aiohttp is slow to import, and not every command dials

        dialler, clock = Dialler(has_choice=len(self._urls) > 1), asyncio.get_running_loop().time
        pause, complained = _FIRST_PAUSE_SECONDS, False
        try:
            for attempt, url in enumerate(cycle(self._urls), 1):
                self._url = url
                try:
                    link = await dialler.open(self._url)
                except LinkDown as reason:
                    self.trouble = str(reason)
                    if not complained:
                        self._log(
                            f"Waiting for the hub at {self._url}: {reason}. Is `meadows serve` running?", "WARNING"
                        )
                    complained = True
                else:
                    opened_at, complained = clock(), True
                    await self._converse(link)
                    self.trouble = "it hung up"
                    self._log(f"Lost the hub at {self._url}. Reconnecting.", "WARNING")
                    if clock() - opened_at > _STEADY_SECONDS:
                        pause = _FIRST_PAUSE_SECONDS
                if attempt % len(self._urls) == 0:
                    await asyncio.sleep(pause * random.uniform(0.5, 1))  # or a classroom would knock in step
                    pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
        finally:
            await dialler.close()

    async def _converse(self, link: "Link") -> None:
        listener = self._listener

        def on_event(event: str, payload: Any) -> None:
            listener.received(event, payload)
            if event == "auth_error" and payload["code"] not in ("auth_timeout", "already_authenticated"):
                raise Refusal(payload["code"], payload["error"])

        def on_ack(number: int, ack: dict[str, Any]) -> None:
            if number != _SIGN_IN:
                listener.acknowledged(number, ack)
                if not ack["ok"] and ack["code"] in STORAGE_TROUBLES and len(self._urls) > 1:
                    link.drop()  # Another hub may be able to write.
            elif "ok" not in ack:
                raise Refusal("old_hub", f"The hub at {self._url} confirms nothing, as in 0.1.0. Run `meadows serve`.")
            elif ack["ok"]:
                listener.signed_in(ack, link.write)
            else:
                raise Refusal(ack["code"], ack["error"])

        try:
            sign_in = Outgoing(EventName.AUTHENTICATE, {"token": self._token, **listener.resumption()})
            link.write([b"42/chat,%d%b" % (_SIGN_IN, sign_in.body)])
            await link.read(on_event, on_ack)
        finally:
            link.drop()
        listener.lost()
