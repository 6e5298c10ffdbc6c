"""What kind of record each seq is, and which records hang on which message."""

from array import array
from collections.abc import Iterator

CHAT = ord("c")
HIDDEN = ord("h")  # RPC messages and form submissions
# Annotations are upper-case on a chat message and lower-case on a hidden one.
LABELS, REACTION, REMOVAL = b"LRX"
ON_HIDDEN = ord("l") - ord("L")
OTHER = ord(".")


class Timeline:
    """A byte a record, searched at C speed, and linked lists in two arrays in place of a list a message."""

    def __init__(self, first_seq: int) -> None:
        self.first_seq = first_seq
        self.kinds = bytearray()
        # Indexed like `kinds`. Index 0 is the log's opening record, so 0 can mean none.
        self._last_child = array("I")
        self._earlier_sibling = array("I")

    def kind(self, seq: int) -> int:
        return self.kinds[seq - self.first_seq]

    def link(self, parent_seq: int, seq: int) -> None:
        parent, child = parent_seq - self.first_seq, seq - self.first_seq
        if child >= len(self._last_child):
            room = bytes(self._last_child.itemsize * (child - len(self._last_child) + 1 + child // 16))
            self._last_child.frombytes(room)
            self._earlier_sibling.frombytes(room)
        self._earlier_sibling[child] = self._last_child[parent]
        self._last_child[parent] = child

    def unlink(self, parent_seq: int, seq: int) -> None:
        self._last_child[parent_seq - self.first_seq] = self._earlier_sibling[seq - self.first_seq]

    def children(self, parent_seq: int) -> Iterator[int]:
        """Newest first: annotations, and messages that quote or answer this one."""
        parent = parent_seq - self.first_seq
        return self._chain(self._last_child[parent] if parent < len(self._last_child) else 0)

    def earlier_siblings(self, seq: int) -> Iterator[int]:
        return self._chain(self._earlier_sibling[seq - self.first_seq])

    def annotations(self, parent_seq: int, last_seq: int, kinds: bytes) -> list[int]:
        """Oldest first."""
        return [seq for seq in self.children(parent_seq) if seq <= last_seq and self.kind(seq) in kinds][::-1]

    def is_annotation(self, seq: int) -> bool:
        return self.kinds[seq - self.first_seq] in b"LRXlrx"

    def is_labels(self, seq: int) -> bool:
        return self.kinds[seq - self.first_seq] in b"Ll"

    def is_envelope(self, seq: int) -> bool:
        return self.kinds[seq - self.first_seq] in b"chRr"

    def _chain(self, index: int) -> Iterator[int]:
        while index:
            yield index + self.first_seq
            index = self._earlier_sibling[index]
