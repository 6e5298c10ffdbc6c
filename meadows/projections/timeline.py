"""What kind of record each seq is, and which records hang on which message."""

from array import array
from collections.abc import Iterator
from itertools import islice

CHAT = ord("c")
HIDDEN = ord("h")  # RPC messages and form submissions
# Annotations are upper-case on a chat message and lower-case on a hidden one.
LABELS, REACTION, REMOVAL = b"LRX"
ON_HIDDEN = ord("l") - ord("L")
OTHER = ord(".")

_NEWEST_ANNOTATIONS = 20_000  # more than a page can hold


class Links:
    """Each message's children, as linked lists in two arrays: a Python list a message would cost far more."""

    def __init__(self, first_seq: int) -> None:
        self._first_seq = first_seq
        # Index 0 is the log's opening record, so 0 can mean none.
        self._last_child = array("I")
        self._earlier_sibling = array("I")

    def add(self, parent_seq: int, seq: int) -> None:
        parent, child, last_child = parent_seq - self._first_seq, seq - self._first_seq, self._last_child
        if child >= len(last_child):
            room = bytes(last_child.itemsize * (child - len(last_child) + 1 + child // 16))
            last_child.frombytes(room)
            self._earlier_sibling.frombytes(room)
        self._earlier_sibling[child] = last_child[parent]
        last_child[parent] = child

    def remove_last(self, parent_seq: int) -> None:
        parent = parent_seq - self._first_seq
        self._last_child[parent] = self._earlier_sibling[self._last_child[parent]]

    def of(self, parent_seq: int) -> Iterator[int]:
        """Newest first."""
        parent = parent_seq - self._first_seq
        return self._chain(self._last_child[parent] if parent < len(self._last_child) else 0)

    def before(self, seq: int) -> Iterator[int]:
        """A child's earlier siblings, newest first."""
        return self._chain(self._earlier_sibling[seq - self._first_seq])

    def _chain(self, index: int) -> Iterator[int]:
        while index:
            yield index + self._first_seq
            index = self._earlier_sibling[index]


class Timeline:
    def __init__(self, first_seq: int) -> None:
        self.first_seq = first_seq
        self.kinds = bytearray()
        """A byte a record, so that paging searches it at C speed."""
        self.annotations = Links(first_seq)
        self.followers = Links(first_seq)
        """The messages that quote or answer a message."""

    def kind(self, seq: int) -> int:
        return self.kinds[seq - self.first_seq]

    def family(self, seq: int, last_seq: int, kinds: bytes) -> list[int]:
        """A message, then its annotations of these kinds, oldest first."""
        newest = islice(self.annotations.of(seq), _NEWEST_ANNOTATIONS)
        return [*(each for each in newest if each <= last_seq and self.kind(each) in kinds), seq][::-1]

    def is_message(self, seq: int) -> bool:
        return self.kinds[seq - self.first_seq] in b"ch"

    def is_labels(self, seq: int) -> bool:
        return self.kinds[seq - self.first_seq] in b"Ll"

    def is_envelope(self, seq: int) -> bool:
        return self.kinds[seq - self.first_seq] in b"chRr"
