"""Files rules under their guards, to find the few that a label could match without trying the rest."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from meadows.jsonlogic.compiler import searched_text
from meadows.jsonlogic.fields import field_reader
from meadows.jsonlogic.guards import EXACT_INTEGERS, Contains, Equals, Guard, guard_choices, key_text
from meadows.routing.intervals import Intervals
from meadows.routing.needles import Needles

T = TypeVar("T", bound=Hashable)

# Guesses at how many other rules a label that passes such a guard brings along.
_OPEN_RANGE_LOAD = 8
_CLOSED_RANGE_LOAD = 2
_ORIGIN_LOAD = 1  # one origin has many labels


class GuardIndex(Generic[T]):
    def __init__(self) -> None:
        self.guards: dict[T, list[Guard]] = {}
        self._unguarded: set[T] = set()
        self._by_metadata_key: dict[str, _Field[T]] = {}
        """The usual fields, `metadata.KEY`. Only those that a label has are looked at."""
        self._by_path: dict[str, _Field[T]] = {}

    def add(self, item: T, rule: Any) -> None:
        self.guards[item] = guards = min(guard_choices(rule), key=self._load, default=[])
        if not guards:
            self._unguarded.add(item)
        for guard in guards:
            fields, key = self._place(guard)
            if key not in fields:
                fields[key] = _Field(guard.path)
            fields[key].add(guard, item)

    def remove(self, item: T) -> None:
        self._unguarded.discard(item)
        for guard in self.guards.pop(item):
            fields, key = self._place(guard)
            fields[key].remove(guard, item)
            if not fields[key].size:
                del fields[key]

    def candidates(self, label: dict[str, Any]) -> set[T]:
        found = self._unguarded.copy()
        if (by_key := self._by_metadata_key) and (metadata := label["metadata"]):
            for key, value in metadata.items():
                if key in by_key:
                    by_key[key].collect(value, found)
        for field in self._by_path.values():
            field.collect(field.read(label), found)
        return found

    def _place(self, guard: Guard) -> tuple[dict[str, "_Field[T]"], str]:
        head, dot, key = guard.path.partition(".")
        is_usual = head == "metadata" and dot and "." not in key
        return (self._by_metadata_key, key) if is_usual else (self._by_path, guard.path)

    def _load(self, guards: list[Guard]) -> float:
        """How many others would be tried along with a rule filed under these."""
        load = 0.0
        for guard in guards:
            fields, key = self._place(guard)
            field = fields.get(key)
            load += _ORIGIN_LOAD if guard.path == "origin" else 0
            if isinstance(guard, Contains):
                load += 1 / len(guard.needle) + (len(field.needles.filed_under(guard.needle)) if field else 0)
            elif isinstance(guard, Equals):
                load += len(field.texts.get(guard.text, ())) if field else 0
            elif guard.low < guard.high:
                load += _OPEN_RANGE_LOAD if guard.high - guard.low == math.inf else _CLOSED_RANGE_LOAD
            elif field:
                load += field.points[guard.low]
        return load


class _Field(Generic[T]):
    def __init__(self, path: str) -> None:
        self.size = 0
        self.texts: dict[str, set[T]] = {}
        self.needles: Needles[T] = Needles()
        self.points: Counter[float] = Counter()
        self.read = field_reader(path)
        self._intervals: Intervals[T] = Intervals()
        self._numeric: set[T] = set()

    def add(self, guard: Guard, item: T) -> None:
        self.size += 1
        if isinstance(guard, Contains):
            self.needles.add(guard.needle, item)
        elif isinstance(guard, Equals):
            self.texts.setdefault(guard.text, set()).add(item)
        else:
            self._intervals.add(guard.low, guard.high, item)
            self._numeric.add(item)
            self.points[guard.low] += 1

    def remove(self, guard: Guard, item: T) -> None:
        self.size -= 1
        if isinstance(guard, Contains):
            self.needles.discard(guard.needle, item)
        elif isinstance(guard, Equals):
            items = self.texts.get(guard.text, set())
            items.discard(item)
            if not items:
                self.texts.pop(guard.text, None)
        else:
            self._intervals.remove(guard.low, guard.high, item)
            self._numeric.discard(item)
            self.points[guard.low] -= 1
            if not self.points[guard.low]:
                del self.points[guard.low]

    def collect(self, value: Any, found: set[T]) -> None:
        if value is None:
            return
        kind = type(value)
        if self.texts and (equal := self.texts.get(value if kind is str else key_text(value))):
            found |= equal
        if self.needles.items:
            self.needles.collect(value if kind is str else _text_of(value), found)
        if (kind is int or kind is float) and abs(value) < EXACT_INTEGERS:
            self._intervals.collect(value, found)
        elif self._numeric:
            found |= self._numeric


def _text_of(value: Any) -> str:
    """All that a guard's needle could be in. A list's JSON holds its strings as they are, unless it has an escape."""
    text = searched_text(value)
    if "\\" in text and type(value) is list:
        return "\n".join([text, *(each for each in value if type(each) is str)])
    return text
