"""One identity's share of the hub for its patterns and subscriptions: the memory that they hold, and their time.

For each label or message, its rules get 0.2 ms together, and more for a long text. That is all that they can add to
every message. What they take beyond it comes out of a reserve of 30 ms, which refills in a second. A rule may take
half of the reserve, so a runaway leaves some for the others.
"""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from meadows.jsonlogic import Meter, TooCostly
from meadows.jsonlogic.meter import STEPS_PER_SECOND
from meadows.protocol import Refusal, limits

A = TypeVar("A")
R = TypeVar("R")

_FREE_FRAMES = 32
_TURN_STEPS = STEPS_PER_SECOND // 5_000
_RESERVE_STEPS = STEPS_PER_SECOND * 30 // 1_000
_LOW_STEPS = _RESERVE_STEPS // 3
_REFILL_SECONDS = 1.0
_RUN_STEPS = 8
_FRAME_STEPS = 20
_FRAME_BYTES_PER_STEP = 200
ALWAYS_FREE_FRAMES = 8


class Overrun(TooCostly):
    """The rule had a fair amount of time, and this record was too much for it."""


class Spent(TooCostly):
    """The identity's rules have used up their time, so the rule has not had a fair try."""


class Allowance:
    def __init__(self, name_owner: Callable[[str, str], None]) -> None:
        self.name_owner = name_owner
        """Tells the operator of a limit that the owner has met, with a sentence."""
        self._held: Counter[str] = Counter()
        self._held_bytes = 0
        self._reserve = _RESERVE_STEPS
        self._refilled_at = 0.0
        self._spent_until = 0.0
        """Until then it gets no time for a long text, and none at all while in debt, even for a rule made anew."""
        self._turn = -1
        self._turn_left = 0
        self._meter = Meter()

    def hold(self, kind: str, size_bytes: int, *, replacing_bytes: int | None = None) -> None:
        """`kind` is `pattern` or `subscription`. A rule that is replaced must still be released."""
        most = limits.PATTERNS_PER_IDENTITY if kind == "pattern" else limits.SUBSCRIPTIONS_PER_IDENTITY
        if self._held[kind] >= most and replacing_bytes is None:
            problem = f"An identity may hold {most:,} {kind}s over all its connections."
        elif self._held_bytes + size_bytes - (replacing_bytes or 0) > limits.RULE_BYTES_PER_IDENTITY:
            megabytes = limits.RULE_BYTES_PER_IDENTITY // 1_000_000
            problem = f"An identity's subscriptions and patterns may take {megabytes} MB of the hub's memory."
        else:
            self._held[kind] += 1
            self._held_bytes += size_bytes
            return
        raise Refusal(f"too_many_{kind}s", f"{problem} Unregister some.")

    def release(self, kind: str, size_bytes: int) -> None:
        self._held[kind] -= 1
        self._held_bytes -= size_bytes

    def run(self, rule: Callable[[A, Meter], R], subject: A, turn: int, size_bytes: int = 0) -> R:
        """`turn` numbers the label or message, and `size_bytes` is that of its text. Raises Overrun or Spent."""
        if turn != self._turn:
            self._turn, self._turn_left = turn, _TURN_STEPS
            if self._reserve == _RESERVE_STEPS or self._refill() > self._spent_until:
                self._turn_left += size_bytes // 2
            elif self._reserve < 0:
                self._turn_left = 0
        meter = self._meter
        meter.left = granted = self._turn_left + max(self._reserve, 0) // 2
        try:
            result = rule(subject, meter)
            if meter.left < 0 and self._reserve < 0:  # Or work that always finishes could run up any debt.
                raise TooCostly
            return result
        except TooCostly:
            raise (Overrun if self._reserve > _LOW_STEPS else Spent) from None
        finally:
            self._turn_left -= granted - meter.left + _RUN_STEPS
            if self._turn_left < 0:
                self._draw(-self._turn_left)
                self._turn_left = 0

    def pay_for_frames(self, count: int, size_bytes: int) -> bool:
        """For those beyond `free_frames`, each of this size. False if the reserve has too little."""
        steps = count * (_FRAME_STEPS + size_bytes // _FRAME_BYTES_PER_STEP)
        self._refill()
        if is_affordable := steps <= self._reserve // 2:
            self._draw(steps)
        return is_affordable

    def seconds_until_fair(self) -> float:
        """After this long, a rule that fails has overrun."""
        if self._reserve < _RESERVE_STEPS:
            self._refill()
        return 0.0 if self._reserve > _LOW_STEPS else (1 / 2 - self._reserve / _RESERVE_STEPS) * _REFILL_SECONDS

    def note_suspension(self) -> None:
        self._spent_until = time.monotonic() + limits.SUSPENSION_SECONDS

    def _draw(self, steps: int) -> None:
        if self._reserve == _RESERVE_STEPS:
            self._refilled_at = time.monotonic()
        self._reserve -= steps

    def _refill(self) -> float:
        now = time.monotonic()
        earned = int((now - self._refilled_at) / _REFILL_SECONDS * _RESERVE_STEPS)
        if earned:
            self._reserve, self._refilled_at = min(_RESERVE_STEPS, self._reserve + earned), now
        return now


class Allowances(dict[str, Allowance]):
    """By identity, so that neither reconnecting nor a second connection gets another."""

    def __init__(self) -> None:
        self.name_culprit: Callable[[str, str, str], None] = lambda identity, limit, sentence: None

    def __missing__(self, owner: str) -> Allowance:
        return self.setdefault(owner, Allowance(partial(self.name_culprit, owner)))


def free_frames(size_bytes: int) -> int:
    """How many frames of one record cost an identity nothing. A large record gets fewer."""
    return max(_FREE_FRAMES // (1 + size_bytes // 10_000), ALWAYS_FREE_FRAMES)
