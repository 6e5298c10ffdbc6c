"""Finds, in one pass over a text, which of many strings it holds."""

from collections.abc import Callable, Collection, Hashable
from typing import Generic, TypeVar

from meadows.jsonlogic.regexes import fold_case
from meadows.multisearch import which_of

T = TypeVar("T", bound=Hashable)

_PIECE_CHARS = 4_096
_NEEDLE_CHARS = 48


class Needles(Generic[T]):
    def __init__(self) -> None:
        self.items: dict[str, set[T]] = {}
        self._find: Callable[[bytes], Collection[int]] | None = None
        self._built_from: list[str] = []
        self._unbuilt: list[str] = []
        self._slow_scans = 0

    def filed_under(self, needle: str) -> Collection[T]:
        return self.items.get(needle[-_NEEDLE_CHARS:], ())

    def add(self, needle: str, item: T) -> None:
        needle = needle[-_NEEDLE_CHARS:]  # caps the matches that can end at one place
        if needle not in self.items:
            self.items[needle] = set()
            self._unbuilt.append(needle)
            if len(self._unbuilt) > 2 * len(self.items) + 100:
                self._build()
        self.items[needle].add(item)

    def discard(self, needle: str, item: T) -> None:
        items = self.items.get(needle := needle[-_NEEDLE_CHARS:], set())
        items.discard(item)
        if not items:
            self.items.pop(needle, None)

    def collect(self, text: str, found: set[T]) -> None:
        text = fold_case(text)
        if self._unbuilt:
            found |= self._scan_unbuilt(text)
        # In pieces, so that a text made of needles yields a short list each time.
        while text and self._find:
            for number in self._find(text[: _PIECE_CHARS + _NEEDLE_CHARS].encode()):
                found.update(self.items.get(self._built_from[number], ()))
            text = text[_PIECE_CHARS:]

    def _scan_unbuilt(self, text: str) -> set[T]:
        """Rebuilding waits until scanning for new needles one by one has cost as much."""
        self._slow_scans += len(self._unbuilt) * (1 + len(text) // 256)
        if self._slow_scans > 10 * len(self.items):
            self._build()
        return {item for needle in self._unbuilt if needle in text for item in self.items.get(needle, ())}

    def _build(self) -> None:
        self._built_from, self._unbuilt, self._slow_scans = list(self.items), [], 0
        self._find = which_of([needle.encode() for needle in self._built_from])
