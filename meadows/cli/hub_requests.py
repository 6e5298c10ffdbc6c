"""What the shell commands do.

A single post goes by webhook, which is quicker to start than a socket and joins no group.
"""

import asyncio
import http.client
import sys
import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from meadows.bot.printing import printable_lines
from meadows.client import MeadowClient, Receipt, ServiceError, credentials
from meadows.client.envelopes import (
    answer_in,
    bot_id,
    encoded,
    identities_of,
    identity_of,
    request_envelope,
    service_label,
)
from meadows.protocol import EventName, JWTRole, Refusal, limits, new_message_id
from meadows.protocol.claims import PERMISSIONS, expiry_seconds, name_in
from meadows.protocol.names import GENERAL
from meadows.protocol.program import PROGRAM
from meadows.protocol.refusal import shown
from meadows.protocol.text import counted, printable

_NAME = "shell"
"""Who speaks when the token is minted here."""
_TOKEN_SECONDS = 600
_CONNECT_SECONDS = 3.0
_CONFIRM_SECONDS = 30.0


def text_of(words: list[str] | None) -> str:
    if words and words != ["-"]:
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise Refusal("content_required", f'There is nothing to send. Write: {PROGRAM} send "hello"')
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as piped:
            return piped.read(limits.EVENT_BYTES).removesuffix("\n")
    except UnicodeDecodeError:
        raise Refusal("invalid_text", "The input is not UTF-8 text. Convert it first.") from None


def names_of(words: list[str] | None) -> list[str]:
    lines = words or ([] if sys.stdin.isatty() else text_of(None).splitlines())
    if not (names := [line.strip() for line in lines if line.strip()]):
        raise Refusal("name_required", f'There is nobody to invite. Write: {PROGRAM} invite "Mary Jane"')
    return names


def show(text: str) -> None:
    print(printable_lines(text) if sys.stdout.isatty() else text)


def post(url: str | None, group_id: str, content: str, to: list[str] | None, timeout: float) -> str:
    envelope = {"content": content, "to": to and identities_of(to)}
    return str(_webhook(url, group_id, envelope, timeout, wait=False)["message_id"])


def call(
    url: str | None, group_id: str, service: str, content: str, provider: str | None, version: str, timeout: float
) -> str:
    request = request_envelope(
        service_label(service), content, bot_id(provider) if provider else _NAME, version, group_id
    )
    try:
        return answer_in(_webhook(url, group_id, request, timeout, wait=True)["response"])
    except ServiceError as error:
        raise Refusal("service_error", printable_lines(str(error))) from None


def converse(
    url: str | None,
    group_id: str,
    content: str,
    to: list[str] | None,
    direct: str | None,
    timeout: float,
    *,
    wait: bool,
) -> str:
    """Posts over a socket. Returns the message's id, or with `wait` the first reply that quotes it."""

    async def speak() -> str:
        message_id = new_message_id()
        answer: Receipt[str] = Receipt()

        def hear(message: dict[str, Any]) -> None:
            if message.get("quoted_message", {}).get("id") == message_id:
                answer.succeed(message["content"])

        def note(status: dict[str, Any]) -> None:
            if status["message_id"] != message_id or status["status"] == "delivered":
                return
            if status["status"] in ("away", "held"):
                print(printable(status["message"]), file=sys.stderr)
            else:
                answer.fail(Refusal(status["status"], printable(status["message"])))

        async with visit(url, group_id) as client:
            client.on(EventName.BOT_STATUS, note, inline=True)
            client.on(EventName.MESSAGE, hear, inline=True)
            client.on(
                EventName.BOT_NOT_FOUND, lambda data: answer.fail(Refusal("no_bot", data["message"])), inline=True
            )
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    if direct is None:
                        await client.send(content, group_id, id=message_id, to=to)
                    else:
                        await client.direct(direct, content, id=message_id)
                    return await answer if wait else message_id
        missing = "No reply quoted the message" if wait else "The hub did not confirm the message"
        raise Refusal("timeout", f"{missing} within {timeout:g} s.")

    return asyncio.run(speak())


def invite(
    given_url: str | None, names: list[str], expiry: str | None, *, bot: bool, renew: bool
) -> tuple[list[tuple[str, str, str]], list[str]]:
    """A name, handle and link for each invite, and the reason for each failure, which must not cost the others."""
    url, rows, failures = credentials.hub_url(given_url), [], []
    page = credentials.addresses_in(url)[0]
    if expiry:
        expiry_seconds(expiry)  # A mistake here is told once, and not for each name.

    def request_for(name: str) -> tuple[str, dict[str, Any]]:
        if renew:
            return EventName.RENEW_INVITE, {"user_id": bot_id(name) if bot else identity_of(name)}
        return (
            (EventName.REQUEST_BOT_JWT, {"bot_name": name}) if bot else (EventName.REQUEST_USER_JWT, {"username": name})
        )

    async def ask_for_each() -> None:
        async with visit(url, GENERAL, "bot-invite" if bot else "user-invite") as client:
            for at, name in enumerate(names):
                event, request = request_for(name)
                try:
                    ack = await _confirmed(client, event, {**request, "expiry": expiry})
                except Refusal as refusal:
                    failures.append(printable(f"No invite for {shown(name)}: {refusal.error}"))
                    if refusal.code in ("timeout", "closed") and (left := len(names) - at - 1):
                        failures.append(f"Stopped there, with {counted(left, 'name')} left.")
                        return
                else:
                    link = ack["token"] if "bot_name" in ack else ack.get("link") or f"{page}/#token={ack['token']}"
                    rows.append((ack.get("username") or ack["bot_name"], name_in(ack["user_id"]), link))

    asyncio.run(ask_for_each())
    return rows, failures


def people(url: str | None) -> list[dict[str, Any]]:
    return asyncio.run(_people(url))


async def _people(url: str | None) -> list[dict[str, Any]]:
    async with visit(url, GENERAL, "moderate") as client:
        page = await _confirmed(client, EventName.LIST_PEOPLE, {})
        found: list[dict[str, Any]] = page["people"]
        while page["has_more"]:
            page = await _confirmed(client, EventName.LIST_PEOPLE, {"after": found[-1]["user_id"]})
            found += page["people"]
        return found


def ask(url: str | None, event: str, payload: dict[str, Any], permission: str) -> dict[str, Any]:
    """One event, and its ack."""

    async def request() -> dict[str, Any]:
        async with visit(url, GENERAL, permission) as client:
            return await _confirmed(client, event, payload)

    return asyncio.run(request())


def revoke(url: str | None, identity: str, *, with_invited: bool) -> str:
    ack = ask(url, EventName.REVOKE_TOKENS, {"user_id": identity, "with_invited": with_invited}, "moderate")
    revoked, ended = ", ".join(ack["revoked"]), counted(ack["connections"], "connection")
    doubt = "" if ack["known"] else " The hub has never seen that identity: check its spelling."
    return f"Revoked the tokens of {revoked}, and ended {ended}.{doubt}"


async def _confirmed(client: MeadowClient, event: str, payload: dict[str, Any]) -> dict[str, Any]:
    with suppress(TimeoutError):
        return await asyncio.wait_for(client.emit(event, payload), _CONFIRM_SECONDS)
    raise Refusal("timeout", "The hub has not confirmed it. Look at the hub's log, and try again.")


def _token(url: str, *permissions: str) -> tuple[str, bool]:
    """Returns a token, and whether it was minted here. The environment's comes first, if it has the permissions."""
    given = credentials.given_token(None)
    claims = credentials.claims_in(given or "")
    if given and (claims is None or set(permissions) <= set(claims.permissions)):
        return given, False
    # It gets every permission: only a moderator's invites outlast their token, and a renewal may pass on any.
    if minted := credentials.mint(url, _NAME, JWTRole.USER, _TOKEN_SECONDS, PERMISSIONS if permissions else ()):
        return minted, True
    if given:
        return given, False  # The hub will say what it lacks.
    raise credentials.no_token(" ".join([f"{PROGRAM} token NAME", *(f"-p {each}" for each in permissions)]))


async def _token_of_bot(url: str, name: str) -> str:
    if not (token := credentials.mint(url, name_in(bot := bot_id(name)), JWTRole.BOT, _TOKEN_SECONDS)):
        raise Refusal(
            "no_key", "--bot needs the hub's key. Work in its folder, or put the bot's token in MEADOWS_JWT_TOKEN."
        )
    if not any(each["user_id"] == bot for each in await _people(url)):  # Signing in would make it.
        raise Refusal("unknown_user", f"There is no bot {shown(name)}. `{PROGRAM} people` lists them.")
    return token


@asynccontextmanager
async def visit(
    given_url: str | None, group_id: str = GENERAL, *permissions: str, as_bot: str | None = None
) -> AsyncIterator[MeadowClient]:
    """Signing in joins `general`. A visitor leaves again, so that no roster keeps a member who is nobody."""
    url = credentials.hub_url(given_url)
    token, minted = (await _token_of_bot(url, as_bot), False) if as_bot else _token(url, *permissions)
    client = MeadowClient(url, token, log=lambda message, level: None)
    await client.connect(_CONNECT_SECONDS)
    client.log = lambda message, level: print(f"meadows: {printable(message)}", file=sys.stderr)
    joined = {GENERAL} if minted else set()
    try:
        if group_id != GENERAL and group_id not in client.groups:
            await client.emit(EventName.JOIN_GROUP, {"group_id": group_id})
            joined.add(group_id)
        yield client
    finally:
        for each in joined.intersection(client.groups) if client.connected else ():
            client.post(EventName.LEAVE_GROUP, {"group_id": each})
        await client.disconnect()


def _webhook(
    given_url: str | None, group_id: str, body: dict[str, Any], timeout: float, *, wait: bool
) -> dict[str, Any]:
    """Each of several hubs is tried in turn. All get the same message id, so the message is stored once."""
    if not (group_id and group_id.isprintable()):  # No address could carry it to the hub.
        raise Refusal("unknown_group", f"{shown(group_id)} is not a group's id. Give one such as general.")
    *others, last = credentials.addresses_in(credentials.hub_url(given_url))
    body = {"id": new_message_id(), **body}
    for url in others:
        try:
            return _post_to(url, group_id, body, timeout, wait=wait)
        except Refusal as refusal:
            if refusal.code not in ("unreachable", "stopping", "storage_failed", "interrupted"):
                raise
    return _post_to(last, group_id, body, timeout, wait=wait)


def _post_to(url: str, group_id: str, body: object, timeout: float, *, wait: bool) -> dict[str, Any]:
    address = f"{url}/r/{quote(group_id, safe='')}" + (f"?wait={timeout}" if wait else "")
    headers = {"Authorization": f"Bearer {quote(_token(url)[0])}", "Content-Type": "application/json"}
    # With these handlers alone, a refusal is read like any answer, and the token follows no redirect.
    opener, proxy = urllib.request.OpenerDirector(), credentials.proxy_for(url)
    opener.add_handler(urllib.request.ProxyHandler({urlsplit(url).scheme: proxy} if proxy else {}))
    if urlsplit(url).scheme == "https":  # Making this one loads the system's certificates, which is slow.
        opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    try:
        request = urllib.request.Request(address, encoded(body), headers)
        with opener.open(request, timeout=timeout + _CONNECT_SECONDS) as response:
            answer = msgspec.json.decode(response.read(), type=dict[str, Any])
    except (OSError, http.client.HTTPException) as problem:
        reason, route = getattr(problem, "reason", problem), " through the proxy" if proxy else ""
        if isinstance(reason, ConnectionRefusedError) and not proxy:
            raise Refusal("unreachable", f"There is no hub at {url}. Start `{PROGRAM} serve`, or give --url.") from None
        raise Refusal("unreachable", f"The hub at {url} did not answer{route} ({reason}). Check the address.") from None
    except msgspec.DecodeError:
        answer = {}
    if answer.get("status") != "ok":
        hint = answer.get("hint", f"{url} does not answer as a hub does. Check the address.")
        raise Refusal(answer.get("code", "unreachable"), printable_lines(hint))
    return answer
