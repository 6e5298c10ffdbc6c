"""Names, envelopes and JSON as the hub wants them. Nothing here needs a connection."""

import numbers
from collections.abc import Iterable
from typing import Any

import msgspec

from meadows.protocol import MessageType, Refusal, limits, new_message_id
from meadows.protocol.decoding import event_too_large

Payload = dict[str, Any]
Recipients = str | Iterable[str] | None
"""Identities or people's handles. None is everyone in the group."""


class ServiceError(Exception):
    """The service answered with an error."""


class Answer(str):
    """A response's content. `sender` is the bot that gave it: `bot-NAME`."""

    __slots__ = ("sender",)

    sender: str


def identity_of(name: str) -> str:
    """`ada` and `@ada` are `user-ada`. A bot is written in full."""
    return name if name.startswith(("user-", "bot-")) else f"user-{name.removeprefix('@')}"


def identities_of(names: str | Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(identity_of, [names] if isinstance(names, str) else names)))


def bot_id(name: str) -> str:
    return name if name.startswith("bot-") else f"bot-{name.removeprefix('@')}"


def service_label(name: str) -> str:
    return name if ":" in name else f"service:{name}"


def sender_of(frame: Payload) -> str | None:
    return frame.get("user_id") or frame.get("sender")


def answering(frame: Payload, own_id: str) -> list[str] | None:
    """The `to` that gives an answer the audience of this message or pattern match."""
    if frame.get("to") is None:
        return None
    everyone = dict.fromkeys([sender_of(frame), *frame["to"]])
    return [each for each in everyone if each and each != own_id] or [own_id]


def chat_envelope(content: object, group_id: str, quoted_message_id: str | None, fields: Payload) -> Payload:
    envelope = {"content": content, "group_id": group_id, **fields}
    if quoted_message_id:
        envelope["quoted_message"] = {"id": quoted_message_id}
    if fields and (to := envelope.pop("to", None)) is not None:
        envelope["to"] = identities_of(to)
    return envelope


def request_envelope(
    label: str,
    content: object,
    origin: str,
    semver: str,
    group_id: str,
    request_id: str | None = None,
    metadata: Payload | None = None,
    to: list[str] | None = None,
) -> Payload:
    message_id = new_message_id()
    about = {**(metadata or {}), "request_id": request_id or message_id.partition("-")[2]}
    envelope: Payload = {
        "id": message_id,
        "type": MessageType.RPC_REQUEST,
        "content": as_text(content),
        "group_id": group_id,
        "labels": [(origin, label, semver, about)],
    }
    if to is not None:
        envelope["to"] = to
    return envelope


def rpc_metadata(envelope: Payload) -> Payload:
    """The label metadata that holds a request's or response's `request_id`, and a failed response's `error`."""
    for label in envelope.get("labels", ()):
        if len(label) > 3 and label[3] and "request_id" in label[3]:
            about: Payload = label[3]
            return about
    return {}


def answer_in(response: Payload) -> Answer:
    if rpc_metadata(response).get("error"):
        raise ServiceError(response["content"])
    answer = Answer(response["content"])
    answer.sender = response["user_id"]
    return answer


def plain(value: Any) -> Any:
    """What JSON can hold of a subclass of a built-in type, a numpy scalar or array, or a pydantic model."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"JSON cannot hold a {type(value).__name__}. Use text, numbers, lists and dicts.")


_encode = msgspec.json.Encoder(enc_hook=plain).encode


def as_text(value: object) -> str:
    """The content of a request or a response: text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else "" if value is None else _encode(value).decode()


def encoded(value: object) -> bytes:
    try:
        body = _encode(value)
    except UnicodeEncodeError:
        raise Refusal("invalid_json", "The text is not valid Unicode. Check how it was decoded.") from None
    if len(body) > limits.EVENT_BYTES:
        raise event_too_large()  # the hub would hang up on a very large one, again at each resend
    return body
