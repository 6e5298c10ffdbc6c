"""What the index holds for each stretch of 256 records of a group's log."""

from array import array

from msgspec import Struct, field

from meadows.index.ids import SEQ_BITS
from meadows.index.values import Numbers, Values, decoder_with_numbers

BLOCK_BITS = 8
BLOCK_RECORDS = 1 << BLOCK_BITS
IN_BLOCK = BLOCK_RECORDS - 1
"""`seq >> BLOCK_BITS` numbers a record's block, and `seq & IN_BLOCK` is its place in the block's lists."""

_RESERVED_KEYS = 16
"""A log's first keys are for the values that are not blocks, such as its roster."""


class Block(Struct, array_like=True, gc=False):
    ends: Numbers
    """Where the block's first line starts in the file, and then where each line ends."""
    kinds: bytearray
    ties: Numbers
    """A message's author, or an annotation's subject. `Timeline` explains both."""
    marks: bytearray = field(default_factory=lambda: bytearray(BLOCK_RECORDS))
    labellers: Numbers = field(default_factory=lambda: array("I", [0]) * BLOCK_RECORDS)
    """For each identity that has labelled a message, one of its 32 bits is set."""

    # These go from the seq of a record in this block to seqs anywhere in the log.
    labels: dict[int, list[int]] = {}
    reactions: dict[int, dict[int, int]] = {}
    """The reactions that stand, by a digest of who reacted and how."""
    removals: dict[int, int] = {}
    changes: dict[int, int] = {}
    """A message's latest edit, or an answer's latest result."""
    closings: dict[int, int] = {}
    answers: dict[int, dict[int, int]] = {}
    """A form's latest answer from each identity, by a digest of that."""
    followers: dict[int, list[int]] = {}
    """The messages that quote or answer a message."""
    only: dict[int, list[str]] = {}
    """Who is named on a restricted message, for it and for each annotation on it."""

    # `concerns.py` explains these two.
    concerns: dict[int, list[int]] = {}
    earlier_concerns: dict[int, int] = {}


_DECODER = decoder_with_numbers(Block)


class Blocks:
    """One log's."""

    def __init__(self, values: Values, log_number: int) -> None:
        self._values = values
        self._held = values.held.get
        self._first_key = (log_number << SEQ_BITS) + _RESERVED_KEYS

    def of(self, seq: int) -> Block:
        key = self._first_key + (seq >> BLOCK_BITS)
        block: Block = self._held(key) or self._values.get(key, _DECODER)
        return block

    def to_change(self, seq: int) -> Block:
        key = self._first_key + (seq >> BLOCK_BITS)
        block: Block | None = self._values.unsaved.get(key)
        if block is None:
            self._values.put(key, block := self._values.get(key, _DECODER))
        return block

    def add(self, seq: int, offset: int) -> None:
        """For the block's first record. A group that was made again goes on counting, and so begins within one."""
        unused = seq & IN_BLOCK
        block = Block(array("Q", [offset]) * (unused + 1), bytearray(unused), array("Q", [0]) * unused)
        self._values.put(self._first_key + (seq >> BLOCK_BITS), block)
