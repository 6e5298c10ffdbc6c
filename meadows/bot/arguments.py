"""From the text after a command to the arguments of its function, guided by the function's signature."""

import inspect
import math
import re
import types
import typing
from collections.abc import Callable
from enum import Enum
from typing import Any, Literal, NamedTuple, Union

import msgspec

from meadows.protocol.refusal import shown

# Apostrophes do not quote, since chat is full of them. Phones type the curly marks.
_WORD = re.compile(r'["“]([^"“”]*)["”](?!\S)|(\S+)')
_YES_OR_NO = {"yes": True, "on": True, "true": True, "1": True, "no": False, "off": False, "false": False, "0": False}
_CONTEXT_NAMES = ("context", "ctx")


class UserError(Exception):
    """Raise it in a handler to tell whoever asked what they got wrong. It is not logged."""


class _Parameter(NamedTuple):
    name: str
    convert: Callable[[str], Any]
    wanted: str
    default: Any
    many: bool
    takes_rest: bool

    @property
    def usage(self) -> str:
        if self.many:
            return f"[{self.name}...]"
        return f"<{self.name}>" if self.default is inspect.Parameter.empty else f"[{self.name}]"

    def read(self, text: str) -> Any:
        try:
            return self.convert(text)
        except (ValueError, KeyError, ArithmeticError, msgspec.DecodeError):
            raise UserError(f"`{self.name}` must be {self.wanted}, not {shown(text)}.") from None


class Signature:
    def __init__(self, function: Callable[..., Any], context_type: type) -> None:
        declared = list(inspect.signature(function).parameters.values())
        hints = typing.get_type_hints(function, include_extras=True)
        first = declared[0].name if declared else ""
        self.wants_context = first in _CONTEXT_NAMES or hints.get(first) is context_type
        declared = declared[self.wants_context :]
        self._parameters = [_parameter(each, hints, each is declared[-1], function) for each in declared]
        self.usage = " ".join(each.usage for each in self._parameters)
        self.is_one_text = len(declared) == 1 and self._parameters[0].convert is str and not self._parameters[0].many

    def parse(self, text: str) -> list[Any]:
        words = _WORD.finditer(text)
        values: list[Any] = []
        for parameter in self._parameters:
            if parameter.many:
                return [*values, *(parameter.read(_unquoted(word)) for word in words)]
            if (word := next(words, None)) is None:
                if parameter.default is inspect.Parameter.empty:
                    raise UserError(f"`{parameter.name}` is missing.")
                values.append(parameter.default)
            elif parameter.takes_rest and next(words, None):
                return [*values, parameter.read(text[word.start() :].rstrip())]
            else:
                values.append(parameter.read(_unquoted(word)))
        if extra := next(words, None):
            raise UserError(f"{shown(extra[0])} is one word too many.")
        return values


def _unquoted(word: re.Match[str]) -> str:
    return word[2] or word[1]


def _parameter(declared: inspect.Parameter, hints: dict[str, Any], is_last: bool, function: object) -> _Parameter:
    default = declared.default
    kind = hints.get(declared.name, type(default) if isinstance(default, (bool, int, float)) else str)
    if typing.get_origin(kind) in (Union, types.UnionType):
        kinds = [each for each in typing.get_args(kind) if each is not type(None)]
        kind = float if set(kinds) == {int, float} else kinds[0] if len(kinds) == 1 else kind
    reader = None if declared.kind in (declared.KEYWORD_ONLY, declared.VAR_KEYWORD) else _reader(kind)
    if reader is None:
        raise TypeError(
            f"{getattr(function, '__name__', function)} cannot get `{declared.name}` from a message. Use positional "
            "parameters of str, int, float, bool, a Literal, an Enum, a date, or a dict, list or model as JSON."
        )
    convert, wanted = reader
    many = declared.kind is declared.VAR_POSITIONAL
    return _Parameter(declared.name, convert, wanted, default, many, is_last and (convert is str or "JSON" in wanted))


def _reader(kind: Any) -> tuple[Callable[[str], Any], str] | None:
    """How to read a value of this type, and what to call it in an error."""
    if kind in (str, Any):
        return str, "text"
    if kind is int:
        return int, "a whole number"
    if kind is float:
        return _finite, "a number"
    if kind is bool:
        return lambda text: _YES_OR_NO[text.lower()], "yes or no"
    if typing.get_origin(kind) is Literal:
        return _one_of({str(choice): choice for choice in typing.get_args(kind)})
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _one_of({member.name.lower(): member for member in kind})
    if hasattr(kind, "model_validate_json"):
        return kind.model_validate_json, f"JSON with {', '.join(kind.model_fields)}"
    try:
        about = msgspec.inspect.type_info(kind)
    except TypeError:
        return None
    if isinstance(about, (msgspec.inspect.DictType, msgspec.inspect.CollectionType)) or hasattr(about, "fields"):
        return msgspec.json.Decoder(kind).decode, f"JSON for a {kind.__name__}"
    if isinstance(about, msgspec.inspect.CustomType):
        return None
    wanted = "a date like 2027-01-31" if isinstance(about, msgspec.inspect.DateType) else f"a valid {kind.__name__}"
    return lambda text: msgspec.convert(text, kind, strict=False), wanted


def _one_of(choices: dict[str, Any]) -> tuple[Callable[[str], Any], str]:
    folded = {name.lower(): value for name, value in choices.items()}
    return lambda text: choices[text] if text in choices else folded[text.lower()], f"one of {', '.join(choices)}"


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number
