"""Finds the intervals that hold a number, without looking at most of the others."""

import math
from bisect import bisect_left, bisect_right
from typing import Generic, TypeVar

T = TypeVar("T")


class Intervals(Generic[T]):
    """Shelved by width and sorted by lower end, so that those around a number lie together on each shelf."""

    def __init__(self) -> None:
        self._shelves: dict[tuple[int, float], tuple[list[float], list[tuple[float, T]]]] = {}
        """Lower ends, and beside them upper ends with items, by sign and greatest width.

        An interval that is open below is mirrored, to be open above.
        """

    def add(self, low: float, high: float, item: T) -> None:
        key, low, high = _place(low, high)
        lows, rest = self._shelves.setdefault(key, ([], []))
        lows.insert(at := bisect_left(lows, low), low)
        rest.insert(at, (high, item))

    def remove(self, low: float, high: float, item: T) -> None:
        key, low, high = _place(low, high)
        lows, rest = self._shelves[key]
        at = rest.index((high, item), bisect_left(lows, low))
        del lows[at], rest[at]
        if not lows:
            del self._shelves[key]

    def collect(self, number: float, found: set[T]) -> None:
        for (sign, width), (lows, rest) in self._shelves.items():
            signed = sign * number
            at = bisect_right(lows, signed) - 1
            while at >= 0 and lows[at] >= signed - width:
                if signed <= rest[at][0]:
                    found.add(rest[at][1])
                at -= 1


def _place(low: float, high: float) -> tuple[tuple[int, float], float, float]:
    if low == -math.inf:
        return (-1, math.inf), -high, math.inf
    width = high - low
    # At least double, so that rounding in `collect` cannot cut an interval off.
    return (1, math.inf if width > 1e300 else 4.0 ** (math.frexp(width)[1] // 2 + 1)), low, high
