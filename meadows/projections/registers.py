"""A register is a private stream that folds to one value for each key. It is small, and read whole at each start."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import ClassVar, Generic, TypeVar

from meadows.events.records import EventRecord, Record
from meadows.events.stream import Stream

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Register(ABC, Generic[K, V]):
    name: ClassVar[str]
    """The file is `private/NAME.jsonl`."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.values: dict[K, V] = {}

    @abstractmethod
    def key_of(self, record: Record) -> K | None:
        """None for a record that changes no value."""

    @abstractmethod
    def evolve(self, before: V | None, record: Record) -> V | None:
        """Returns a new value and leaves `before` as it is. None removes the key."""

    def restate(self, key: K, value: V, timestamp: str) -> EventRecord | None:
        """One record that folds to this value. A register that has them is written anew when it has grown."""
        return None

    def fold(self, record: Record) -> None:
        if (key := self.key_of(record)) is not None:
            if (value := self.evolve(self.values.get(key), record)) is None:
                self.values.pop(key, None)
            else:
                self.values[key] = value
