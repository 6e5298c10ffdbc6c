"""A form's HTML from a pydantic model, and the model from the form's answers. Imports nothing of pydantic's."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from html import escape
from typing import Any, NamedTuple

import msgspec

from meadows.bot.arguments import UserError

_INPUT_TYPES = {
    None: "text",
    "date": "date",
    "time": "time",
    "date-time": "datetime-local",
    "email": "email",
    "uri": "url",
}
_BOUNDS = {"minimum": "min", "maximum": "max", "minLength": "minlength", "maxLength": "maxlength"}
_TEXTAREA_CHARS = 200


class _Field(NamedTuple):
    name: str
    title: str
    kind: str
    """An input's type, or select, checkboxes or textarea."""
    choices: dict[str, Any]
    required: bool
    schema: dict[str, Any]


def answer_name(form: type | str) -> str:
    """`TodoAdd` is answered under the label `todo-add-response`."""
    return (
        form if isinstance(form, str) else re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", form.__name__).lower() + "-response"
    )


def form_html(model: type, values: Mapping[str, Any], hidden: Collection[str], submit: str) -> str:
    values = msgspec.to_builtins(dict(values), enc_hook=str)
    rows = []
    for field in fields_of(model):
        value = values.get(field.name, field.schema.get("default"))
        if field.name in hidden:
            rows.append(_tag("input", type="hidden", name=field.name, value=value))
        else:
            hint = f" <small>{escape(field.schema['description'])}</small>" if "description" in field.schema else ""
            rows.append(f"<div>{_control(field, value)}{hint}</div>")
    return f'<form>{"".join(rows)}<button type="submit">{escape(submit)}</button></form>'


def validated(model: Any, answers: Mapping[str, Any]) -> Any:
    """Browsers send text, leave unticked boxes out, and send one ticked box of many without its list."""
    fields = fields_of(model)
    data: dict[str, Any] = {}
    for field in fields:
        value = answers.get(field.name)
        if field.kind == "checkboxes":
            ticked = value if isinstance(value, list) else [] if value in (None, "") else [value]
            data[field.name] = [field.choices.get(str(each), each) for each in ticked]
        elif field.kind == "checkbox":
            data[field.name] = value or False
        elif value not in (None, ""):
            data[field.name] = field.choices.get(str(value), value)
        elif field.required and field.schema["nullable"]:
            data[field.name] = None
    try:
        return model.model_validate(data)
    except ValueError as problem:
        titles = {field.name: field.title for field in fields}
        faults = [
            f"{titles.get(fault['loc'][0], fault['loc'][0])}: {fault['msg']}." if fault["loc"] else f"{fault['msg']}."
            for fault in problem.errors()  # type: ignore[attr-defined]
        ]
        raise UserError(f"That answer was not taken. {' '.join(faults)}") from None


@cache
def fields_of(model: Any) -> list[_Field]:
    if not hasattr(model, "model_json_schema"):
        raise TypeError(
            f"{model!r} cannot be a form. Use a pydantic model, or a name for a form that you write in HTML."
        )
    whole = model.model_json_schema()
    fields = []
    for name, written in whole["properties"].items():
        schema = _resolved(written, whole)
        listed = _resolved(schema.get("items", {}), whole) if schema.get("type") == "array" else schema
        choices = {str(choice): choice for choice in listed.get("enum", [listed["const"]] if "const" in listed else ())}
        if (kind := _kind_of(schema, bool(choices))) is None:
            raise TypeError(
                f"{model.__name__}.{name} has no form control. Use text, a number, a bool, a date or time, "
                "a Literal or Enum, or a list of those choices."
            )
        title = written.get("title", name.replace("_", " ").capitalize())
        schema["description"] = written.get("description")  # not an Enum's docstring
        schema = {key: value for key, value in schema.items() if value is not None}
        fields.append(_Field(name, title, kind, choices, name in whole.get("required", ()), schema))
    return fields


def _resolved(schema: dict[str, Any], whole: dict[str, Any]) -> dict[str, Any]:
    options = schema.get("anyOf", [schema])
    chosen = next(option for option in options if option.get("type") != "null")
    target = whole["$defs"][chosen["$ref"].rpartition("/")[2]] if "$ref" in chosen else {}
    return {**target, **chosen, **schema, "nullable": {"type": "null"} in options}


def _kind_of(schema: dict[str, Any], has_choices: bool) -> str | None:
    if has_choices:
        return "checkboxes" if schema.get("type") == "array" else "select"
    if schema.get("type") == "string":
        long = "format" not in schema and schema.get("maxLength", 0) > _TEXTAREA_CHARS
        return "textarea" if long else _INPUT_TYPES.get(schema.get("format"))
    return {"boolean": "checkbox", "integer": "number", "number": "number"}.get(schema.get("type", ""))


def _control(field: _Field, value: Any) -> str:
    name, title = field.name, escape(field.title)
    required = field.required and not field.schema["nullable"]
    bounds = {attribute: field.schema.get(key) for key, attribute in _BOUNDS.items()}
    if field.kind == "checkbox":
        return f"<label>{_tag('input', type='checkbox', name=name, value='true', checked=bool(value))} {title}</label>"
    if field.kind == "checkboxes":
        boxes = (
            f"<label>{_tag('input', type='checkbox', name=name, value=text, checked=choice in (value or ()))} "
            f"{escape(text)}</label>"
            for text, choice in field.choices.items()
        )
        return f"<fieldset><legend>{title}</legend>{''.join(boxes)}</fieldset>"
    if field.kind == "select":
        options = ['<option value=""></option>'] if value is None else []
        for text, choice in field.choices.items():
            options.append(f"{_tag('option', value=text, selected=choice == value)}{escape(text)}</option>")
        control = f"{_tag('select', name=name, required=required)}{''.join(options)}</select>"
    elif field.kind == "textarea":
        control = f"{_tag('textarea', name=name, required=required, **bounds)}{escape(value or '')}</textarea>"
    else:
        step = "any" if field.schema["type"] == "number" else None
        control = _tag("input", type=field.kind, name=name, value=value, required=required, step=step, **bounds)
    return f"<label>{title} {control}</label>"


def _tag(tag: str, /, **attributes: Any) -> str:
    written = (
        key if value is True and key != "value" else f'{key}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None and (value is not False or key == "value")
    )
    return f"<{tag} {' '.join(written)}>"
