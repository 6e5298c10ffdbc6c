"""Compiles a rule into closures.

Control flow is here because json-logic-qubit's cannot be interrupted, and a few lines of `reduce` can double a string
until memory ends. Every value stems from a literal or a `var`, and both are paid for by size, so the meter bounds
memory as well as time.
"""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from json_logic import is_logic

from meadows.jsonlogic import versions
from meadows.jsonlogic.fields import READERS, field_reader
from meadows.jsonlogic.meter import Meter
from meadows.jsonlogic.operators import OPERATORS
from meadows.jsonlogic.regexes import compile_computed_regex, compile_regex
from meadows.jsonlogic.values import is_truthy
from meadows.protocol.refusal import Refusal, shown

Node = Callable[[Any, Meter], Any]

_BYTES_PER_STEP = 32
_TEXT_CHARS_PER_STEP = 256
_CONTAINER_BYTES_PER_STEP = 8

LOOPS = ("map", "filter", "reduce", "all", "some", "none")


def split(rule: dict[str, Any]) -> tuple[str, list[Any]]:
    ((operator, arguments),) = rule.items()
    return operator, list(arguments) if isinstance(arguments, (list, tuple)) else [arguments]


def walk(rule: Any) -> Iterator[Any]:
    """Every node of a rule."""
    yield rule
    if isinstance(rule, (list, tuple)) or is_logic(rule):
        for child in split(rule)[1] if isinstance(rule, dict) else rule:
            yield from walk(child)


def steps_for(rule: Any) -> int:
    """The price of one pass over a rule, leaving out the data that it reads."""
    return sum(1 for _ in walk(rule)) + len(msgspec.json.encode(rule)) // _BYTES_PER_STEP


def compile_rule(rule: Any) -> Node:
    if isinstance(rule, (list, tuple)) and any(map(is_logic, walk(rule))):
        items = [compile_rule(item) for item in rule]
        return lambda data, meter: [item(data, meter) for item in items]
    if not is_logic(rule):
        return lambda data, meter: rule
    operator, arguments = split(rule)
    if operator in LOOPS:
        return _loop(operator, arguments)
    if operator in ("regex_match", "semver_match", "semver_eq"):
        _need(2, operator, arguments)
    nodes = [compile_rule(argument) for argument in arguments]
    if operator in READERS:
        return _read(operator, arguments, nodes)
    if operator in ("and", "or"):
        return _short_circuit(nodes, stop_on=operator == "or")
    if operator in ("if", "?:"):
        return _choose(nodes)
    if operator == "regex_match":
        return _regex_match(nodes[0], nodes[1], arguments[1])
    if operator == "semver_match":
        return _semver_match(nodes[0], nodes[1], arguments[0])
    if operator not in OPERATORS:
        raise Refusal(
            "invalid_predicate",
            f"{shown(operator)} is not an operator. Use JSON Logic's, or regex_match, semver_match or "
            'semver_eq; a field is compared like this: {"==": [{"var": "label"}, "sentiment"]}.',
        )
    apply, least, most = OPERATORS[operator]
    nodes = nodes[:most] + [compile_rule(None)] * (least - len(nodes))
    if len(nodes) == 2:
        left, right = nodes
        return lambda data, meter: apply(left(data, meter), right(data, meter))
    return lambda data, meter: apply(*[node(data, meter) for node in nodes])


def _need(count: int, operator: str, arguments: list[Any]) -> None:
    if len(arguments) != count:
        raise Refusal("invalid_predicate", f"{operator} takes {count} arguments. Give it that many.")


def _read(operator: str, arguments: list[Any], nodes: list[Node]) -> Node:
    read = READERS[operator]
    is_plain = operator == "var" and len(arguments) == 1 and isinstance(arguments[0], str) and arguments[0]
    read_plain = field_reader(arguments[0]) if is_plain else None

    def run(data: Any, meter: Meter) -> Any:
        value = read_plain(data) if read_plain else read(data, *[node(data, meter) for node in nodes])
        kind = type(value)
        if kind is str:
            if len(value) > _TEXT_CHARS_PER_STEP:
                meter.spend(len(value) // _TEXT_CHARS_PER_STEP)
        elif kind is list or kind is dict:
            meter.spend(len(msgspec.json.encode(value)) // _CONTAINER_BYTES_PER_STEP)
        return value

    return run


def _short_circuit(nodes: list[Node], *, stop_on: bool) -> Node:
    def run(data: Any, meter: Meter) -> Any:
        value = None
        for node in nodes:
            if is_truthy(value := node(data, meter)) is stop_on:
                break
        return value

    return run


def _choose(nodes: list[Node]) -> Node:
    branches = list(zip(nodes[::2], nodes[1::2], strict=False))

    def run(data: Any, meter: Meter) -> Any:
        for condition, outcome in branches:
            if is_truthy(condition(data, meter)):
                return outcome(data, meter)
        return nodes[-1](data, meter) if len(nodes) % 2 else None

    return run


def _loop(operator: str, arguments: list[Any]) -> Node:
    if operator == "reduce" and len(arguments) == 2:
        arguments = [*arguments, None]
    _need(3 if operator == "reduce" else 2, operator, arguments)
    source, body, *initial = map(compile_rule, arguments)
    price = steps_for(arguments[1])

    def run(data: Any, meter: Meter) -> Any:
        items = source(data, meter)
        if not isinstance(items, (list, tuple)):
            items = ()
        meter.spend(price * len(items))
        if operator == "reduce":
            total = initial[0](data, meter)
            for item in items:
                total = body({"accumulator": total, "current": item}, meter)
            return total
        if operator == "map":
            return [body(item, meter) for item in items]
        results = (is_truthy(body(item, meter)) for item in items)
        match operator:
            case "filter":
                return [item for item, keep in zip(items, results, strict=True) if keep]
            case "all":
                return bool(items) and all(results)
        return any(results) == (operator == "some")

    return run


def _regex_match(subject: Node, pattern: Node, written: Any) -> Node:
    fixed = None if is_logic(written) else compile_regex(_text("regex_match", "second", written))

    def run(data: Any, meter: Meter) -> bool:
        if (value := subject(data, meter)) is None:
            return False
        text = searched_text(value)
        if fixed:
            return fixed.search(text, meter) is not None
        source = pattern(data, meter)
        with meter.timing():
            try:
                computed = compile_computed_regex(_text("regex_match", "second", source))
            except Refusal:
                return False
        return computed.search(text, meter) is not None

    return run


def _semver_match(wanted: Node, version: Node, written: Any) -> Node:
    if written == {"var": "semver"}:
        raise Refusal("invalid_range", "semver_match takes the range first and the version second. Swap them.")
    computed = is_logic(written)
    # Compiling any range loads the library, which must not happen on a rule's meter.
    versions.compile_range("*" if computed else _text("semver_match", "first", written))

    def run(data: Any, meter: Meter) -> bool:
        range_text, version_text = wanted(data, meter), version(data, meter)
        if computed:
            with meter.timing():
                try:
                    return versions.in_range(range_text, version_text)
                except Refusal:
                    return False
        meter.spend(len(written))
        return versions.in_range(range_text, version_text)

    return run


def _text(operator: str, position: str, written: Any) -> str:
    if not isinstance(written, str):
        raise Refusal("invalid_predicate", f"The {position} argument of {operator} must be a string.")
    return written


def searched_text(value: Any) -> str:
    """What `regex_match` looks in."""
    return value if type(value) is str else msgspec.json.encode(value).decode()
