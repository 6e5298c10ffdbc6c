"""A model's fields as a form has them: the control for each, and what that shows of a value."""

import datetime
import json
import re
import warnings
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from meadows.bot import type_hints

_INPUT_TYPES = {
    None: "text",
    "date": "date",
    "time": "time",
    "date-time": "datetime-local",
    "email": "email",
    "uri": "url",
    "uuid": "text",
    "uuid4": "text",
}
_TEXTAREA_CHARS = 200
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_UNFIT_FOR_ATTRIBUTE = re.compile(r"[\0\r\n]|(--!?|])>|</|/>")
"""A parser changes some of these, and the page's sanitiser drops an attribute that looks as if it held markup."""


class Choice(NamedTuple):
    caption: str
    value: Any


class Field(NamedTuple):
    name: str
    control: str
    """Its name in the HTML, which is its alias if it has a plain one."""
    title: str
    hint: str
    kind: str
    """An input's type, or select, checkboxes or textarea."""
    choices: dict[str, Choice]
    """By the text that the browser sends."""
    is_text: bool
    is_nullable: bool
    needs_zone: bool
    schema: dict[str, Any]
    info: Any

    @property
    def names(self) -> list[str]:
        """The names that `values`, `hidden` and errors may use for it."""
        return [self.name, self.control, self.info.alias or self.name]

    def shown(self, value: Any) -> str | list[str]:
        """What an untouched control sends back of a value, which is given as JSON has it."""
        if self.kind == "checkboxes":
            ticked = set(map(self.key_of, value)) if isinstance(value, list) else set()
            return [key for key in self.choices if key in ticked]
        if value is None:
            return ""
        if self.kind == "checkbox":
            return "true" if value else ""
        if self.kind == "select":
            return self.key_of(value)
        if self.kind == "number":
            return str(value) if _NUMBER.fullmatch(str(value)) else ""
        if moment := self.moment_in(value):
            return moment.replace(tzinfo=None).isoformat(timespec="seconds" if moment.second else "minutes")
        return as_typed(str(value))

    def hidden(self, value: Any) -> str:
        """The same for a hidden input. A list, or text that no attribute can carry, is written as JSON."""
        shown = self.shown(value)
        if isinstance(shown, str) and fits_attribute(shown):
            return shown
        return json.dumps(shown).replace("<", "\\u003c").replace(">", "\\u003e")

    def key_of(self, value: Any) -> str:
        caption = caption_of(value)
        return next((key for key, choice in self.choices.items() if choice.caption == caption), "")

    def moment_in(self, value: Any) -> datetime.datetime | datetime.time | None:
        with suppress(TypeError, ValueError):
            if self.kind == "time":
                return datetime.time.fromisoformat(value)
            if self.kind == "datetime-local":
                return datetime.datetime.fromisoformat(value)
        return None

    def zone(self, given: Any) -> datetime.tzinfo | None:
        """The browser's control has none, so an answer is in that of the value given, or else in UTC."""
        moment = self.moment_in(given)
        return (moment.tzinfo if moment else None) or (datetime.UTC if self.needs_zone else None)


def answer_name(form: type | str) -> str:
    """`TodoAdd` is answered under the label `todo-add-response`."""
    if isinstance(form, str):
        return form
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", form.__name__).lower() + "-response"


def as_typed(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")


def fits_attribute(text: str) -> bool:
    return not _UNFIT_FOR_ATTRIBUTE.search(text)


def caption_of(choice: Any) -> str:
    return ("No", "Yes")[choice] if isinstance(choice, bool) else str(choice)


@cache
def fields_of(model: Any) -> list[Field]:
    """Raises TypeError for a model that cannot be drawn."""
    if not hasattr(model, "model_json_schema"):
        raise TypeError(
            f"{model!r} cannot be a form. Use a pydantic model, or a name for a form that you write in HTML."
        )
    from pydantic import PydanticUserError

    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of defaults that JSON cannot hold.
            whole = model.model_json_schema(by_alias=False)
    except PydanticUserError as problem:
        raise TypeError(f"{model.__name__} cannot be a form: {problem.message}") from None
    written, fields = whole.get("properties", {}), []
    for name, info in model.model_fields.items():
        if name not in written and "properties" in whole and not info.is_required():
            continue  # Its author keeps it out of the schema, and it has a default.
        if not (field := name in written and _field(name, info, written[name], whole)):
            raise TypeError(
                f"{model.__name__}.{name} has no form control. Use one of text, a number, a bool, a date or time, "
                "a Literal or Enum whose choices read differently, or a list of those choices."
            )
        fields.append(field)
    if len({field.control for field in fields}) < len(fields):
        raise TypeError(f"Two fields of {model.__name__} have one name or alias. Rename one.")
    return fields


def _field(name: str, info: Any, written: dict[str, Any], whole: dict[str, Any]) -> Field | None:
    from pydantic import AwareDatetime

    options, is_nullable = _options(written, whole)
    if not options:
        return None
    schema, inside = options[0], list(type_hints.parts(info.rebuild_annotation()))
    is_list = len(options) == 1 and schema.get("type") == "array"
    listed = _listed(_options(schema.get("items") or {}, whole)[0] if is_list else options)
    types = {each.get("type") for each in options}
    if types == {"boolean"} and is_nullable and not listed:
        listed = [True, False]  # A check box has no third state.
    if listed:
        kind = "checkboxes" if is_list else "select"
    elif types <= {"integer", "number"} or any(getattr(each, "__name__", "") == "Decimal" for each in inside):
        kind, schema = "" if is_list else "number", {**schema, "type": "integer" if types == {"integer"} else "number"}
    elif len(options) == 1 and types == {"string"}:
        is_long = "format" not in schema and schema.get("maxLength", 0) > _TEXTAREA_CHARS
        kind = "textarea" if is_long else _INPUT_TYPES.get(schema.get("format"), "")
    else:
        kind = "checkbox" if types == {"boolean"} else ""
    choices = _choices(listed, inside)
    if not kind or len({each.caption for each in choices.values()}) < len(listed):
        return None
    alias = info.validation_alias
    return Field(
        name=name,
        control=alias if isinstance(alias, str) and re.fullmatch(r"\w([\w .-]*\w)?", alias) else name,
        title=info.title or written.get("title") or name.replace("_", " ").capitalize(),
        hint=info.description or "",
        kind=kind,
        choices=choices,
        is_text=kind in ("text", "textarea") and "format" not in schema,
        is_nullable=is_nullable,
        needs_zone=any(each is AwareDatetime or type(each) is AwareDatetime for each in inside),
        schema=schema,
        info=info,
    )


def _options(schema: dict[str, Any], whole: dict[str, Any]) -> tuple[list[dict[str, Any]], bool]:
    """The schemas that a value may have, with references followed, and whether it may also be None."""
    if "$ref" in schema:
        return _options(whole["$defs"][schema["$ref"].rpartition("/")[2]], whole)
    if "anyOf" not in schema:
        is_null = schema.get("type") == "null"
        return [] if is_null else [schema], is_null or None in schema.get("enum", ())
    nested = [_options(each, whole) for each in schema["anyOf"]]
    return [each for options, _ in nested for each in options], any(is_nullable for _, is_nullable in nested)


def _listed(options: list[dict[str, Any]]) -> list[Any]:
    if not all("enum" in each or "const" in each for each in options):
        return []
    return [choice for each in options for choice in each.get("enum") or [each["const"]] if choice is not None]


def _choices(listed: list[Any], inside: list[Any]) -> dict[str, Choice]:
    members = {caption_of(each.value): each for each in inside if hasattr(each, "_value_")}
    choices = {}
    for at, value in enumerate(listed):
        caption = caption_of(value)
        key = str(value) if str(value) and fits_attribute(str(value)) else f"choice {at + 1} of {len(listed)}"
        choices[key] = Choice(caption, members.get(caption, value))
    return choices
