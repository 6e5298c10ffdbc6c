"""JSON values converted and compared as ECMAScript does it, which is what JSON Logic's operators are defined by."""

import math
import re
from decimal import Decimal
from typing import Any

_SPACE = "[\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]*+"
_DECIMAL = r"([+-]?(?:Infinity|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?))"
_LEADING_NUMBER = re.compile(_SPACE + _DECIMAL).match
_WHOLE_NUMBER = re.compile(f"{_SPACE}(?:{_DECIMAL}|(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+))?{_SPACE}").fullmatch
_ARRAYS = (list, tuple)
_OBJECTS = (list, tuple, dict)
_NUMBERS = (int, float)


def is_truthy(value: Any) -> bool:
    """Unlike in Python, an empty object is true and NaN is false."""
    return value == value if type(value) is float and value else bool(value) or type(value) is dict


def to_text(value: Any) -> str:
    kind = type(value)
    if kind is float:
        return _float_as_text(value)
    if kind in _ARRAYS:
        return joined(value, ",")
    if kind is dict:
        return "[object Object]"
    return "null" if value is None else str(value).lower() if kind is bool else str(value)


def joined(values: Any, separator: str) -> str:
    return separator.join(["" if each is None else to_text(each) for each in values])


def to_number(value: Any) -> float:
    """All of a text must be a number, or it is NaN."""
    if isinstance(value := _primitive(value), str):
        if not (written := _WHOLE_NUMBER(value)):
            return math.nan
        value = written[1] or int(written[2] or "0", 0)
    try:
        return float(value or 0)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def leading_number(value: Any) -> float:
    """The number that a value begins with when written as text, or NaN."""
    if type(value) in _NUMBERS:
        return to_number(value)
    return float(written[1]) if (written := _LEADING_NUMBER(to_text(value))) else math.nan


def strictly_equal(left: Any, right: Any) -> bool:
    if type(left) in _OBJECTS:
        return left is right
    return bool(left == right) and (type(left) is bool) == (type(right) is bool)


def loosely_equal(left: Any, right: Any) -> bool:
    if left is None or right is None or (type(left) in _OBJECTS and type(right) in _OBJECTS):
        return left is right
    left, right = comparable(left, right)
    return bool(left == right)


def comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Two texts or two numbers. Whole numbers stay exact."""
    if type(left) in _OBJECTS or type(right) in _OBJECTS:
        left, right = _primitive(left), _primitive(right)
    return (left, right) if (type(left) is str) == (type(right) is str) else (to_number(left), to_number(right))


def _primitive(value: Any) -> Any:
    return to_text(value) if type(value) in _OBJECTS else value


def _float_as_text(number: float) -> str:
    if not math.isfinite(number):
        return str(Decimal(number))
    digits = Decimal(repr(number)).normalize()
    return format(digits, "f" if 1e-6 <= abs(number) < 1e21 else "e") if number else "0"
