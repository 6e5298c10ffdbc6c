"""SemVer ranges as npm reads them, plus `==` and `!=`."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeGuard

from semver import Version

from meadows.protocol import limits
from meadows.protocol.refusal import Refusal, shown


@lru_cache(4_096)
def is_version(text: str) -> bool:
    return text.isascii() and len(text) <= limits.NAME_CHARS and Version.is_valid(text)


def same_version(first: object, second: object) -> bool:
    return _is_short(first) and _is_short(second) and _same(first, second)


def in_range(range_text: object, version: object) -> bool:
    return _is_short(range_text) and _is_short(version) and _in_range(range_text, version)


def _is_short(text: object) -> TypeGuard[str]:
    """The caches must not be filled with long texts out of labels."""
    return isinstance(text, str) and len(text) <= 2 * limits.NAME_CHARS


@lru_cache(4_096)
def compile_range(text: str) -> Callable[[str], bool]:
    import nodesemver  # It compiles dozens of regexes, which would slow every start.

    text = text.strip()
    exact = text[2:].strip()
    if text.startswith(("==", "!=")) and is_version(exact):
        return lambda version: _same(version, exact) == text.startswith("==")
    try:
        if len(text) > limits.NAME_CHARS or text.startswith(("==", "!=")):
            raise ValueError
        test: Callable[[str], bool] = nodesemver.make_range(text, loose=False).test
    except (ValueError, TypeError):
        raise Refusal(
            "invalid_range",
            f"{shown(text)} is not a version range. Write one like ^1.0.0, >=1.2.0 <2.0.0 or ==1.0.0.",
        ) from None
    return test


@lru_cache(4_096)
def _same(first: str, second: str) -> bool:
    return is_version(first) and is_version(second) and Version.parse(first) == Version.parse(second)


@lru_cache(16_384)
def _in_range(range_text: str, version: str) -> bool:
    return is_version(version) and compile_range(range_text)(version)
