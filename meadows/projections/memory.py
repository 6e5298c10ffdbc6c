"""Which record holds the present value of each key of each bot's memory in a group."""

from collections.abc import Collection

import msgspec

from meadows.events.records import MemorySet
from meadows.projections.saved import MEMORY_SLOT, Saved, digest
from meadows.protocol import limits

_DECODER = msgspec.msgpack.Decoder(dict[str, dict[int, int]])


class Memory:
    def __init__(self, saved: Saved) -> None:
        self._saved = saved

    def fold(self, record: MemorySet) -> None:
        by_bot = self._saved.get(MEMORY_SLOT, _DECODER) or {}
        seqs = by_bot.setdefault(record.user_id, {})
        seqs.pop(digest(record.key), None)  # So that the seqs stay in ascending order.
        if record.value is not msgspec.UNSET:
            seqs[digest(record.key)] = record.seq
        self._saved.put(MEMORY_SLOT, by_bot)

    def seqs(self, user_id: str) -> Collection[int]:
        return self._of(user_id).values()

    def is_full(self, user_id: str, key: str) -> bool:
        return len(seqs := self._of(user_id)) >= limits.MEMORY_KEYS and digest(key) not in seqs

    def _of(self, user_id: str) -> dict[int, int]:
        return (self._saved.get(MEMORY_SLOT, _DECODER) or {}).get(user_id, {})
