"""A checked, compiled rule."""

from itertools import islice
from typing import Any

import msgspec
from json_logic import is_logic

from meadows.jsonlogic.compiler import compile_rule, split, steps_for, walk
from meadows.jsonlogic.fields import READERS
from meadows.jsonlogic.meter import Meter
from meadows.jsonlogic.regexes import UserRegex, compile_regex
from meadows.jsonlogic.values import is_truthy
from meadows.protocol import limits
from meadows.protocol.refusal import Refusal

_IDENTITY = ("origin", "label", "semver")
_BYTES_PER_NODE = 400
_COPIES_OF_TEXT = 4


class Predicate:
    """Raises a Refusal that names any unknown operator, bad regex or bad range. `{}` and None match all."""

    def __init__(self, rule: Any, *, checked: bool = False) -> None:
        """`checked` is for part of a rule that has passed the limits whole."""
        self.rule = _or_true(rule)
        self.held_bytes = 0
        """For a whole rule, a generous estimate of the memory that it takes as a subscription."""
        if not checked:
            nodes = _checked_nodes(self.rule)
            regexes = _compiled_regexes(nodes)  # While these are held, compiling the rule finds them again.
            self.held_bytes = sum(each.held_bytes for each in regexes) + _BYTES_PER_NODE * len(nodes)
            self.held_bytes += _COPIES_OF_TEXT * len(msgspec.json.encode(self.rule))
        self._run = compile_rule(self.rule)
        self.steps = steps_for(self.rule)

    def matches(self, data: dict[str, Any], meter: Meter | None = None) -> bool:
        """A rule that outruns the meter raises TooCostly."""
        meter = meter or Meter()
        meter.spend(self.steps)
        try:
            return is_truthy(self._run(data, meter))
        except RecursionError:  # `reduce` can nest a list without end.
            return False


def evaluate(rule: Any, data: Any = None) -> Any:
    """The value of any JSON Logic rule. As for a predicate, `{}` and None are true."""
    return compile_rule(_or_true(rule))(data, Meter())


def separate(rule: Any) -> tuple[list[Any], list[Any]]:
    """The conditions that a rule joins with `and`: those on a label's identity alone, and the rest."""
    if is_logic(rule) and "and" in rule and rule["and"] != []:
        parts = [separate(argument) for argument in split(rule)[1]]
        return [each for part in parts for each in part[0]], [each for part in parts for each in part[1]]
    return ([], [rule]) if any(map(_may_read_metadata, walk(rule))) else ([rule], [])


def _or_true(rule: Any) -> Any:
    return True if rule is None or rule == {} else rule


def _checked_nodes(rule: Any) -> list[Any]:
    nodes = list(islice(walk(rule), limits.PREDICATE_NODES + 1))
    if len(nodes) > limits.PREDICATE_NODES:
        raise Refusal("too_large", f"A predicate may have at most {limits.PREDICATE_NODES:,} nodes. Split it up.")
    # JSON Logic would take such an object for a true constant, and so match every label.
    if any(isinstance(node, dict) and len(node) > 1 for node in nodes):
        raise Refusal(
            "invalid_predicate",
            'Each object in a predicate holds one operator. Join conditions with {"and": [...]}.',
        )
    return nodes


def _compiled_regexes(nodes: list[Any]) -> list[UserRegex]:
    """It stops at the limit, because compiling takes time in proportion."""
    calls = [split(node)[1] for node in nodes if is_logic(node) and "regex_match" in node]
    sources = [arguments[1] for arguments in calls if len(arguments) == 2 and isinstance(arguments[1], str)]
    if sum(map(len, sources)) > limits.PREDICATE_REGEX_CHARS:
        raise Refusal(
            "too_large",
            f"A predicate's regexes may total {limits.PREDICATE_REGEX_CHARS:,} characters. Split it up.",
        )
    regexes, room_bytes = [], limits.PREDICATE_REGEX_BYTES
    for source in dict.fromkeys(sources):
        regexes.append(compile_regex(source))
        if (room_bytes := room_bytes - regexes[-1].held_bytes) < 0:
            raise Refusal("too_large", "This predicate's regexes have too many counted repeats. Use fewer.")
    return regexes


def _may_read_metadata(rule: Any) -> bool:
    if not is_logic(rule):
        return False
    operator, arguments = split(rule)
    return operator in READERS and not (operator == "var" and arguments and arguments[0] in _IDENTITY)
