"""What the shell commands do.

A single post goes by webhook, which is quicker to start than a socket and joins no group.
"""

import asyncio
import http.client
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from meadows.bot.printing import printable_lines
from meadows.client import MeadowClient, Receipt, ServiceError, credentials
from meadows.client.calls import answer_in, request_envelope, service_label
from meadows.client.outbox import encoded
from meadows.protocol import EventName, JWTRole, Refusal, limits, new_message_id
from meadows.protocol.names import GENERAL
from meadows.protocol.text import counted

_NAME = "shell"
"""Who speaks when the token is minted here."""
_TOKEN_SECONDS = 600
_CONNECT_SECONDS = 3.0


def text_of(words: list[str] | None) -> str:
    if words and words != ["-"]:
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise Refusal("content_required", 'There is nothing to send. Write: meadows send "hello"')
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as piped:
            return piped.read(limits.EVENT_BYTES).removesuffix("\n")
    except UnicodeDecodeError:
        raise Refusal("invalid_text", "The input is not UTF-8 text. Convert it first.") from None


def show(text: str) -> None:
    print(printable_lines(text) if sys.stdout.isatty() else text)


def post(url: str | None, group_id: str, content: str, timeout: float) -> str:
    return str(_webhook(url, group_id, {"content": content}, timeout, wait=False)["message_id"])


def call(url: str | None, group_id: str, service: str, content: str, version: str, timeout: float) -> str:
    request = request_envelope(service_label(service), content, _NAME, version, group_id)
    try:
        return answer_in(_webhook(url, group_id, request, timeout, wait=True)["response"])
    except ServiceError as error:
        raise Refusal("service_error", printable_lines(str(error))) from None


def ask(url: str | None, group_id: str, content: str, timeout: float) -> str:
    async def converse() -> str:
        message_id = new_message_id()
        answer: Receipt[str] = Receipt()

        def hear(message: dict[str, Any]) -> None:
            if message.get("quoted_message", {}).get("id") == message_id:
                answer.succeed(message["content"])

        async with _visit(url, group_id) as client:
            client.on(EventName.MESSAGE, hear, inline=True)
            client.on(
                EventName.BOT_NOT_FOUND, lambda data: answer.fail(Refusal("no_bot", data["message"])), inline=True
            )
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await client.send(content, group_id, id=message_id)
                    return await answer
        raise Refusal("timeout", f"No reply quoted the message within {timeout:g} s.")

    return asyncio.run(converse())


def revoke(url: str | None, identity: str) -> str:
    async def converse() -> dict[str, Any]:
        async with _visit(url, GENERAL, "moderate") as client:
            with suppress(TimeoutError):
                return await asyncio.wait_for(client.emit(EventName.REVOKE_TOKENS, {"user_id": identity}), 30)
        raise Refusal("timeout", "The hub has not confirmed it. Look at the hub's log, and try again.")

    ack = asyncio.run(converse())
    ended = counted(ack["connections"], "connection")
    doubt = "" if ack["known"] else " The hub has never seen that identity: check its spelling."
    return f"Revoked the tokens of {identity}, and ended {ended}.{doubt}"


def _token(url: str, *permissions: str) -> tuple[str, bool]:
    """And whether it was minted. The one in the environment comes first, unless it lacks a permission."""
    given = credentials.given_token(None)
    claims = credentials.claims_in(given or "")
    if given and (claims is None or set(permissions) <= set(claims.permissions)):
        return given, False
    if minted := credentials.mint(url, _NAME, JWTRole.USER, _TOKEN_SECONDS, permissions):
        return minted, True
    if given:
        return given, False  # the hub will say what it lacks
    raise credentials.no_token(" ".join(["meadows token NAME", *(f"-p {each}" for each in permissions)]))


@asynccontextmanager
async def _visit(given_url: str | None, group_id: str, *permissions: str) -> AsyncIterator[MeadowClient]:
    """Signing in joins `general`. A visitor leaves again, so that no roster keeps a member who is nobody."""
    url = credentials.hub_url(given_url)
    token, minted = _token(url, *permissions)
    client = MeadowClient(url, token, log=lambda message, level: None)
    await client.connect(_CONNECT_SECONDS)
    joined = {GENERAL} if minted else set()
    try:
        if group_id not in client.core.resumer.seen:
            await client.emit(EventName.JOIN_GROUP, {"group_id": group_id})
            joined.add(group_id)
        yield client
    finally:
        for each in joined if client.connected else ():
            client.post(EventName.LEAVE_GROUP, {"group_id": each})
        await client.disconnect()


def _webhook(given_url: str | None, group_id: str, body: object, timeout: float, *, wait: bool) -> dict[str, Any]:
    url = credentials.hub_url(given_url)
    parts, (token, _) = urlsplit(url), _token(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    path = f"{parts.path}/r/{quote(group_id, safe='')}" + (f"?wait={timeout}" if wait else "")
    data = encoded(body)
    connection = kind(parts.hostname or "", parts.port, timeout=timeout + _CONNECT_SECONDS)
    try:
        connection.request("POST", path, data, {"Authorization": f"Bearer {quote(token)}"})
        response = connection.getresponse()
        answer = msgspec.json.decode(response.read(), type=dict[str, Any])
    except ConnectionRefusedError:
        raise Refusal("unreachable", f"There is no hub at {url}. Start `meadows serve`, or give --url.") from None
    except (OSError, http.client.HTTPException) as problem:
        raise Refusal("unreachable", f"The hub at {url} did not answer ({problem}). Check the address.") from None
    except msgspec.DecodeError:
        answer = {}
    finally:
        connection.close()
    if answer.get("status") != "ok":
        hint = answer.get("hint", f"{url} does not answer as a hub does. Check the address.")
        raise Refusal(answer.get("code", "unreachable"), printable_lines(hint))
    return answer
