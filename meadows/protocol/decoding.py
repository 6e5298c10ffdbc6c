"""Turning untrusted bytes into commands, or into a refusal that says what is wrong with them."""

from typing import Any, TypeVar

import msgspec

from meadows.protocol import limits
from meadows.protocol.numbers import LONGEST_INTEGER_CHARS, quote_long_integers
from meadows.protocol.refusal import Refusal

T = TypeVar("T")

_SHORT_BYTES = 2_000
_SHAPE = bytes.maketrans(b"{123456789", b"[" + b"0" * 9)
_LONG_NUMBER = b"0" * LONGEST_INTEGER_CHARS


def check_bounds(data: bytes, wrapping: int = 0) -> None:
    """Refuse JSON that is too large or too deep, or has too long a number. `wrapping` levels are not the sender's."""
    allowed = limits.NESTING_DEPTH + wrapping
    if len(data) < _SHORT_BYTES:  # Nearly every event is cleared by this one look.
        shape = data.translate(_SHAPE)
        if shape.count(b"[") <= allowed and not shape.partition(_LONG_NUMBER)[1]:
            return
    if len(data) > limits.EVENT_BYTES:
        raise event_too_large()
    if len(quote_long_integers(data)) > len(data):
        raise Refusal(
            "invalid_payload",
            f"A whole number may have at most {LONGEST_INTEGER_CHARS} characters. Send it as a string.",
        )
    if _count_up_to(allowed + 1, b"[", data) + _count_up_to(allowed + 1, b"{", data) <= allowed:
        return
    level = [decode(_ANYTHING, data)]
    for _ in range(allowed):
        level = [
            child
            for value in level
            if isinstance(value, (dict, list))
            for child in (value.values() if isinstance(value, dict) else value)
        ]
    if any(isinstance(value, (dict, list)) for value in level):
        raise _too_deep()


def decode(decoder: "msgspec.json.Decoder[T]", data: bytes | msgspec.Raw) -> T:
    try:
        return decoder.decode(data)
    except msgspec.ValidationError as problem:
        fault = str(problem)[:300].replace("`$[1]", "`$")  # the payload's place in a Socket.IO event
        raise Refusal("invalid_payload", f"{fault}. Correct that and send it again.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as problem:
        raise Refusal(
            "invalid_json",
            f"This is not valid JSON ({problem}). Send UTF-8, with no NaN and no half of a surrogate pair.",
        ) from None
    except RecursionError:
        raise _too_deep() from None


def event_too_large() -> Refusal:
    return Refusal("too_large", f"One event may hold at most {limits.EVENT_BYTES:,} bytes. Send less at once.")


def _count_up_to(most: int, byte: bytes, data: bytes) -> int:
    """`find` skips through long text many times faster than `count`."""
    count = at = 0
    while count < most and (at := data.find(byte, at) + 1):
        count += 1
    return count


def _too_deep() -> Refusal:
    return Refusal("too_deep", f"An event may be nested at most {limits.NESTING_DEPTH} deep. Flatten it.")


_ANYTHING: "msgspec.json.Decoder[Any]" = msgspec.json.Decoder()
