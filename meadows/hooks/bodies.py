"""A request's bytes as a value. Senders often give a wrong content type, or none, so the bytes decide."""

import re
from collections.abc import Iterable
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import Message
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from meadows.hooks.plain import TEXT_FIELDS, TITLE_FIELDS
from meadows.protocol import Refusal
from meadows.protocol.decoding import decode
from meadows.protocol.text import text_in

_JSON: "msgspec.json.Decoder[Any]" = msgspec.json.Decoder()
_FIELD = re.compile(r"([\w.%+\[\]-]+)=([^&]*)")
_FORM_FIELDS = 1_000
_MESSAGE_FIELDS = ("text", *TITLE_FIELDS, *TEXT_FIELDS)


def parse_body(data: bytes, content_type: str) -> object:
    """JSON as it is, a form as an object, and other text as a string. Raises Refusal."""
    declared = Message()
    try:
        declared["Content-Type"] = content_type
        kind, charset = content_type.partition(";")[0].strip().lower(), declared.get_content_charset()
        if kind == "multipart/form-data":
            return _form(_parts(data, content_type))
        text = text_in(data, charset).strip()
        if not text:
            raise Refusal("content_required", 'The body is empty. Send JSON, such as {"text": "hello"}, or a form.')
        if _is_form(text, kind):
            encoding = charset or "utf-8"
            return _form(parse_qsl(text, True, encoding=encoding, errors="strict", max_num_fields=_FORM_FIELDS))
        if kind.endswith("json") or (text.startswith("{") and not kind.startswith("text/")):
            return decode(_JSON, text.encode())
        if text.startswith(("{", "[")):
            with suppress(Refusal):
                return decode(_JSON, text.encode())
    except (ValueError, RecursionError):
        raise Refusal(
            "invalid_body", f"Send UTF-8 or name the charset, and in a form at most {_FORM_FIELDS:,} fields."
        ) from None
    return text


def _is_form(text: str, kind: str) -> bool:
    """curl calls every body a form, so a line such as `load=5 on web1` must be told from one by its shape."""
    if not (first := _FIELD.match(text)):
        return False
    if first[1] == "payload" or kind.startswith("text/"):
        return first[1] == "payload"
    has_more_fields = _FIELD.match(text, first.end() + 1)
    return bool(has_more_fields or first[1] in _MESSAGE_FIELDS or not re.search(r"\s", text))


def _form(pairs: Iterable[tuple[str, str]]) -> object:
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    if list(values) == ["payload"] and (payload := values["payload"][0].strip()).startswith("{"):
        return decode(_JSON, payload.encode())  # This is how Slack's clients and GitHub put JSON in a form.
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}


def _parts(data: bytes, content_type: str) -> Iterable[tuple[str, str]]:
    """A file is given by its name alone."""
    if data.count(b"\n--") > 2 * _FORM_FIELDS:
        raise ValueError
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    for part in message_from_bytes(head + data, policy=policy.HTTP).iter_parts():
        name, content = part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True)
        if isinstance(name, str) and isinstance(content, bytes):
            yield name, part.get_filename() or text_in(content, part.get_content_charset())
