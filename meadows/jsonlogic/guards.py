"""Cheap conditions that a label must meet for a rule to match it, by which rules can be indexed.

A guard may pass a label that the rule rejects, never the reverse. A missing or null field passes none.
"""

import math
from typing import Any, NamedTuple

from json_logic import is_logic

from meadows.jsonlogic.compiler import split
from meadows.jsonlogic.regexes import compile_regex, fold_case
from meadows.jsonlogic.values import to_number, to_text


class Equals(NamedTuple):
    """The `key_text` of the field is this."""

    path: str
    text: str


class Contains(NamedTuple):
    """The `fold_case` of the field's `searched_text`, or of one of its items, holds this."""

    path: str
    needle: str


class Between(NamedTuple):
    """The field is a string, a boolean or a list, or a number that lies within these bounds."""

    path: str
    low: float
    high: float


Guard = Equals | Contains | Between

EXACT_INTEGERS = 2**53
"""Beyond this, float arithmetic on bounds would round."""


def key_text(value: Any) -> str:
    """The text that a value loosely equals. Of a number's many spellings, it is the shortest."""
    return to_text(to_number(value) if isinstance(value, int) else value)


def guard_choices(rule: Any) -> list[list[Guard]]:
    """Ways to guard a rule. Whichever is chosen, a matching label passes one of its guards."""
    if not is_logic(rule):
        return []
    operator, arguments = split(rule)
    if operator == "and":
        choices = [choice for argument in arguments for choice in guard_choices(argument)]
        return _overlaps(choices) + choices
    if operator == "or":
        branches = [guard_choices(argument) for argument in arguments]
        if not branches or not all(branches):
            return []
        return [[guard for branch in branches for guard in branch[end]] for end in (0, -1)]
    guards = _comparison(operator, *arguments) if len(arguments) == 2 else None
    return [guards] if guards else []


def _overlaps(choices: list[list[Guard]]) -> list[list[Guard]]:
    """Two bounds on one field make a narrower guard than either."""
    narrowest: dict[str, Between] = {}
    for guard, *others in choices:
        if isinstance(guard, Between) and not others:
            path, low, high = narrowest.get(guard.path, guard)
            narrowest[path] = Between(path, max(low, guard.low), min(high, guard.high))
    return [[guard] for guard in narrowest.values()]


def _comparison(operator: str, left: Any, right: Any) -> list[Guard] | None:
    field_first = _path(left) is not None
    path, constant = (_path(left), right) if field_first else (_path(right), left)
    if path is None:
        return None
    if type(constant) in (int, float) and abs(constant) < EXACT_INTEGERS:
        if operator in ("==", "==="):
            return [Between(path, constant, constant)]
        if operator in ("<", "<=", ">", ">="):
            below = operator.startswith("<") == field_first
            return [Between(path, -math.inf, constant) if below else Between(path, constant, math.inf)]
    elif isinstance(constant, str):
        if operator in ("==", "==="):
            number = to_number(constant)  # Loosely, "1.0" equals 1.
            return [Equals(path, text) for text in {constant, constant if math.isnan(number) else key_text(number)}]
        if operator == "regex_match" and field_first:
            return [Contains(path, needle) for needle in compile_regex(constant).needles or ()]
        if operator == "in" and not field_first and constant and constant.isascii():
            return [Contains(path, fold_case(constant))]
    elif operator == "in" and field_first and isinstance(constant, list):
        texts = [item for item in constant if isinstance(item, str)]
        return [Equals(path, text) for text in texts] if texts == constant else None
    return None


def _path(rule: Any) -> str | None:
    """The path of a plain `var` with no default."""
    if is_logic(rule):
        operator, arguments = split(rule)
        if operator == "var" and len(arguments) == 1 and isinstance(arguments[0], str):
            return arguments[0] or None
    return None
