"""Looking for many strings at once.

ahocorasick-rs is the quickest at this, but it comes late to each new Python. Where it is missing, RE2 gives the same
answers, with more memory and after warming up.
"""

from collections.abc import Callable, Collection, Sequence
from importlib.util import find_spec
from typing import Any

_HAS_AHO_CORASICK = find_spec("ahocorasick_rs") is not None
_RE2_BYTES_PER_BYTE = 500


def which_of(needles: Sequence[bytes]) -> Callable[[bytes], Collection[int]]:
    """Makes a function that gives the numbers of the needles that some data holds."""
    if _HAS_AHO_CORASICK:
        find = _aho_corasick(needles)
        return lambda data: {match[0] for match in matches} if (matches := find(data, True)) else ()
    import re2

    every = re2.Set.SearchSet(_re2_options(needles))
    for needle in needles:
        every.Add(re2.escape(needle))
    every.Compile()
    return lambda data: every.Match(data) or ()


def places_of(needles: Sequence[bytes]) -> Callable[[bytes], list[int]]:
    """Makes a function that gives where needles begin, in order. Of those that overlap, it gives one."""
    if not needles:
        return lambda data: []
    if _HAS_AHO_CORASICK:
        find = _aho_corasick(needles)
        return lambda data: [match[1] for match in find(data)]
    import re2

    either = re2.compile(b"|".join(map(re2.escape, needles)), _re2_options(needles))
    re2.purge()  # Its cache would keep text that is being erased.
    return lambda data: [found.start() for found in either.finditer(data)]


def _aho_corasick(needles: Sequence[bytes]) -> Callable[..., list[tuple[int, int, int]]]:
    from ahocorasick_rs import BytesAhoCorasick

    return BytesAhoCorasick(needles).find_matches_as_indexes


def _re2_options(needles: Sequence[bytes]) -> Any:
    import re2

    options = re2.Options()
    options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
    options.max_mem = (1 << 20) + _RE2_BYTES_PER_BYTE * sum(map(len, needles))
    return options
