"""A frame is one Socket.IO packet, built once however many receive it. Each transport wraps it in its own way.

An older log may hold a number that would make a client drop the whole frame, so that goes out as a string.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec

from meadows.protocol.numbers import quote_long_integers

to_json = msgspec.json.Encoder().encode


@cache
def prefix(name: str) -> bytes:
    return b"42/chat,[%b," % to_json(name)


MESSAGE_PREFIX = prefix("message")


def event(name: str, payload: Any) -> bytes:
    return b"42/chat," + quote_long_integers(to_json((name, payload)))


def message(line: bytes) -> bytes:
    return b"".join((MESSAGE_PREFIX, quote_long_integers(line), b"]"))


def new_message(line: bytes, prefix: bytes = MESSAGE_PREFIX) -> bytes:
    """For one whose numbers were checked on the way in."""
    return b"".join((prefix, line, b"]"))


def extended(prefix: bytes, line: bytes, fields: dict[str, Any]) -> bytes:
    """A record with more fields."""
    return quote_long_integers(b"".join((prefix, line[:-1], b",", to_json(fields)[1:], b"]")))


def ack(ack_id: bytes, payload: dict[str, Any]) -> bytes:
    return b"43/chat,%b[%b]" % (ack_id, to_json(payload))


def array(lines: Iterable[bytes]) -> msgspec.Raw:
    return msgspec.Raw(b"[%b]" % b",".join(lines))
