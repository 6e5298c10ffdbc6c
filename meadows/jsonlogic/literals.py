"""The literal text that a parsed regex cannot match without."""

from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from meadows.jsonlogic.syntax import REPEATS

_MOST_SPELLINGS = 16


class _Known(NamedTuple):
    """Lower-case ASCII strings. If `whole`, a match is one of them; if not, it holds one."""

    strings: frozenset[str]
    whole: bool


_EMPTY = frozenset({""})
_UNKNOWN = _Known(_EMPTY, False)


def required_literals(tree: Any) -> list[str] | None:
    strings = _sequence(tree).strings
    return None if "" in strings else sorted(strings)


def _sequence(tree: Any) -> _Known:
    choices: list[frozenset[str]] = []
    run = _EMPTY
    for operator, argument in tree:
        part = _element(operator, argument)
        if part.whole and len(run) * len(part.strings) <= _MOST_SPELLINGS:
            run = frozenset(head + tail for head in run for tail in part.strings)
        else:
            choices += [run, part.strings]
            run = part.strings if part.whole else _EMPTY
    best = max([*choices, run], key=lambda strings: (min(map(len, strings)), -len(strings)))
    return _Known(best, whole=not choices)


def _element(operator: Any, argument: Any) -> _Known:
    if operator is _parser.LITERAL and argument < 128:
        return _Known(frozenset({chr(argument).lower()}), True)
    if operator is _parser.AT:
        return _Known(_EMPTY, True)
    if operator is _parser.SUBPATTERN:
        return _sequence(argument[3])
    if operator is _parser.BRANCH:
        return _either([_sequence(branch) for branch in argument[1]])
    if operator is _parser.IN:
        return _either([_element(*member) for member in argument])
    if operator in REPEATS:
        least, most, body = argument
        if most == 1:
            return _sequence(body) if least else _either([_Known(_EMPTY, True), _sequence(body)])
        if least:
            return _Known(_sequence(body).strings, False)
    return _UNKNOWN


def _either(options: list[_Known]) -> _Known:
    return _Known(frozenset().union(*(each.strings for each in options)), all(each.whole for each in options))
