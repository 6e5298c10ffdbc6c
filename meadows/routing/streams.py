"""Messages that are being written piece by piece. Nothing of them is stored until the whole message is sent."""

import asyncio
import time
from dataclasses import dataclass

from meadows.protocol import EventName, Refusal, limits
from meadows.protocol.commands import StreamMessage
from meadows.reader import Audience
from meadows.routing import frames
from meadows.routing.connection import Connection
from meadows.routing.room import Room
from meadows.routing.rooms import Rooms


@dataclass(slots=True)
class _Stream:
    writer: Connection
    room: Room
    audience: Audience
    to: list[str] | None
    """The first piece settles who hears the rest."""
    length: int = 0
    written_at: float = 0.0
    timer: asyncio.TimerHandle | None = None


class Streams:
    def __init__(self, rooms: Rooms) -> None:
        self.open: dict[str, _Stream] = {}
        self._rooms = rooms
        self._by_owner: dict[str, set[str]] = {}

    def owner_of(self, message_id: str) -> str | None:
        return stream.writer.claims.sub if (stream := self.open.get(message_id)) else None

    def add(self, writer: Connection, room: Room, piece: StreamMessage) -> None:
        claims = writer.claims
        stream = self.open.get(piece.id) or self._begin(writer, room, piece)
        if stream.writer.claims.sub != claims.sub or stream.room is not room:
            raise Refusal("id_taken", "Another message is being streamed under this id. Use a new one.")
        if stream.length + len(piece.text) > limits.CONTENT_CHARS:
            raise Refusal("content_too_large", f"Content may hold {limits.CONTENT_CHARS:,} characters. Split it up.")
        author = {"user_id": claims.sub, "bot_name" if claims.is_bot else "username": claims.name}
        to = {} if stream.to is None else {"to": stream.to}
        self._tell(EventName.MESSAGE_STREAMING, piece.id, text=piece.text, offset=stream.length, **author, **to)
        stream.writer, stream.written_at = writer, time.monotonic()
        stream.length += len(piece.text)

    def end(self, message_id: str) -> None:
        if stream := self.open.pop(message_id, None):
            self._by_owner[stream.writer.claims.sub].discard(message_id)
            if stream.timer:
                stream.timer.cancel()

    def break_off(self, message_id: str) -> None:
        self._tell(EventName.STREAM_BROKEN, message_id)
        self.end(message_id)

    def break_all(self, writer: Connection) -> None:
        for message_id in [
            each for each in self._by_owner.get(writer.claims.sub, ()) if self.open[each].writer is writer
        ]:
            self.break_off(message_id)

    def _begin(self, writer: Connection, room: Room, piece: StreamMessage) -> _Stream:
        if len(own := self._by_owner.setdefault(writer.claims.sub, set())) >= limits.STREAMS_PER_IDENTITY:
            raise Refusal(
                "too_many_streams",
                f"One identity may stream {limits.STREAMS_PER_IDENTITY:,} messages at once. Finish some.",
            )
        audience = writer.reader.audience_for(room.id, piece.to)
        stream = self.open[piece.id] = _Stream(writer, room, audience, piece.to, written_at=time.monotonic())
        own.add(piece.id)
        self._watch(piece.id)
        return stream

    def _watch(self, message_id: str) -> None:
        stream = self.open[message_id]
        if (left := stream.written_at + limits.STREAM_SILENCE_SECONDS - time.monotonic()) > 0:
            stream.timer = asyncio.get_running_loop().call_later(left, self._watch, message_id)
        else:
            self.break_off(message_id)

    def _tell(self, event: EventName, message_id: str, **fields: object) -> None:
        stream = self.open[message_id]
        frame = frames.event(event, {"id": message_id, "group_id": stream.room.id, **fields})
        stream.writer.outboxes.broadcast(self._rooms.listeners_in(stream.room, stream.audience), frame)
