"""What `meadows serve` tells the operator: how to sign in, and how others reach the hub.

Printed and never logged, because a sign-in link holds a token.
"""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address

from meadows.protocol import JWTRole, build_claims
from meadows.protocol.claims import DEFAULT_EXPIRY, PERMISSIONS, expiry_seconds
from meadows.protocol.program import PROGRAM, how_to_set
from meadows.server.app import Running

_LOOKUP_SECONDS = 1.0


@asynccontextmanager
async def companion(running: Running) -> AsyncIterator[None]:
    print("", _how_to_sign_in(running), "", await _how_others_reach(running), "", sep="\n", flush=True)
    yield


def _how_to_sign_in(running: Running) -> str:
    if not running.first_start:
        return (
            f"The page is at {running.page_url}/\n"
            f"To sign in, paste a token there. `{PROGRAM} token NAME -p all`, run in this folder, prints a moderator's."
        )
    lifetime = expiry_seconds(DEFAULT_EXPIRY[JWTRole.USER])
    claims = build_claims(name="moderator", role=JWTRole.USER, permissions=PERMISSIONS, expires_in_seconds=lifetime)
    return (
        "Open this link to sign in as the moderator. Keep it to yourself, and invite others from the page.\n\n"
        f"  {running.page_url}/#token={running.hub.gate.sign(claims)}"
    )


async def _how_others_reach(running: Running) -> str:
    settings = running.hub.settings
    if settings.public_url:
        return f"Others reach the hub at {running.page_url}/"
    if _is_loopback(settings.host):
        return (
            f"Only this machine can reach the hub. To let in your network, stop it and {how_to_set('host', '0.0.0.0')}"
        )
    urls = [running.url]
    if settings.host in ("0.0.0.0", "::"):
        urls = [f"http://{host}:{running.port}" for host in await _own_names()]
    return (
        f"Others on your network reach the hub at {' or '.join(f'{url}/' for url in urls)}\n"
        f"if the firewall allows port {running.port}. This is plain HTTP: beyond a network you trust, use a TLS proxy."
    )


async def _own_names() -> list[str]:
    name, found = socket.gethostname(), []
    with suppress(OSError):  # TimeoutError is one
        lookup = asyncio.get_running_loop().getaddrinfo(name, None, family=socket.AF_INET)
        found = [str(address[0]) for *_, address in await asyncio.wait_for(lookup, _LOOKUP_SECONDS)]
    return [host for host in dict.fromkeys([*found, name]) if not _is_loopback(host)] or ["THIS-MACHINE"]


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
