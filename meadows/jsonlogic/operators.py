"""The operators that work on values alone. None of them fails, so one branch of a rule cannot hide another.

They give what json-logic-js gives, but for the departures that docs/protocol.md names. json-logic-qubit supplies those
that convert no value; its others convert as Python does.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from json_logic import operations

from meadows.jsonlogic import versions
from meadows.jsonlogic.values import (
    comparable,
    is_truthy,
    joined,
    leading_number,
    loosely_equal,
    strictly_equal,
    to_number,
    to_text,
)

Operator = Callable[..., Any]


def _ordering(holds: Callable[[Any, Any], bool]) -> Operator:
    def compare(left: Any, right: Any, *third: Any) -> bool:
        # JavaScript takes null for 0, by which `score < 0.5` would match every label that has no score.
        if left is None or right is None:
            return False
        return holds(*comparable(left, right)) and (not third or compare(right, *third))

    return compare


def _is_in(part: Any, whole: Any) -> bool:
    if type(whole) is str:
        return bool(whole) and to_text(part) in whole
    if not isinstance(whole, (list, tuple)):
        return False
    return part in whole if type(part) is str else any(strictly_equal(part, each) for each in whole)


def _substring(source: Any, start: Any, length: Any = math.inf) -> str:
    def cut(value: Any) -> int:
        return 0 if math.isnan(number := to_number(value)) else int(max(-len(text), min(number, len(text))))

    text = to_text(source)
    text = text[cut(start) :]
    return text[: max(0, cut(len(text) + to_number(length))) if to_number(length) < 0 else cut(length)]


def _divide(left: Any, right: Any) -> float:
    dividend, divisor = to_number(left), to_number(right)
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def _remainder(left: Any, right: Any) -> float:
    dividend, divisor = to_number(left), to_number(right)
    return math.fmod(dividend, divisor) if divisor and math.isfinite(dividend) else math.nan


def _extreme(choose: Operator, of_none: float) -> Operator:
    def pick(*values: Any) -> Any:
        numbers = list(map(to_number, values))
        return math.nan if any(map(math.isnan, numbers)) else choose(numbers, default=of_none)

    return pick


OPERATORS: dict[str, tuple[Operator, int, int | None]] = {
    "==": (loosely_equal, 2, 2),
    "!=": (lambda left, right: not loosely_equal(left, right), 2, 2),
    "===": (strictly_equal, 2, 2),
    "!==": (lambda left, right: not strictly_equal(left, right), 2, 2),
    "<": (_ordering(operator.lt), 2, 3),
    "<=": (_ordering(operator.le), 2, 3),
    ">": (_ordering(operator.gt), 2, 2),
    ">=": (_ordering(operator.ge), 2, 2),
    "!": (lambda value: not is_truthy(value), 1, 1),
    "!!": (is_truthy, 1, 1),
    "in": (_is_in, 2, 2),
    "cat": (lambda *values: joined(values, ""), 0, None),
    "substr": (_substring, 2, 3),
    "+": (lambda *terms: reduce(operator.add, map(leading_number, terms), 0.0), 0, None),
    "*": (lambda *factors: math.prod(map(leading_number, factors)), 1, None),
    "-": (lambda left, *right: to_number(left) - to_number(*right) if right else -to_number(left), 1, 2),
    "/": (_divide, 2, 2),
    "%": (_remainder, 2, 2),
    "min": (_extreme(min, math.inf), 0, None),
    "max": (_extreme(max, -math.inf), 0, None),
    "merge": (operations["merge"], 0, None),
    "count": (operations["count"], 0, None),
    "log": (lambda value: value, 1, 1),
    "semver_eq": (versions.same_version, 2, 2),
}
"""Each with the least and the most arguments that it reads. A missing one is null, and others are ignored."""
