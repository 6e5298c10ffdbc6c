"""Finds the intervals that hold a number, without looking at most of the others."""

import math
from bisect import bisect_left, bisect_right, insort
from typing import Generic, TypeVar

T = TypeVar("T")

_AFTER_ALL = math.inf


class Intervals(Generic[T]):
    """Shelved by width and sorted by lower end, so that those around a number lie together on each shelf."""

    def __init__(self) -> None:
        self._shelves: dict[tuple[int, float], list[tuple[float, float, int, T]]] = {}
        """By sign and greatest width. An interval open below is mirrored, to be open above."""

    def add(self, low: float, high: float, item: T) -> None:
        key, low, high = _place(low, high)
        insort(self._shelves.setdefault(key, []), (low, high, id(item), item))

    def remove(self, low: float, high: float, item: T) -> None:
        key, low, high = _place(low, high)
        shelf = self._shelves[key]
        del shelf[bisect_left(shelf, (low, high, id(item)))]
        if not shelf:
            del self._shelves[key]

    def collect(self, number: float, found: set[T]) -> None:
        for (sign, width), shelf in self._shelves.items():
            signed = sign * number
            if shelf[0][0] <= signed:
                end = bisect_right(shelf, (signed, _AFTER_ALL, _AFTER_ALL))
                for entry in shelf[bisect_left(shelf, (signed - width,), 0, end) : end]:
                    if signed <= entry[1]:
                        found.add(entry[3])


def _place(low: float, high: float) -> tuple[tuple[int, float], float, float]:
    if low == -math.inf:
        return (-1, math.inf), -high, math.inf
    width = high - low
    # At least double, so that rounding in `collect` cannot cut an interval off.
    return (1, math.inf if width > 1e300 else 4.0 ** (math.frexp(width)[1] // 2 + 1)), low, high
