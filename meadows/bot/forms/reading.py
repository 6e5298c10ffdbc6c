"""A model from a form's answers.

Browsers send text, leave unticked boxes out, and send one ticked box without its list. Programs may send JSON values
and leave out any field, which then counts as untouched.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from meadows.bot.errors import UserError, sentence
from meadows.bot.forms.fields import Field, as_typed, fields_of

_LEFT_OUT = object()


def validated(model: Any, answers: Mapping[str, Any], given_json: object) -> Any:
    """Raises a UserError that has a sentence for each field at fault."""
    fields, given = {field.name: field for field in fields_of(model)}, _given(given_json)
    data, errors = {}, {}
    for name, field in fields.items():
        answer = answers.get(field.control, answers.get(name))
        if (value := _value(field, answer, given)) is not _LEFT_OUT:
            data[name] = value
        elif answer == "" and (name in given or field.info.is_required()):
            errors[name] = "Field required."
    try:
        answered = model.model_validate(data, strict=False, by_alias=False, by_name=True)
    except ValueError as problem:
        for fault in problem.errors():  # type: ignore[attr-defined]
            errors.setdefault(fault["loc"][0] if fault["loc"] else "", sentence(fault["msg"]))
    if not errors:
        return answered
    faults = (f"{fields[name].title}: {text}" if name in fields else text for name, text in errors.items())
    mistake = UserError(f"That answer was not taken. {' '.join(faults)}")
    mistake.errors = errors
    raise mistake


def by_control(form: type | str, errors: Mapping[str, str]) -> dict[str, str]:
    """The same errors, under the names that the page knows the fields by."""
    controls = {} if isinstance(form, str) else {name: each.control for each in fields_of(form) for name in each.names}
    return {controls.get(name, str(name)): text for name, text in errors.items()}


def _given(written: object) -> dict[str, Any]:
    """The form may be another bot's, or older than this SDK."""
    with suppress(ValueError, RecursionError):
        if isinstance(written, str) and isinstance(given := json.loads(written), dict):
            return given
    return {}


def _value(field: Field, answer: Any, given: dict[str, Any]) -> Any:
    value, sent = given.get(field.name), answer
    if field.kind == "checkboxes":
        answer = answer if isinstance(answer, list) else [] if answer in (None, "") else [answer]
    elif field.kind == "checkbox":
        answer = answer or ""
    elif isinstance(answer, str):
        answer = as_typed(answer)
    if field.name in given and (answer in (None, field.shown(value)) or sent == field.hidden(value)):
        return _chosen(field, value, is_key=False)
    if field.kind == "checkbox":
        return answer or False
    if answer in (None, ""):
        if field.is_nullable:
            return None if answer == "" or field.info.is_required() else _LEFT_OUT
        return "" if answer == "" and field.is_text and not field.info.is_required() else _LEFT_OUT
    if (moment := field.moment_in(answer)) and not moment.tzinfo:
        return moment.replace(tzinfo=field.zone(value))
    return _chosen(field, answer, is_key=True)


def _chosen(field: Field, value: Any, *, is_key: bool) -> Any:
    if not field.choices or value is None:
        return value
    if isinstance(value, list):
        return [_chosen(field, each, is_key=is_key) for each in value]
    choice = field.choices.get(str(value) if is_key and str(value) in field.choices else field.key_of(value))
    return choice.value if choice else value
