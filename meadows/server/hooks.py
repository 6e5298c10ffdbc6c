"""`POST /hooks/SECRET`: any program's webhook, as a message. The secret must reach no log, the hub's own included."""

import asyncio
import hmac
from collections.abc import Mapping
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from aiohttp import web

from meadows.events.records import HookCreated
from meadows.handlers.hooks import Delivery, claims_of, hash_of, signing_secret, unknown_hook
from meadows.hooks import parse_body, summarise
from meadows.protocol import Refusal, limits
from meadows.protocol.decoding import check_bounds
from meadows.server.hub import Hub
from meadows.server.webhook import Caller, failure, json_response

_SMALL_BYTES = 8_000
"""Anything larger is worked on in a thread."""
_UPLOAD_SECONDS = 60
_BODY_DEPTH = 3
"""How deep in its envelope a body lies."""


class HookRoute:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """Each hook's posts are worked on one at a time, which bounds the memory and the time that it can take."""

    async def handle(self, request: web.Request) -> web.Response:
        hub, caller = self._hub, Caller(self._hub)
        try:
            delivery = await self._receive(request, caller)
        except Refusal as refusal:
            hub.refuse(caller, refusal, b"0")
        else:
            hub.submit(caller, hub.operations.hook, delivery, b"0")
        outcome = await caller.outcome
        caller.closed = True
        if isinstance(outcome, Refusal):
            return failure(outcome)
        if delivery.label_metadata["format"] == "slack":
            return web.Response(text="ok")  # Slack's clients take any other answer for a failure.
        return json_response(200, {"status": "ok", "message_id": outcome["id"]})

    async def _receive(self, request: web.Request, caller: Caller) -> Delivery:
        hub, secret = self._hub, request.match_info["secret"]
        if hash_of(secret) not in hub.state.hooks.values:
            await hub.settled()  # Another hub may just have made it.
        if not (hook := hub.state.hooks.values.get(hash_of(secret))):
            raise unknown_hook()
        hub.assume(caller, claims_of(hook.name))
        size = request.content_length
        if (size or 0) > limits.HOOK_BODY_BYTES:
            raise _too_large()
        turn = self._turns.setdefault(hook.name, asyncio.Lock())
        if size is not None and size <= _SMALL_BYTES and "Content-Encoding" not in request.headers:
            data = await self._body(request, caller)
            async with turn:
                await asyncio.sleep(0)  # Or a burst would all be worked on before anyone else is heard.
                delivery = _delivery(hook, secret, data, request.headers)
        else:
            async with turn:
                data = await self._body(request, caller)
                delivery = await asyncio.to_thread(_delivery, hook, secret, data, request.headers)
        if hub.stop_reason:
            raise hub.stopping()
        return delivery

    async def _body(self, request: web.Request, caller: Caller) -> bytes:
        while pause := self._hub.pause_owed(caller):
            await asyncio.sleep(pause)
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                data = await request.clone(client_max_size=limits.HOOK_BODY_BYTES).read()
        except web.HTTPRequestEntityTooLarge:
            caller.share.spend(limits.HOOK_BODY_BYTES)
            raise _too_large() from None
        except (web.RequestPayloadError, ConnectionError, TimeoutError):
            raise Refusal("invalid_body", "The body could not be read. Check its length and encoding.") from None
        if len(data) > limits.HOOK_KEPT_BYTES:
            caller.share.spend(len(data))  # It will not be stored, but reading it is work.
        return data


def _delivery(hook: HookCreated, secret: str, data: bytes, headers: Mapping[str, str]) -> Delivery:
    if hook.signing_salt:
        _check_signature(signing_secret(secret, hook.signing_salt), data, headers.get("X-Hub-Signature-256", ""))
    data = data.replace(secret.encode(), b"SECRET")  # GitHub's first post quotes the address that it goes to.
    body = parse_body(data, headers.get("Content-Type", ""))
    summary = summarise(body, headers)
    about = {"format": summary.format, **({"event": summary.event} if summary.event else {})}
    key = headers.get("X-GitHub-Delivery") or headers.get("Idempotency-Key")
    return Delivery(
        secret_hash=hook.secret_hash,
        content=summary.content,
        id=_message_id(secret, key) if key else None,
        label_metadata=about,
        metadata={"hook": {"name": hook.name, **about, **_kept(body, len(data))}},
    )


def _check_signature(key: str, data: bytes, given: str) -> None:
    wanted = "sha256=" + hmac.new(key.encode(), data, "sha256").hexdigest()
    if not (given.isascii() and hmac.compare_digest(wanted, given)):
        raise Refusal(
            "invalid_signature", "X-Hub-Signature-256 is missing or wrong. Give the sender the hook's secret."
        )


def _message_id(secret: str, key: str) -> str:
    """The same key gives the same id, so the hub's index finds a redelivery, and nobody else can take the id first."""
    digest = hmac.new(secret.encode(), key.encode(errors="replace"), "sha256").hexdigest()
    return f"{int(digest[12:], 16) % 10**12:013d}-{digest[:12]}"


def _kept(body: object, size_bytes: int) -> dict[str, Any]:
    """A body that no client could be sent is left out, since its sender may never try again if it is refused."""
    try:
        if len(encoded := msgspec.json.encode(body)) <= limits.HOOK_KEPT_BYTES:
            check_bounds(encoded, wrapping=-_BODY_DEPTH)
            return {"body": body}
    except (Refusal, RecursionError):
        pass
    return {"omitted_bytes": size_bytes}


def _too_large() -> Refusal:
    return Refusal("body_too_large", f"A hook takes at most {limits.HOOK_BODY_BYTES:,} bytes. Send less at once.")
