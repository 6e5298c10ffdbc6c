"""The private streams. Each folds to the latest value for a key."""

from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from meadows.events.records import (
    FORMAT,
    Event,
    Invited,
    NtfyPrefsSaved,
    PositionsForgotten,
    PositionsMoved,
    Record,
    StreamOpened,
    TokensRevoked,
)
from meadows.events.stream import Stream

V = TypeVar("V")


class Register(Generic[V]):
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.values: dict[Any, V] = {}

    def records_for(self, event: Event) -> list[Record]:
        """The event, after the opening record if it is the stream's first."""
        opening = [] if self.stream.last_seq else [StreamOpened(timestamp=event.timestamp, format=FORMAT)]
        return [*opening, event]

    def fold(self, record: Record) -> V | None:
        key = _key(record)
        before = self.values.get(key)
        self._set(key, _evolve(before, record))
        return before

    def unfold(self, record: Record, memo: V | None) -> None:
        self._set(_key(record), memo)

    def _set(self, key: Hashable, value: V | None) -> None:
        if value is None:
            self.values.pop(key, None)
        else:
            self.values[key] = value


def _key(record: Record) -> Hashable:
    if isinstance(record, (PositionsMoved, PositionsForgotten)):
        return record.user_id, record.name
    return getattr(record, "user_id", None)


def _evolve(before: Any, record: Record) -> Any:
    match record:
        case PositionsMoved():
            return {**(before or {}), **record.positions}
        case Invited():
            return before or record.invited_by
        case TokensRevoked():
            return max(before or 0.0, record.issued_until)
        case NtfyPrefsSaved():
            return record
    return None
