"""The chat messages that concern someone, filed so that the newest are found without a walk through the log.

Each block has its own by key, and points to the block before it that has any for the same bucket of keys. So all that
a group keeps beside its blocks is one seq for each bucket, however many names people make up.
"""

from collections.abc import Iterator

import msgspec

from meadows.projections.blocks import IN_BLOCK, Blocks
from meadows.projections.saved import CONCERNS_SLOT, Saved, digest
from meadows.protocol.text import folded

_BUCKETS = 1 << 14
_NEWEST = msgspec.msgpack.Decoder(dict[int, int])

OF_EVERYONE = digest("everyone")


def of_handle(handle: str) -> int:
    return digest("handle", folded(handle))


def of_recipient(user_id: str) -> int:
    return digest("recipient", user_id)


def of_author(number: int) -> int:
    """For replies, by the author's number in the roster. No digest is that small."""
    return number


class Concerns:
    def __init__(self, blocks: Blocks, saved: Saved) -> None:
        self._blocks = blocks
        self._saved = saved

    def add(self, key: int, seq: int) -> None:
        block, bucket = self._blocks.to_change(seq), key % _BUCKETS
        if (seqs := block.concerns.setdefault(key, []))[-1:] != [seq]:
            seqs.append(seq)
        if bucket not in block.earlier_concerns:
            newest = self._saved.get(CONCERNS_SLOT, _NEWEST) or {}
            block.earlier_concerns[bucket], newest[bucket] = newest.get(bucket, 0), seq
            self._saved.put(CONCERNS_SLOT, newest)

    def after(self, key: int, floor: int) -> Iterator[int]:
        """Newest first."""
        bucket = key % _BUCKETS
        within = (self._saved.get(CONCERNS_SLOT, _NEWEST) or {}).get(bucket, 0)
        while within and within | IN_BLOCK > floor:
            block = self._blocks.of(within)
            yield from (seq for seq in reversed(block.concerns.get(key, ())) if seq > floor)
            within = block.earlier_concerns[bucket]
