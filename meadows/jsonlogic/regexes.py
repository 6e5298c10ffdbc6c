"""Users' regexes: Python's syntax, ignoring case, bounded when compiled and when run.

The backtracking engine is the quickest for most, so it gets a short first try. What it does not finish goes to the
linear one if that can run it, and otherwise back to it for as long as the meter allows.
"""

import re
import time
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from re import _parser  # type: ignore[attr-defined]
from weakref import WeakValueDictionary

import regex

from meadows.jsonlogic.linear import LinearRegex, Unsupported
from meadows.jsonlogic.literals import required_literals
from meadows.jsonlogic.meter import STEPS_PER_SECOND, Meter
from meadows.jsonlogic.syntax import REPEATS, Syntax
from meadows.protocol import limits
from meadows.protocol.refusal import Refusal, shown

_MAX_UNROLLED = 5_000
_BYTES_PER_UNROLLED = 300
_FIRST_TRY_SECONDS = 0.000_1
_MOST_INLINE_WORK = 4_000
"""Characters times the members of the largest set.

The engine looks at its clock only now and then, and may go over the whole text hundreds of times in between.
"""


class UserRegex:
    def __init__(self, source: str) -> None:
        if len(source) > limits.PATTERN_CHARS:
            raise _bad(source, f"it is longer than {limits.PATTERN_CHARS} characters")
        try:
            syntax = Syntax(source)
            if syntax.unrolled_size() > _MAX_UNROLLED:
                raise _bad(source, f"its repeats multiply to more than {_MAX_UNROLLED:,}")
            self._search = regex.compile(syntax.for_engine, regex.IGNORECASE | regex.V0, cache_pattern=False).search
        except (re.error, regex.error, ValueError, OverflowError, RecursionError) as problem:
            raise _bad(source, str(problem)) from None
        finally:
            regex.purge()  # it keeps a note on every pattern it has compiled, cached or not
        self.needles = required_literals(syntax.tree) if syntax.is_exact else None
        """Lower-case ASCII strings, one of which is in the `fold_case` of any text that matches."""
        self.held_bytes = _BYTES_PER_UNROLLED * (len(source) + syntax.unrolled_size(with_members=True))
        """A generous estimate."""
        nodes = list(syntax.nodes())
        largest_set = max((len(members) for operator, members in nodes if operator is _parser.IN), default=1)
        self._inline_chars = _MOST_INLINE_WORK // largest_set
        self._repeats = any(operator in REPEATS and argument[1] > 1 for operator, argument in nodes)
        self._source = source

    def search(self, text: str, meter: Meter) -> str | None:
        """The matched text."""
        if meter.left <= 0:
            raise meter.exhausted()
        if is_short := len(text) <= self._inline_chars:
            started = time.perf_counter()
            try:
                found = self._search(text, timeout=_FIRST_TRY_SECONDS, concurrent=False)
                # The wall clock is cheap to read, but a long time on it may be the machine's doing.
                if (seconds := time.perf_counter() - started) < _FIRST_TRY_SECONDS:
                    meter.left -= int(seconds * STEPS_PER_SECOND)
                    return found[0] if found else None
            except (TimeoutError, MemoryError):
                pass
            meter.left -= int(_FIRST_TRY_SECONDS * STEPS_PER_SECOND)
        if is_short or self._repeats:
            with meter.timing():
                linear = self._linear
            with suppress(Unsupported):
                if linear:
                    return linear.search(text, meter)
        backtrack = partial(self._backtrack, text, max(meter.left, 1) / STEPS_PER_SECOND, concurrent=not is_short)
        try:
            if not is_short:
                return meter.run_aside(backtrack)
            with meter.timing():
                return backtrack()
        except (TimeoutError, MemoryError):
            raise meter.exhausted() from None

    @cached_property
    def _linear(self) -> LinearRegex | None:
        try:
            return LinearRegex(Syntax(self._source))
        except (Unsupported, RecursionError):
            return None

    def _backtrack(self, text: str, seconds: float, *, concurrent: bool) -> str | None:
        """The engine's time-out is by the wall clock, so a try that the machine kept waiting is made again."""
        timeout = seconds
        while True:
            started = time.thread_time()
            try:
                found = self._search(text, timeout=timeout, concurrent=concurrent)
                return found[0] if found else None
            except TimeoutError:
                if time.thread_time() - started > seconds / 2:
                    raise
                timeout *= 2


_in_use: WeakValueDictionary[str, UserRegex] = WeakValueDictionary()


def compile_regex(source: str) -> UserRegex:
    """Equal sources share one regex for as long as a rule holds it."""
    if (compiled := _in_use.get(source)) is None:
        compiled = _in_use[source] = UserRegex(source)
    return compiled


compile_computed_regex = lru_cache(16)(compile_regex)
"""For a source that comes from a label, and so is held by no rule."""


def fold_case(text: str) -> str:
    """Map every character that matches an ASCII letter, when case is ignored, to that letter."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("ı", "i").casefold()


def _bad(source: str, reason: str) -> Refusal:
    return Refusal("invalid_regex", f"The regex {shown(source)} cannot be used: {reason}. Correct it.")
