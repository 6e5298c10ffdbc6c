"""When to write the first half of a burst before the second has been made.

A program that sends again as its acks come otherwise works in turns with the hub, and each is idle half of the time.
But two halves cost two commits, so this is a loss where most of the time goes to waiting, as on a slow disk.
"""

import math
import time

_SAMPLE_SECONDS = 0.1
_BUSY_SHARE = 0.4
_SMALLEST_BURST = 6


class HeadStart:
    def __init__(self) -> None:
        self.events = 0
        """How many to write at once if the hub has fewer to work on. With 0 they all wait for the loop's next turn."""
        self._is_busy = False
        self._sampled_at, self._cpu_seconds = -math.inf, 0.0

    def note_burst(self, in_flight: int) -> None:
        """Called on the loop, once a burst has all been written."""
        if (seconds := time.monotonic() - self._sampled_at) >= _SAMPLE_SECONDS:
            self._is_busy = time.thread_time() - self._cpu_seconds > _BUSY_SHARE * seconds
            self._sampled_at, self._cpu_seconds = time.monotonic(), time.thread_time()
        self.events = in_flight // 2 if self._is_busy and in_flight >= _SMALLEST_BURST else 0
