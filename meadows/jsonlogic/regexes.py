"""Users' regexes: Python's syntax, ignoring case, bounded when compiled and when run."""

import re
import time
import warnings
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any
from weakref import WeakValueDictionary

import regex

from meadows.jsonlogic.literals import REPEATS, required_literals
from meadows.jsonlogic.meter import STEPS_PER_SECOND, Meter, TooCostly
from meadows.protocol import limits
from meadows.protocol.refusal import Refusal, shown

# The engine unrolls counted repeats, so nested ones multiply into memory.
_MAX_UNROLLED = 5_000
_UNICODE_CLASS = re.compile(r"(\\[pP]\{[\w=&: ^-]+\})|\\.", re.DOTALL)
# The engine and the standard parser read POSIX classes and fuzzy matching differently.
_ENGINES_OWN = re.compile(r"\[:[^\]]*:\]|\{[^}]*[deis]")


class UserRegex:
    def __init__(self, source: str) -> None:
        if len(source) > limits.PATTERN_CHARS:
            raise _bad(source, f"it is longer than {limits.PATTERN_CHARS} characters")
        try:
            tree = _parse(source)
            if _unrolled_size(tree) > _MAX_UNROLLED:
                raise _bad(source, f"its counted repeats multiply to more than {_MAX_UNROLLED:,}")
            self._search = regex.compile(source, regex.IGNORECASE | regex.V0, cache_pattern=False).search
        except (re.error, regex.error, ValueError, OverflowError, RecursionError) as problem:
            raise _bad(source, str(problem)) from None
        finally:
            regex.purge()  # it keeps a note on every pattern it has compiled, cached or not
        ambiguous = _ENGINES_OWN.search(source) or tree.state.flags & re.VERBOSE
        self.needles = None if ambiguous else required_literals(tree)
        """Lower-case ASCII strings, one of which is in the `fold_case` of any text that matches."""

    def search(self, text: str, meter: Meter) -> str | None:
        """The matched text."""
        started = time.perf_counter()
        try:
            found = self._search(text, timeout=meter.left / STEPS_PER_SECOND, concurrent=False)
        except (TimeoutError, MemoryError):
            meter.left = 0
            raise TooCostly from None
        # A search that finished stands, even if the process was paused during it.
        left = meter.left - int((time.perf_counter() - started) * STEPS_PER_SECOND)
        meter.left = left if left > 0 else 0
        return found[0] if found else None


_in_use: WeakValueDictionary[str, UserRegex] = WeakValueDictionary()


def compile_regex(source: str) -> UserRegex:
    """Equal sources share one regex for as long as a rule holds it."""
    if (compiled := _in_use.get(source)) is None:
        compiled = _in_use[source] = UserRegex(source)
    return compiled


def fold_case(text: str) -> str:
    """Map every character that matches an ASCII letter, when case is ignored, to that letter."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("ı", "i").casefold()


def _bad(source: str, reason: str) -> Refusal:
    return Refusal("invalid_regex", f"The regex {shown(source)} cannot be used: {reason}. Correct it.")


def _parse(source: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return _parser.parse(_UNICODE_CLASS.sub(lambda found: r"\w" if found[1] else found[0], source))


def _subpatterns(argument: Any) -> Iterator[Any]:
    if isinstance(argument, _parser.SubPattern):
        yield argument
    elif isinstance(argument, (tuple, list)):
        for part in argument:
            yield from _subpatterns(part)


def _unrolled_size(tree: Any) -> int:
    size = 0
    for operator, argument in tree:
        inner = sum(map(_unrolled_size, _subpatterns(argument))) or 1
        size += inner * max(argument[0], 1) if operator in REPEATS else inner
    return size
