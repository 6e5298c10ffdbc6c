"""The values that a group has beside its blocks. Each exists only once it is needed, and is loaded when asked for."""

from functools import lru_cache
from hashlib import blake2b
from typing import TypeVar

import msgspec

from meadows.index.values import Values

T = TypeVar("T")

MEMORY_SLOT = 1
FORMS_SLOT = 2
COMMANDS_SLOT = 3
CONCERNS_SLOT = 4


class Saved:
    def __init__(self, values: Values, first_key: int, slots: list[int]) -> None:
        self.slots = slots
        self._values = values
        self._first_key = first_key

    def get(self, slot: int, decoder: "msgspec.msgpack.Decoder[T]") -> T | None:
        return self._values.get(self._first_key + slot, decoder) if slot in self.slots else None

    def put(self, slot: int, value: object) -> None:
        if slot not in self.slots:
            self.slots.append(slot)
        self._values.put(self._first_key + slot, value)


@lru_cache(4_096)
def digest(*parts: str) -> int:
    """Stands for a key that users wrote, since the index holds none of their text."""
    return int.from_bytes(blake2b(msgspec.msgpack.encode(parts), digest_size=8).digest())
