"""`POST /r/{group_id}`: a message over HTTP, through the same hub as a socket's."""

import asyncio
import math
from typing import Any

import msgspec
from aiohttp import web

from meadows.protocol import MessageType, Refusal, limits
from meadows.protocol.commands import Post
from meadows.protocol.decoding import check_bounds, decode, event_too_large
from meadows.protocol.labels import request_id_of
from meadows.protocol.text import text_in
from meadows.routing import frames
from meadows.server.hub import Hub
from meadows.server.session import NoWire, Session

_FAILURES = {
    "missing_token": (401, "missing bearer token"),
    "invalid_token": (401, "invalid token"),
    "name_taken": (401, "invalid token"),
    "token_expired": (401, "invalid token"),
    "token_revoked": (401, "invalid token"),
    "unknown_group": (404, "group not found"),
    "unknown_hook": (404, "hook not found"),
    "invalid_signature": (403, "invalid signature"),
    "body_too_large": (413, "body too large"),
    "invalid_json": (400, "invalid JSON body"),
    "content_required": (400, "content is required"),
    "content_too_large": (400, "content too large"),
    "id_taken": (409, "id taken"),
    "internal_error": (500, "internal error"),
    "group_damaged": (503, "group damaged"),
    "storage_failed": (503, "storage failed"),
    "interrupted": (503, "interrupted"),
    "stopping": (503, "server stopping"),
    "no_subscriber": (503, "no subscriber"),
    "timeout": (504, "timed out"),
}


class _ResponseWire(NoWire):
    """Of all that a webhook's session is sent, only an RPC response matters."""

    def __init__(self) -> None:
        self.response: asyncio.Future[bytes | None] = asyncio.get_running_loop().create_future()

    def write(self, outgoing: list[bytes]) -> None:
        for packet in outgoing:
            if packet.startswith(frames.MESSAGE_PREFIX) and not self.response.done():
                self.response.set_result(packet[len(frames.MESSAGE_PREFIX) : -1])

    def end(self, *, for_good: bool = False) -> None:
        if not self.response.done():
            self.response.set_result(None)


class Caller(Session):
    """A session of one event."""

    def __init__(self, hub: Hub) -> None:
        super().__init__(wire := _ResponseWire(), hub.router.outboxes)
        self.response = wire.response
        self.outcome: asyncio.Future[dict[str, Any] | Refusal] = asyncio.get_running_loop().create_future()

    def succeed(self, ack_id: bytes, result: dict[str, Any]) -> None:
        if not self.outcome.done():
            self.outcome.set_result(result)

    def refuse(self, ack_id: bytes, refusal: Refusal, *, signing_in: bool = False) -> None:
        if not self.outcome.done():
            self.outcome.set_result(refusal)


class Webhook:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    async def handle(self, request: web.Request) -> web.Response:
        try:
            return json_response(200, await self._post(request))
        except Refusal as refusal:
            response = failure(refusal)
            if response.status == 401:
                response.headers["WWW-Authenticate"] = "Bearer"
            return response

    async def _post(self, request: web.Request) -> dict[str, Any]:
        hub, caller = self._hub, Caller(self._hub)
        try:
            command, wait = await self._read(request, caller)
        except Refusal as refusal:
            hub.refuse(caller, refusal, b"0")
        else:
            hub.submit(caller, hub.operations.webhook, command, b"0")
        if isinstance(outcome := await caller.outcome, Refusal):
            raise outcome
        if pause := hub.pause_owed(caller):
            await asyncio.sleep(pause)
        body = {"status": "ok", "message_id": outcome["id"]}
        caller.closed = wait is None or outcome.get("subscribers") == 0
        if wait is not None:
            if outcome.get("subscribers") == 0:
                hint = "The request is stored, but no bot offers this service. Start its bot, or in private, name it."
                raise Refusal("no_subscriber", hint, message_id=outcome["id"])
            body["response"] = msgspec.Raw(await self._response(caller, wait, outcome["id"]))
        return body

    async def _read(self, request: web.Request, caller: Caller) -> tuple[Post, float | None]:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            raise Refusal("missing_token", "Send the header `Authorization: Bearer TOKEN`.")
        self._hub.identify(caller, token)
        group_id = caller.reader.group(request.match_info["group_id"].lower()).id
        while pause := self._hub.pause_owed(caller):
            await asyncio.sleep(pause)
        try:
            if (request.content_length or 0) > limits.EVENT_BYTES:
                raise _body_too_large()
            body = text_in(await request.read(), request.charset).encode()
        except web.HTTPRequestEntityTooLarge:
            raise _body_too_large() from None
        except (web.RequestPayloadError, ConnectionError):
            raise Refusal("invalid_json", "The body could not be read. Check its Content-Encoding.") from None
        except ValueError:
            raise Refusal("invalid_json", "Send UTF-8, or name the body's charset in Content-Type.") from None
        check_bounds(body)
        if not body.lstrip().startswith(b"{"):
            raise Refusal("invalid_json", 'Send a JSON object like {"content": "hello"}.')
        command: Post = decode(self._hub.operations.webhook.decoder, body)
        command.group_id = group_id
        self._hub.gate.check(caller.claims)  # the body may have been held back past expiry or revocation
        if self._hub.stop_reason:
            raise self._hub.stopping()
        return command, _wait_seconds(request.query.get("wait"), command)

    async def _response(self, caller: Caller, seconds: float, message_id: str) -> bytes:
        self._hub.sessions.add(caller)  # so that stopping or revoking ends the wait
        try:
            response = await asyncio.wait_for(caller.response, seconds)
        except TimeoutError:
            hint = f"No response came within {seconds:g} s. Wait longer, or look in the log later."
            raise Refusal("timeout", hint, message_id=message_id) from None
        finally:
            self._hub.disconnect(caller)
        if response is None:
            self._hub.gate.check(caller.claims)
            raise self._hub.stopping()
        return response


def _wait_seconds(written: str | None, command: Post) -> float | None:
    if written is None:
        return None
    try:
        seconds = float(written)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= limits.WEBHOOK_WAIT_SECONDS:
        raise Refusal("invalid_wait", f"Give `wait` as seconds, up to {limits.WEBHOOK_WAIT_SECONDS}.")
    if command.type != MessageType.RPC_REQUEST or request_id_of(command.labels or ()) is None:
        raise Refusal("invalid_wait", "`wait` needs an rpc_request with a request_id in a label's metadata.")
    return seconds


def _body_too_large() -> Refusal:
    return Refusal("content_too_large", event_too_large().error)


def failure(refusal: Refusal) -> web.Response:
    status, error = _FAILURES.get(refusal.code, (400, refusal.code.replace("_", " ")))
    return json_response(status, {"error": error, "hint": refusal.error, "code": refusal.code, **refusal.details})


def json_response(status: int, body: dict[str, Any]) -> web.Response:
    return web.Response(status=status, body=frames.to_json(body), content_type="application/json")
