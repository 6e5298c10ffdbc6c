"""Finds, in one pass over a text, which of many strings it holds."""

from collections.abc import Callable, Collection, Hashable
from importlib.util import find_spec
from typing import Generic, TypeVar

from meadows.jsonlogic.regexes import fold_case

T = TypeVar("T", bound=Hashable)

_PIECE_CHARS = 4_096
_NEEDLE_CHARS = 48
_RE2_BYTES_PER_CHAR = 500

Finder = Callable[[str], Collection[int]]
"""Gives the numbers of the needles that a text holds."""


class Needles(Generic[T]):
    def __init__(self) -> None:
        self.items: dict[str, set[T]] = {}
        self._find: Finder | None = None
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
            for number in self._find(text[: _PIECE_CHARS + _NEEDLE_CHARS]):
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
        self._find = _finder(self._built_from)


def _by_aho_corasick(needles: list[str]) -> Finder:
    from ahocorasick_rs import AhoCorasick

    find = AhoCorasick(needles).find_matches_as_indexes
    return lambda text: {match[0] for match in matches} if (matches := find(text, True)) else ()


def _by_re2(needles: list[str]) -> Finder:
    """This is as quick once it is warm, but it takes more memory and builds its states as texts come."""
    import re2

    options = re2.Options()
    options.literal, options.encoding = True, re2.Options.Encoding.LATIN1
    options.max_mem = (1 << 20) + _RE2_BYTES_PER_CHAR * sum(map(len, needles))
    every = re2.Set.SearchSet(options)
    for needle in needles:
        every.Add(needle.encode())
    every.Compile()
    return lambda text: every.Match(text.encode()) or ()


_finder = _by_aho_corasick if find_spec("ahocorasick_rs") else _by_re2
