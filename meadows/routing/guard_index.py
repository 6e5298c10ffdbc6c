"""Files rules under their guards, to find the few that a label could match without trying the rest."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from meadows.jsonlogic.compiler import field_reader
from meadows.jsonlogic.guards import EXACT_INTEGERS, Between, Contains, Equals, Guard, guard_choices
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
        self._fields: dict[str | None, dict[str, _Field[T]]] = {}
        """By the metadata key that a path goes through (None for none), then by path."""

    def add(self, item: T, rule: Any) -> None:
        self.guards[item] = guards = min(guard_choices(rule), key=self._load, default=[])
        if not guards:
            self._unguarded.add(item)
        for guard in guards:
            fields = self._fields.setdefault(_metadata_key(guard.path), {})
            if guard.path not in fields:
                fields[guard.path] = _Field(guard.path)
            fields[guard.path].add(guard, item)

    def remove(self, item: T) -> None:
        self._unguarded.discard(item)
        for guard in self.guards.pop(item):
            fields = self._fields[key := _metadata_key(guard.path)]
            fields[guard.path].remove(guard, item)
            if not fields[guard.path].guards_of_kind.total():
                del fields[guard.path]
            if not fields:
                del self._fields[key]

    def candidates(self, label: dict[str, Any]) -> set[T]:
        found, by_key = self._unguarded.copy(), self._fields
        for key in (None, *(label["metadata"] or ())):
            if key in by_key:
                for field in by_key[key].values():
                    field.collect(label, found)
        return found

    def _load(self, guards: list[Guard]) -> float:
        """How many others would be tried along with a rule filed under these."""
        load = 0.0
        for guard in guards:
            field = self._fields.get(_metadata_key(guard.path), {}).get(guard.path)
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
        self.guards_of_kind: Counter[type] = Counter({Equals: 0, Contains: 0, Between: 0})
        self.texts: dict[str, set[T]] = {}
        self.needles: Needles[T] = Needles()
        self.points: Counter[float] = Counter()
        self._read = field_reader(path)
        self._intervals: Intervals[T] = Intervals()
        self._numeric: set[T] = set()

    def add(self, guard: Guard, item: T) -> None:
        self.guards_of_kind[type(guard)] += 1
        if isinstance(guard, Contains):
            self.needles.add(guard.needle, item)
        elif isinstance(guard, Equals):
            self.texts.setdefault(guard.text, set()).add(item)
        else:
            self._intervals.add(guard.low, guard.high, item)
            self._numeric.add(item)
            self.points[guard.low] += 1

    def remove(self, guard: Guard, item: T) -> None:
        self.guards_of_kind[type(guard)] -= 1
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

    def collect(self, label: dict[str, Any], found: set[T]) -> None:
        if (value := self._read(label)) is None:
            return
        kind = type(value)
        if self.texts and (equal := self.texts.get(value if kind is str else str(value))):
            found |= equal
        if kind is list or kind is dict:
            if self.guards_of_kind[Contains]:
                self.needles.collect("\n".join([item for item in value if type(item) is str]), found)
            return
        if kind is str and self.guards_of_kind[Contains]:
            self.needles.collect(value, found)
        if self._numeric:
            if (kind is int or kind is float) and -EXACT_INTEGERS < value < EXACT_INTEGERS:
                self._intervals.collect(value, found)
            else:
                found |= self._numeric


def _metadata_key(path: str) -> str | None:
    return path.split(".")[1] if path.startswith("metadata.") else None
