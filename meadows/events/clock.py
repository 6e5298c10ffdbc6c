"""Time and fresh ids for records. Handlers are given one, so a test can give them another."""

import os
import time
from collections.abc import Iterator

_SMOOTHED_MICROS = 5_000_000
"""A smaller step back is waited out. A larger one is followed, or one wrong moment would date all later records."""


class Clock:
    def __init__(self) -> None:
        self._micros = 0
        self._second = -1
        self._second_text = ""
        self._randomness = _random_ids()

    def now(self) -> str:
        """ISO 8601 in UTC. Each reading is later than the last, unless the system's clock was set back."""
        micros = time.time_ns() // 1_000
        if 0 <= self._micros - micros < _SMOOTHED_MICROS:
            micros = self._micros + 1
        self._micros = micros
        if (second := micros // 1_000_000) != self._second:
            self._second = second
            self._second_text = time.strftime("%Y-%m-%dT%H:%M:%S.", time.gmtime(second))
        return f"{self._second_text}{str(micros)[-6:]}Z"

    @property
    def last_reading(self) -> int:
        """In microseconds."""
        return self._micros

    def witness(self, reading: int) -> None:
        """Of another hub's clock, so that times rise along a shared log although the clocks differ a little."""
        self._micros = max(self._micros, reading)

    def seconds(self) -> float:
        return time.time()

    def stamp(self) -> tuple[str, str, str]:
        """A timestamp, a message id and a UUID."""
        timestamp = self.now()
        suffix, uuid = next(self._randomness)
        return timestamp, f"{self._micros // 1_000}-{suffix}", uuid


def _random_ids() -> Iterator[tuple[str, str]]:
    """Drawn in bulk: uuid.uuid4() alone would cost as much as the rest of handling a message."""
    while True:
        count = 2_048
        suffixes = os.urandom(6 * count).hex(" ", 6).split()
        digits = bytearray(os.urandom(19 * count).hex(" ", 19).encode())
        for column, fill in _UUID_COLUMNS:
            digits[column::39] = fill * count
        digits[19::39] = digits[19::39].translate(_UUID_VARIANT)
        yield from zip(suffixes, [text[:36] for text in digits.decode().split()], strict=True)


_UUID_COLUMNS = ((8, b"-"), (13, b"-"), (14, b"4"), (18, b"-"), (23, b"-"))
_UUID_VARIANT = bytes.maketrans(b"0123456789abcdef", b"89ab" * 4)
