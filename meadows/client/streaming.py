"""Sending a message while it is still being written. Its pieces are shown at once, and only the whole is stored."""

import asyncio
from collections.abc import AsyncIterable, Iterator
from contextlib import suppress
from typing import TypeGuard

from meadows.client.core import Core
from meadows.client.envelopes import Payload, encoded
from meadows.client.outbox import Outgoing
from meadows.protocol import EventName, Refusal, limits

Pieces = Iterator[str] | AsyncIterable[str]

_PAUSE_SECONDS = 0.025
"""Pieces that come quicker than this share a frame."""
_BROKEN_OFF = " […]"


def is_stream(content: object) -> TypeGuard[Pieces]:
    return not isinstance(content, str) and isinstance(content, (Iterator, AsyncIterable))


class Stream:
    """`item` is the finished message, as yet without its content."""

    def __init__(self, core: Core, item: Outgoing, envelope: Payload) -> None:
        self._core = core
        self._item = item
        self._envelope = envelope
        self._pieces: list[str] = []
        self._chars = 0
        self._has_begun = False
        self._shown = 0
        self._is_live = True
        self._link: int | None = None
        self._timer: asyncio.TimerHandle | None = None

    def stream(self, pieces: Iterator[str]) -> Payload:
        try:
            for piece in pieces:
                self._write(piece)
        except Exception:
            self._break_off()
            raise
        return self._finish("").result() if self._has_begun else {}

    async def stream_async(self, pieces: AsyncIterable[str]) -> Payload:
        try:
            async for piece in pieces:
                self._write(piece)
                await asyncio.sleep(0)  # A source that never waits must not keep the loop from the socket.
        except Exception:
            self._break_off()
            raise
        return await self._finish("") if self._has_begun else {}

    def _write(self, piece: str | None) -> None:
        if piece is None or piece == "":  # Streaming APIs give these between their texts.
            return
        if not isinstance(piece, str):
            raise TypeError(f"A stream is made of text, and this piece is a {type(piece).__name__}.")
        if self._core.ended.done:
            raise Refusal("closed", "The client has disconnected.")
        if self._chars + len(piece) > limits.CONTENT_CHARS:
            raise Refusal("content_too_large", f"A message may hold {limits.CONTENT_CHARS:,} characters. Stream less.")
        encoded(piece)  # Text that cannot be sent is refused here, where its author hears of it.
        self._chars += len(piece)
        self._pieces.append(piece)
        self._has_begun = self._has_begun or not piece.isspace()
        if self._has_begun:
            self._core.bridge.soon(self._show)

    def _break_off(self) -> None:
        """People have read the beginning, so it stays, and is marked as cut short."""
        if self._has_begun:
            with suppress(Refusal):
                self._finish(_BROKEN_OFF)

    def _finish(self, mark: str) -> Outgoing:
        self._core.bridge.soon(self._stop_showing)
        self._envelope["content"] = "".join(self._pieces)[: limits.CONTENT_CHARS - len(mark)] + mark
        self._item.body = encoded((self._item.event, self._envelope))
        self._core.submit(self._item, self._item.lane, self._core.outbox.add)
        return self._item

    def _show(self) -> None:
        core, count = self._core, len(self._pieces)
        if self._timer or count == self._shown:
            return
        # A lost connection has broken the stream. Its readers wait for the whole message.
        self._link = self._link or core.links
        self._is_live = self._is_live and core.connected and self._link == core.links
        if self._is_live:
            place: Payload = {key: self._envelope[key] for key in ("id", "group_id", "to") if key in self._envelope}
            text, self._shown = "".join(self._pieces[self._shown : count]), count
            core.outbox.add(piece := Outgoing(EventName.STREAM_MESSAGE, {**place, "text": text}, passing=True))
            piece.when_done(lambda _: self._stop_showing() if piece.error else None)
            self._timer = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._show_more)

    def _show_more(self) -> None:
        self._timer = None
        self._show()

    def _stop_showing(self) -> None:
        self._is_live = False
