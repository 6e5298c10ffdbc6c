"""A frame is one Socket.IO packet, built once however many receive it. Each transport wraps it in its own way."""

from collections.abc import Iterable
from typing import Any

import msgspec

to_json = msgspec.json.Encoder().encode

MESSAGE_PREFIX = b'42/chat,["message",'


def event(name: str, payload: Any) -> bytes:
    return b"42/chat," + to_json((name, payload))


def message(line: bytes) -> bytes:
    return b"".join((MESSAGE_PREFIX, line, b"]"))


def message_with(line: bytes, fields: dict[str, Any]) -> bytes:
    return b"".join((MESSAGE_PREFIX, line[:-1], b",", to_json(fields)[1:], b"]"))


def ack(ack_id: bytes, payload: dict[str, Any]) -> bytes:
    return b"43/chat,%b[%b]" % (ack_id, to_json(payload))


def array(lines: Iterable[bytes]) -> msgspec.Raw:
    return msgspec.Raw(b"[%b]" % b",".join(lines))
