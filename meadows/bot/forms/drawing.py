"""A model as HTML, with all text escaped."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from html import escape
from typing import Any, NamedTuple

from meadows.bot.forms.fields import Field, fields_of, fits_attribute
from meadows.client.envelopes import plain

_BOUNDS = {"minimum": "min", "maximum": "max", "minLength": "minlength", "maxLength": "maxlength"}


class Drawn(NamedTuple):
    html: str
    given: str
    """The values that it was given, defaults included, as JSON."""


def draw(model: type, values: Any, hidden: Collection[str], submit: str) -> Drawn:
    """`values` is a mapping or a model. There and in `hidden`, a field goes by its name or its alias."""
    from pydantic_core import to_json

    fields = fields_of(model)
    hidden = {hidden} if isinstance(hidden, str) else set(hidden)
    if unknown := hidden.difference(*(field.names for field in fields)):
        raise ValueError(f"{model.__name__} has no field {min(unknown)!r} to hide.")
    written = to_json(_starting_values(fields, dict(values or {})), inf_nan_mode="strings", fallback=plain).decode()
    given, rows = json.loads(written), []
    for field in fields:
        if hidden.isdisjoint(field.names):
            hint = f" <small>{escape(field.hint)}</small>" if field.hint else ""
            rows.append(f"<div>{_control(field, given)}{hint}</div>")
        elif field.name not in given and field.info.is_required():
            raise ValueError(f"{model.__name__}.{field.name} is hidden, so it needs a value. Give it one in values=.")
        else:
            rows.append(_tag("input", type="hidden", name=field.control, value=field.hidden(given.get(field.name))))
    return Drawn(f'<form>{"".join(rows)}<button type="submit">{escape(submit)}</button></form>', written)


def _starting_values(fields: list[Field], values: Mapping[str, Any]) -> dict[str, Any]:
    starting: dict[str, Any] = {}
    for field in fields:
        if named := next((name for name in field.names if name in values), None):
            starting[field.name] = values[named]
        elif not field.info.is_required():
            with suppress(KeyError):  # Its factory reads a field that has no value yet.
                starting[field.name] = field.info.get_default(call_default_factory=True, validated_data=starting)
        if field.name in starting and starting[field.name] is None and not field.is_nullable:
            del starting[field.name]
    return starting


def _control(field: Field, given: dict[str, Any]) -> str:
    name, title, shown = field.control, escape(field.title), field.shown(given.get(field.name))
    if isinstance(shown, list):
        boxes = (
            f"<label>{_tag('input', type='checkbox', name=name, value=key, checked=key in shown)} "
            f"{escape(choice.caption)}</label>"
            for key, choice in field.choices.items()
        )
        return f"<fieldset><legend>{title}</legend>{''.join(boxes)}</fieldset>"
    if field.kind == "checkbox":
        return f"<label>{_tag('input', type='checkbox', name=name, value='true', checked=bool(shown))} {title}</label>"
    # It must be possible to send what was given, even if that looks empty.
    is_needed = bool(shown) and (field.info.is_required() or not field.is_text)
    required = not field.is_nullable and (is_needed if field.name in given else field.info.is_required())
    bounds = {attribute: field.schema.get(key) for key, attribute in _BOUNDS.items()}
    if field.kind == "select":
        options = ['<option value=""></option>'] if field.is_nullable or not shown else []
        for key, choice in field.choices.items():
            options.append(f"{_tag('option', value=key, selected=key == shown)}{escape(choice.caption)}</option>")
        control = f"{_tag('select', name=name, required=required)}{''.join(options)}</select>"
    elif field.kind == "textarea" or not fits_attribute(shown):
        # A parser drops the first line feed of a text area.
        control = f"{_tag('textarea', name=name, required=required, **bounds)}\n{escape(shown)}</textarea>"
    else:
        moment = field.moment_in(shown)
        step = "any" if field.schema["type"] == "number" else 1 if moment and moment.second else None
        control = _tag("input", type=field.kind, name=name, value=shown or None, required=required, step=step, **bounds)
    if zone := field.zone(given.get(field.name)):
        title += f" ({zone.tzname(None)})"
    return f"<label>{title} {control}</label>"


def _tag(tag: str, /, **attributes: Any) -> str:
    written = (
        key if value is True else f'{key}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    return f"<{tag} {' '.join(written)}>"
