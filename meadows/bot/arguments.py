"""From a command's words, or a request's JSON object, to the arguments of a function. pydantic validates them."""

import datetime
import inspect
import re
import typing
import unicodedata
import warnings
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, NamedTuple

import msgspec

from meadows.bot import type_hints
from meadows.bot.errors import UserError, sentence
from meadows.bot.words import WORD, unquoted
from meadows.protocol.refusal import shown
from meadows.protocol.text import folded, rest_of

_CONTEXT_NAMES = ("context", "ctx")
_WANTED = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "yes or no",
    datetime.date: "a date like 2027-01-31",
    datetime.time: "a time like 09:30",
    datetime.datetime: "a date and time like 2027-01-31T09:30",
}
_NUMERIC = (int, float, Decimal, datetime.date, datetime.time, datetime.datetime)
_WRONG_KIND = re.compile(r".*_(type|parsing)$|literal_error|enum|finite_number|int_from_float|is_instance_of")
"""The faults for which saying what is wanted helps more than pydantic's own words."""


class _Parameter(NamedTuple):
    name: str
    wanted: str
    choices: dict[str, Any]
    is_text: bool
    is_json: bool
    is_numeric: bool
    is_required: bool
    is_variadic: bool

    @property
    def usage(self) -> str:
        return f"[{self.name}...]" if self.is_variadic else f"<{self.name}>" if self.is_required else f"[{self.name}]"

    def read(self, text: str, show: Callable[[object], str]) -> Any:
        if self.is_json:
            try:
                return msgspec.json.decode(text)
            except (msgspec.DecodeError, RecursionError):
                raise UserError(f"`{self.name}` must be {self.wanted}, not {show(text)}.") from None
        if self.is_numeric:
            return _in_ascii(text)
        return self.choices.get(text, self.choices.get(folded(text), text)) if self.choices else text


class Signature:
    """`show` is how an error repeats what was sent."""

    def __init__(self, function: Callable[..., Any], context_type: type, show: Callable[[object], str] = shown) -> None:
        self._shown = show
        declared = list(inspect.signature(function).parameters.values())
        annotations = typing.get_type_hints(function, include_extras=True)
        first = declared[0].name if declared else ""
        self.wants_context = first in _CONTEXT_NAMES or annotations.get(first) is context_type
        self._parameters: dict[str, _Parameter] = {}
        fields = []
        for each in declared[self.wants_context :]:
            kind, default = _kind_and_default(each, annotations)
            self._parameters[each.name] = _parameter(each, kind, default, function)
            fields.append((each.name, list[kind] if each.kind is each.VAR_POSITIONAL else kind, default))  # type: ignore[valid-type]
        self._model = _model_of(fields)
        self.schema = _schema_of(self._model)
        """JSON Schema of the parameters, as one object."""
        self.usage = " ".join(each.usage for each in self._parameters.values())
        self._only = next(iter(self._parameters.values())) if len(self._parameters) == 1 else None

    def parse(self, text: str) -> list[Any]:
        """A word for each parameter. Text or JSON in the last place takes all the rest."""
        words, last = WORD.finditer(text), next(reversed(self._parameters), None)
        given: dict[str, Any] = {}
        for name, parameter in self._parameters.items():
            if parameter.is_variadic:
                given[name] = [parameter.read(unquoted(word), self._shown) for word in words]
            elif (word := next(words, None)) is None:
                break
            elif name == last and (parameter.is_text or parameter.is_json) and next(words, None):
                return self._validated(
                    {**given, name: parameter.read(rest_of(text, word.start()).rstrip(), self._shown)}
                )
            else:
                given[name] = parameter.read(unquoted(word), self._shown)
        if extra := next(words, None):
            raise UserError(f"{self._shown(extra[0])} is one word too many.")
        return self._validated(given)

    def parse_request(self, text: str) -> list[Any]:
        """A JSON object binds by name. A lone text or JSON parameter takes it whole, unless it names the only key."""
        only, named = self._only, _object_in(text)
        takes_whole = only and not only.is_variadic and (only.is_text or only.is_json)
        if named is not None and not takes_whole:
            return self._validated(named)
        if only and named is not None and named.keys() == {only.name}:
            if only.is_text:
                return self._validated(named)
            with suppress(UserError):  # The parameter's own type may have a field of that name.
                return self._validated(named)
        if only and takes_whole and only.is_text and text:
            return self._validated({only.name: text})
        return self.parse(text)

    def _validated(self, given: dict[str, Any]) -> list[Any]:
        try:
            values = list(self._model.model_validate(given, strict=False).__dict__.values())
        except ValueError as problem:
            raise UserError(self._explain(problem.errors()[0])) from None  # type: ignore[attr-defined]
        return (
            [*values[:-1], *values[-1]] if values and next(reversed(self._parameters.values())).is_variadic else values
        )

    def _explain(self, fault: dict[str, Any]) -> str:
        (name, *inner), shown = fault["loc"], self._shown
        if not (parameter := self._parameters.get(name)):
            return f"There is no parameter {shown(name)}."
        if parameter.is_json and inner:
            return f"`{name}` must be {parameter.wanted}: {shown('.'.join(map(str, inner)))}: {sentence(fault['msg'])}"
        if fault["type"] == "missing":
            return f"`{name}` is missing."
        if _WRONG_KIND.match(fault["type"]):
            return f"`{name}` must be {parameter.wanted}, not {shown(fault['input'])}."
        if should := re.match(r"\w+ should (.*)", fault["msg"]):
            return f"`{name}` must {should[1]}, not {shown(fault['input'])}."
        return f"`{name}`: {sentence(fault['msg'])}"


def _in_ascii(number: str) -> str:
    """Any script's digits count, and full-width signs. NFKC would also turn 2² into 22."""
    narrowed = re.sub("[！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), number)
    return re.sub(r"\d", lambda digit: str(int(digit[0])), narrowed)


def _object_in(text: str) -> dict[str, Any] | None:
    if text.lstrip().startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text, type=dict)
    return None


def _kind_and_default(declared: inspect.Parameter, annotations: dict[str, Any]) -> tuple[Any, Any]:
    """The default is `...` if there is none, and may be a pydantic `Field`."""
    if declared.kind is declared.VAR_POSITIONAL:
        return annotations.get(declared.name, str), []
    default = ... if declared.default is declared.empty else declared.default
    value = getattr(default, "default", default)
    return annotations.get(declared.name, type(value) if isinstance(value, (bool, int, float)) else str), default


def _parameter(declared: inspect.Parameter, kind: Any, default: Any, function: object) -> _Parameter:
    from pydantic import PydanticUserError

    try:
        model = _model_of([(declared.name, kind, default)])
        schema = None if declared.kind in (declared.KEYWORD_ONLY, declared.VAR_KEYWORD) else _schema_of(model)
    except PydanticUserError:
        schema = None
    if schema is None:
        raise TypeError(
            f"{getattr(function, '__name__', function)} cannot get `{declared.name}` from a message. Use positional "
            "parameters of types that pydantic can read from text or JSON."
        )
    kinds, own = type_hints.alternatives(kind), schema["properties"][declared.name]
    options = [
        schema["$defs"][each["$ref"].rpartition("/")[2]] if "$ref" in each else each
        for each in own.get("anyOf") or own.get("oneOf") or [own]
        if each.get("type") != "null"
    ]
    named = {
        choice.name.lower() if isinstance(choice, Enum) else str(choice): choice
        for each in kinds
        for choice in type_hints.choices(each) or ()
    }
    is_json = all(each.get("type") in ("object", "array") for each in options)
    return _Parameter(
        declared.name,
        " or ".join(dict.fromkeys(_wanted(each, named, is_json) for each in kinds)),
        {folded(name): choice for name, choice in named.items()} | named,
        kinds in ([str], [Any]),
        is_json,
        all(each in _NUMERIC for each in kinds),
        declared.name in schema.get("required", ()),
        declared.kind is declared.VAR_POSITIONAL,
    )


def _wanted(kind: Any, choices: dict[str, Any], is_json: bool) -> str:
    if type_hints.choices(kind):
        return f"one of {', '.join(choices)}"
    if hasattr(kind, "model_fields"):
        return f"JSON with {', '.join(kind.model_fields)}"
    name = getattr(kind, "__name__", "value")
    return f"JSON for a {name}" if is_json else _WANTED.get(kind, f"a valid {name}")


def _model_of(fields: list[tuple[str, Any, Any]]) -> Any:
    from pydantic import ConfigDict, Field, create_model  # It is slow to import, and many bots never need it.

    # A parameter's name is only an alias, since a model reserves names such as `json` and `_hidden`.
    definitions: dict[str, Any] = {
        f"p{at}": (Annotated[kind, Field(alias=name)], default) for at, (name, kind, default) in enumerate(fields)
    }
    return create_model("Parameters", __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **definitions)


def _schema_of(model: Any) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # A default that JSON cannot hold is left out.
        schema: dict[str, Any] = model.model_json_schema()
    del schema["title"]
    return schema
