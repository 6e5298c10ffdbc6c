"""A frame is a Socket.IO packet inside its WebSocket header, built once however many receive it."""

import struct
from collections.abc import Iterable
from typing import Any

import msgspec

to_json = msgspec.json.Encoder().encode

_SHORT = [bytes((0x81, size)) for size in range(126)]
_medium = struct.Struct("!BBH").pack
_long = struct.Struct("!BBQ").pack

MESSAGE_PREFIX = b'42/chat,["message",'


def wrap(packet: bytes) -> bytes:
    size = len(packet)
    if size < 126:
        return _SHORT[size] + packet
    return (_medium(0x81, 126, size) if size < 65_536 else _long(0x81, 127, size)) + packet


def unwrap(frame: bytes) -> bytes:
    return frame[2 if frame[1] < 126 else 4 if frame[1] == 126 else 10 :]


def event(name: str, payload: Any) -> bytes:
    return wrap(b"42/chat," + to_json((name, payload)))


def message(line: bytes) -> bytes:
    return wrap(MESSAGE_PREFIX + line + b"]")


def ack(ack_id: bytes, payload: dict[str, Any]) -> bytes:
    return wrap(b"43/chat,%b[%b]" % (ack_id, to_json(payload)))


def extended(line: bytes, fields: dict[str, Any]) -> bytes:
    """A stored record with more fields, without decoding it."""
    return line[:-1] + b"," + to_json(fields)[1:]


def array(lines: Iterable[bytes]) -> msgspec.Raw:
    return msgspec.Raw(b"[%b]" % b",".join(lines))
