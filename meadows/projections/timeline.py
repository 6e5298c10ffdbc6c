"""What kind of record each seq is, and where its line lies."""

from collections.abc import Iterator
from typing import Final

from msgspec import Struct

from meadows.projections.blocks import BLOCK_BITS, BLOCK_RECORDS, IN_BLOCK, Block, Blocks

# The kinds. They are plain integers because each record of a log passes here, and an enum would double the cost.
OTHER: Final = 0
MESSAGE: Final = 1
LABELS: Final = 2
REACTION: Final = 3
REMOVAL: Final = 4
CHANGE: Final = 5
"""An edit, the closing of a form, or an answer's result."""
UNLISTED: Final = 8
"""Added to the kind of an RPC message or a form's answer, and to that of each annotation on one."""
MESSAGE_KINDS: Final = (MESSAGE, MESSAGE | UNLISTED)

# The marks, of which a record may have several.
REMOVED: Final = 1
"""A message that was removed, the labels on it, or a reaction that was taken back."""
QUOTING: Final = 2
LABELLED: Final = 4
"""A message that was sent with labels of its own."""
RESTRICTED: Final = 8
"""A message that is not for the whole group, or an annotation on one."""
EDITED: Final = 16
CLOSED: Final = 32
ANSWERED: Final = 64
OUTDATED: Final = 128
"""It was stored without its mentions, or with another spelling of its emoji."""


def kinds(*wanted: int, unlisted_too: bool = False) -> int:
    """A set of kinds, as bits."""
    bits = sum(1 << kind for kind in wanted)
    return bits | bits << UNLISTED if unlisted_too else bits


class Place(Struct, gc=False):
    seq: int
    start: int
    end: int
    kind: int
    marks: int

    @property
    def is_message(self) -> bool:
        return self.kind in MESSAGE_KINDS


class Timeline:
    def __init__(self, blocks: Blocks, first_seq: int, last_seq: int, outline: list[int]) -> None:
        self.first_seq = first_seq
        self.last_seq = last_seq
        self.outline = outline
        """The kinds in each full block, so that a search passes over long stretches without loading them."""
        self._blocks = blocks
        self._last_block: Block | None = None
        """Set only while the index knows that the block has changed."""

    def append(self, kind: int, marks: int, end: int, tie: int = 0) -> None:
        block = self._last_block or self._take_last_block()
        self.last_seq = seq = self.last_seq + 1
        block.ends.append(end)
        block.kinds.append(kind)
        block.ties.append(tie)
        if marks:
            block.marks[seq & IN_BLOCK] = marks
        if seq & IN_BLOCK == IN_BLOCK:
            self.outline.append(kinds(*set(block.kinds)))
            self._last_block = None

    def mark(self, seq: int, marks: int) -> None:
        self._blocks.to_change(seq).marks[seq & IN_BLOCK] |= marks

    def restrict(self, seq: int, only: list[str]) -> None:
        block = self._blocks.to_change(seq)
        block.only[seq] = only
        block.marks[seq & IN_BLOCK] |= RESTRICTED

    def only(self, seq: int) -> list[str] | None:
        return self._blocks.of(seq).only.get(seq)

    def note_saved(self) -> None:
        self._last_block = None

    def subject(self, seq: int) -> int:
        """The message that an annotation is on, or the reaction that a record takes back."""
        return self._blocks.of(seq).ties[seq & IN_BLOCK]

    def author(self, seq: int) -> int:
        """A message's, by its number in the roster."""
        return self._blocks.of(seq).ties[seq & IN_BLOCK]

    def marks(self, seq: int) -> int:
        return self._blocks.of(seq).marks[seq & IN_BLOCK]

    def place(self, seq: int) -> Place:
        block, at = self._blocks.of(seq), seq & IN_BLOCK
        return Place(seq, block.ends[at], block.ends[at + 1], block.kinds[at], block.marks[at])

    def after(self, seq: int, wanted: int) -> Iterator[Place]:
        """The records of these kinds, oldest first."""
        seq = max(seq + 1, self.first_seq)
        while seq <= self.last_seq:
            base = seq & ~IN_BLOCK
            if block := self._block_with(base, wanted):
                ends, marks = block.ends, block.marks
                for at, kind in enumerate(block.kinds[seq - base :], seq - base):
                    if wanted >> kind & 1:
                        yield Place(base + at, ends[at], ends[at + 1], kind, marks[at])
            seq = base + BLOCK_RECORDS

    def before(self, seq: int, wanted: int) -> Iterator[Place]:
        """The records of these kinds, newest first."""
        seq = min(seq - 1, self.last_seq)
        while seq >= self.first_seq:
            base = seq & ~IN_BLOCK
            if block := self._block_with(base, wanted):
                ends, found, marks = block.ends, block.kinds, block.marks
                for at in range(seq - base, -1, -1):
                    if wanted >> found[at] & 1:
                        yield Place(base + at, ends[at], ends[at + 1], found[at], marks[at])
            seq = base - 1

    def _block_with(self, seq: int, wanted: int) -> Block | None:
        at = (seq >> BLOCK_BITS) - (self.first_seq >> BLOCK_BITS)
        return self._blocks.of(seq) if at == len(self.outline) or self.outline[at] & wanted else None

    def _take_last_block(self) -> Block:
        seq = self.last_seq + 1
        if seq == self.first_seq:
            self._blocks.add(seq, 0)
        elif not seq & IN_BLOCK:
            self._blocks.add(seq, self._blocks.of(seq - 1).ends[-1])
        self._last_block = self._blocks.to_change(seq)
        return self._last_block
