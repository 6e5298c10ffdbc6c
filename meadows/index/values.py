"""The folds' values by key. A changed one stays in memory until it is saved, and a bounded number stay after that."""

from array import array
from collections import OrderedDict
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from meadows.index.database import Database

T = TypeVar("T")

# An array is loaded in one copy, where a list needs an object for each number.
if TYPE_CHECKING:
    Numbers = array[int]
else:
    Numbers = array

_CACHED_BYTES = 5_000_000
"""As encoded. In memory they take three to eight times as much."""

encode = msgspec.msgpack.Encoder(enc_hook=lambda each: msgspec.msgpack.Ext(ord(each.typecode), each.tobytes())).encode


def decoder_with_numbers(kind: type[T]) -> "msgspec.msgpack.Decoder[T]":
    return msgspec.msgpack.Decoder(kind, dec_hook=lambda _, stored: array(chr(stored.code), stored.data))


class Values:
    def __init__(self, database: Database) -> None:
        self.unsaved: dict[int, Any] = {}
        self._database = database
        self.held: dict[int, Any] = {}
        self._saving: dict[int, int] = {}
        self._evictable: OrderedDict[int, int] = OrderedDict()
        """The encoded size of each held value that the database has too, oldest first."""
        self._evictable_bytes = 0

    def get(self, key: int, decoder: "msgspec.msgpack.Decoder[T]") -> T:
        """For reading. Whoever changes the value must `put` it back before asking for another."""
        value: T | None = self.held.get(key)
        if value is None:
            encoded = self._database.value(key)
            value = self.held[key] = decoder.decode(encoded)
            self._let_go(key, len(encoded))
        return value

    def put(self, key: int, value: object) -> None:
        if key not in self.unsaved:
            self._evictable_bytes -= self._evictable.pop(key, 0)
        self.held[key] = self.unsaved[key] = value

    def drop(self, first: int, last: int) -> None:
        for key in [key for key in self.held if first <= key <= last]:
            del self.held[key]
            self.unsaved.pop(key, None)
            self._saving.pop(key, None)
            self._evictable_bytes -= self._evictable.pop(key, 0)

    def begin_save(self) -> list[tuple[int, bytes]]:
        rows = [(key, encode(value)) for key, value in self.unsaved.items()]
        self._saving, self.unsaved = {key: len(encoded) for key, encoded in rows}, {}
        return rows

    def end_save(self, *, succeeded: bool) -> None:
        saving, self._saving = self._saving, {}
        for key, size in saving.items():
            if not succeeded:
                self.unsaved[key] = self.held[key]
            elif key not in self.unsaved:
                self._let_go(key, size)

    def _let_go(self, key: int, size: int) -> None:
        while self._evictable and self._evictable_bytes + size > _CACHED_BYTES:
            oldest = next(iter(self._evictable))
            self._evictable_bytes -= self._evictable.pop(oldest)
            del self.held[oldest]
        self._evictable[key] = size
        self._evictable_bytes += size
