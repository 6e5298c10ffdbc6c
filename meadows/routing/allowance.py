"""How much of the event loop one identity's regexes and predicates may take.

A rule gets about 1 ms for one label or message, and all of an identity's rules 10 ms together. What
they take beyond that comes out of a reserve of 25 ms, which refills in half a second. A rule that
finds the reserve empty is withdrawn. Quick rules never touch it, however heavy the traffic.
"""

import time
from collections.abc import Callable
from typing import TypeVar

from meadows.jsonlogic import Meter, TooCostly
from meadows.jsonlogic.meter import DEFAULT_STEPS, STEPS_PER_SECOND
from meadows.protocol import Refusal
from meadows.protocol.refusal import shown

A = TypeVar("A")
R = TypeVar("R")

_RULE_STEPS = STEPS_PER_SECOND // 1_000
_TURN_STEPS = STEPS_PER_SECOND // 100
_RESERVE_STEPS = DEFAULT_STEPS
_REFILL_SECONDS = 0.5


class Allowance:
    def __init__(self) -> None:
        self._reserve = _RESERVE_STEPS
        self._refilled_at = 0.0
        self._turn = -1
        self._turn_left = 0
        self._meter = Meter()

    def run(self, rule: Callable[[A, Meter], R], subject: A, turn: int, chars: int = 0) -> R:
        """`turn` numbers the label or message, and a long text (`chars`) earns more time. Raises TooCostly."""
        if turn != self._turn:
            self._turn, self._turn_left = turn, _TURN_STEPS + 2 * chars
            if self._reserve < _RESERVE_STEPS:
                self._refill()
        free = min(_RULE_STEPS + chars // 2, self._turn_left)
        meter = self._meter
        meter.left = granted = free + self._reserve
        try:
            return rule(subject, meter)
        except TooCostly:
            if not free:
                raise
            # A pause of the whole machine looks like a runaway, so the rule gets one short second try.
            result = rule(subject, Meter(free))
            meter.left = granted
            return result
        finally:
            used = granted - max(meter.left, 0)
            self._turn_left -= min(used, free)
            if used > free:
                self._reserve -= used - free
                self._refilled_at = time.monotonic()

    def _refill(self) -> None:
        now = time.monotonic()
        earned = int((now - self._refilled_at) / _REFILL_SECONDS * _RESERVE_STEPS)
        self._reserve, self._refilled_at = min(_RESERVE_STEPS, self._reserve + earned), now


def withdrawn(kind: str, name: str) -> Refusal:
    return Refusal(
        f"{kind}_withdrawn",
        f"The {kind} {shown(name)} took too long and was withdrawn. Simplify it (nested repeats such as "
        "(a+)+ are the usual cause) and register it again.",
        name=name,
    )
