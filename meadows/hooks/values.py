"""JSON of any shape, read without a check at each step: what is missing or of the wrong kind is empty."""

from collections.abc import Iterator
from itertools import islice

from meadows.hooks.summary import MESSAGE_CHARS


class Value:
    __slots__ = ("raw",)

    def __init__(self, raw: object) -> None:
        self.raw = raw

    def __bool__(self) -> bool:
        return bool(self.raw)

    def __getitem__(self, key: str) -> "Value":
        return Value(self.raw.get(key) if isinstance(self.raw, dict) else None)

    @property
    def text(self) -> str:
        if isinstance(self.raw, str):
            return self.raw[:MESSAGE_CHARS]
        return str(self.raw).lower() if isinstance(self.raw, (int, float)) else ""

    @property
    def length(self) -> int:
        return len(self.raw) if isinstance(self.raw, list) else 0

    def items(self, most: int = 100) -> Iterator["Value"]:
        return map(Value, islice(self.raw, most) if isinstance(self.raw, list) else ())

    def fields(self, most: int = 100) -> Iterator[tuple[str, "Value"]]:
        pairs = islice(self.raw.items(), most) if isinstance(self.raw, dict) else ()
        return ((key, Value(each)) for key, each in pairs)
