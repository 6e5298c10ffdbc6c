"""How much each identity may write. One that has had its share is not refused, but is not read from for a while."""

import math
import time

from meadows.protocol import JWTClaims, limits
from meadows.server.culprits import Culprits

_SETTLED_FROM_BYTES = 16_000
"""Looking at the clock for each small record would cost more than the record."""
PIECE_BYTES = 100
"""What a piece of a stream costs beyond its text."""


class Share:
    def __init__(self, identity: str, bytes_per_second: int, culprits: Culprits) -> None:
        self.is_overdrawn = False
        self._identity = identity
        self._rate = bytes_per_second
        self._culprits = culprits
        self._unsettled = 0
        self._paid_off_at = -math.inf
        """When the share will be whole again."""

    def spend(self, size_bytes: int) -> bool:
        """Returns whether it is overdrawn."""
        self._unsettled += size_bytes
        if self._unsettled >= _SETTLED_FROM_BYTES and self._rate:
            self._paid_off_at = max(self._paid_off_at, time.monotonic()) + self._unsettled / self._rate
            self._unsettled = 0
            if self.pause_owed():
                error = f"It writes over {self._rate:,} bytes a second, and is slowed (MEADOWS_WRITE_RATE_LIMIT)."
                self._culprits.name(self._identity, "write allowance", error)
        return self.is_overdrawn

    def pause_owed(self) -> float:
        seconds = max(0.0, self._paid_off_at - limits.WRITE_BURST_SECONDS - time.monotonic())
        self.is_overdrawn = seconds > 0
        return seconds


class Shares:
    """They follow the identity, so reconnecting lifts nothing."""

    def __init__(self, bytes_per_second: int, culprits: Culprits) -> None:
        self._rate = bytes_per_second
        self._culprits = culprits
        self._by_identity: dict[str, Share] = {}
        self._boundless = Share("", 0, culprits)

    def of(self, claims: JWTClaims) -> Share:
        if claims.unlimited or not self._rate:
            return self._boundless
        if claims.sub not in self._by_identity:
            self._by_identity[claims.sub] = Share(claims.sub, self._rate, self._culprits)
        return self._by_identity[claims.sub]
