"""Time and fresh ids for records. Handlers are given one, so a test can give them another."""

import os
import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, count

_SMOOTHED_MICROS = 5_000_000
"""A smaller step back is waited out. A larger one is followed, or one wrong moment would date all later records."""
_ENDINGS = [f"{micros:03}Z" for micros in range(1_000)]


class Clock:
    def __init__(self) -> None:
        self._micros = 0
        self._millisecond = -1_000
        """In microseconds. All readings within it share how their timestamps and ids begin."""
        self._time_prefix = self._id_prefix = ""
        self._randomness = chain.from_iterable(_random_ids() for _ in count())

    def now(self) -> str:
        """ISO 8601 in UTC. Each reading is later than the last, unless the system's clock was set back."""
        micros = time.time_ns() // 1_000
        if 0 <= self._micros - micros < _SMOOTHED_MICROS:
            micros = self._micros + 1
        self._micros = micros
        if not 0 <= (within := micros - self._millisecond) < 1_000:
            millis, within = divmod(micros, 1_000)
            self._millisecond, self._id_prefix = micros - within, f"{millis}-"
            self._time_prefix = f"{_second_as_text(millis // 1_000)}.{millis % 1_000:03}"
        return self._time_prefix + _ENDINGS[within]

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
        return timestamp, self._id_prefix + suffix, uuid


@lru_cache(1)
def _second_as_text(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


def _random_ids() -> Iterator[tuple[str, str]]:
    """Drawn in bulk: uuid.uuid4() alone would cost as much as the rest of handling a message."""
    suffixes = os.urandom(6 * _IDS_AT_ONCE).hex(" ", 6).split()
    digits = bytearray(os.urandom(19 * _IDS_AT_ONCE).hex(" ", 19).encode())
    for column, fill in _UUID_COLUMNS:
        digits[column::39] = fill * _IDS_AT_ONCE
    digits[19::39] = digits[19::39].translate(_UUID_VARIANT)
    return zip(suffixes, digits.decode().split(), strict=True)


_IDS_AT_ONCE = 256
_UUID_COLUMNS = ((8, b"-"), (13, b"-"), (14, b"4"), (18, b"-"), (23, b"-"), (36, b" "), (37, b" "))
_UUID_VARIANT = bytes.maketrans(b"0123456789abcdef", b"89ab" * 4)
