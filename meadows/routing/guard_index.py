"""Files rules under their guards, to find the few that a label could match without trying the rest."""

from bisect import bisect_left, insort
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from meadows.jsonlogic.compiler import read_field
from meadows.jsonlogic.guards import Between, Contains, Equals, Guard, guard_choices
from meadows.routing.needles import Needles

T = TypeVar("T", bound=Hashable)

_OPEN_RANGE_LOAD = 8  # a guess at how many rules a label passing an open range brings along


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
                fields[guard.path] = _Field()
            fields[guard.path].add(guard, item)

    def remove(self, item: T) -> None:
        self._unguarded.discard(item)
        for guard in self.guards.pop(item):
            fields = self._fields[key := _metadata_key(guard.path)]
            fields[guard.path].remove(guard, item)
            if not fields[guard.path].size:
                del fields[guard.path]
            if not fields:
                del self._fields[key]

    def candidates(self, label: dict[str, Any]) -> set[T]:
        found = self._unguarded.copy()
        for key in (None, *(label["metadata"] or ())):
            if fields := self._fields.get(key):
                for path, field in fields.items():
                    if (value := read_field(label, path)) is not None:
                        field.collect(value, found)
        return found

    def _load(self, guards: list[Guard]) -> float:
        """How many others would be tried along with a rule filed under these."""
        load = 0.0
        for guard in guards:
            field = self._fields.get(_metadata_key(guard.path), {}).get(guard.path)
            if isinstance(guard, Contains):
                load += 1 / len(guard.needle) + (len(field.needles.filed_under(guard.needle)) if field else 0)
            elif (key := _exact_key(guard)) is None:
                load += _OPEN_RANGE_LOAD
            elif field:
                load += len(field.exact.get(key, ()))
        return load


class _Field(Generic[T]):
    def __init__(self) -> None:
        self.size = 0
        self.exact: dict[str | float, set[T]] = {}
        self.needles: Needles[T] = Needles()
        self._numeric: set[T] = set()
        # Sorted by bound, upper ones as they are and lower ones negated: a value passes a suffix of each.
        self._at_most: list[tuple[float, int, T]] = []
        self._at_least: list[tuple[float, int, T]] = []

    def add(self, guard: Guard, item: T) -> None:
        self.size += 1
        if isinstance(guard, Contains):
            self.needles.add(guard.needle, item)
        elif (key := _exact_key(guard)) is not None:
            self.exact.setdefault(key, set()).add(item)
        elif isinstance(guard, Between):
            bounds, bound = self._side(guard)
            insort(bounds, (bound, id(item), item))
        if isinstance(guard, Between):
            self._numeric.add(item)

    def remove(self, guard: Guard, item: T) -> None:
        self.size -= 1
        self._numeric.discard(item)
        if isinstance(guard, Contains):
            self.needles.discard(guard.needle, item)
        elif (key := _exact_key(guard)) is not None:
            items = self.exact.get(key, set())
            items.discard(item)
            if not items:
                self.exact.pop(key, None)
        elif isinstance(guard, Between):
            bounds, bound = self._side(guard)
            del bounds[bisect_left(bounds, (bound, id(item)))]

    def collect(self, value: Any, found: set[T]) -> None:
        if self.exact:
            found.update(self.exact.get(str(value), ()))
        found |= self.needles.found_in(value) if isinstance(value, str) else self.needles.everything()
        if not self._numeric or isinstance(value, (list, dict)):
            return
        if type(value) not in (int, float):
            found.update(self._numeric)
            return
        found.update(self.exact.get(value, ()))
        for bounds, signed in ((self._at_most, value), (self._at_least, -value)):
            for entry in bounds[bisect_left(bounds, (signed,)) :]:
                found.add(entry[2])

    def _side(self, guard: Between) -> tuple[list[tuple[float, int, T]], float]:
        return (self._at_most, guard.high) if guard.low == float("-inf") else (self._at_least, -guard.low)


def _exact_key(guard: Guard) -> str | float | None:
    if isinstance(guard, Equals):
        return guard.text
    return guard.low if isinstance(guard, Between) and guard.low == guard.high else None


def _metadata_key(path: str) -> str | None:
    return path.split(".")[1] if path.startswith("metadata.") else None
