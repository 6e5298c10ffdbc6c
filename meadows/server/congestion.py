"""Slows heavy senders while a reader is falling behind, so that a flood does not get others cut off.

Only a reader that is still reading counts, and the slower pace is far above what people send, so a
reader cannot use this to hold up the hub.
"""

import time

from meadows.routing.connection import Wire

STRUGGLING_BYTES = 5_000_000

_SENDER_BYTES_PER_SECOND = 1_000_000
_STALLED_AFTER_SECONDS = 0.5
_SHORTEST_PAUSE_SECONDS = 0.005


class Congestion:
    def __init__(self) -> None:
        self.struggling: dict[Wire, tuple[int, float]] = {}
        """Each one's backlog after its last write, and when it last took anything."""

    def note(self, wire: Wire, backlog_bytes: int, added_bytes: int) -> None:
        earlier, read_at = self.struggling.get(wire, (0, time.monotonic()))
        has_read = backlog_bytes < earlier + added_bytes
        self.struggling[wire] = (backlog_bytes, time.monotonic() if has_read else read_at)

    def pause_for(self, caused_bytes: int) -> float | None:
        """How long a sender should wait for these bytes; None if they are too few to settle yet."""
        if (seconds := caused_bytes / _SENDER_BYTES_PER_SECOND) < _SHORTEST_PAUSE_SECONDS:
            return None
        for wire in [wire for wire in self.struggling if wire.backlog_bytes() < STRUGGLING_BYTES]:
            del self.struggling[wire]
        recent = time.monotonic() - _STALLED_AFTER_SECONDS
        reading = any(at > recent or wire.backlog_bytes() < size for wire, (size, at) in self.struggling.items())
        return min(seconds, 1.0) if reading else 0.0
