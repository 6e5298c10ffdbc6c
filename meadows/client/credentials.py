"""Where the hub is and who we are, from arguments, the environment or the hub's own key."""

import base64
import os
from collections.abc import Iterable
from urllib.parse import urlsplit

import msgspec

from meadows.protocol import JWTClaims, JWTRole, Refusal, build_claims
from meadows.protocol.keys import DEFAULT_KEY_FILE, load_key
from meadows.protocol.program import PROGRAM
from meadows.protocol.refusal import shown

DEFAULT_URL = "http://localhost:8080"


def hub_url(given: str | None) -> str:
    """One address, or a cluster's several with commas between them."""
    written = given or os.environ.get("MEADOWS_SERVER_URL") or DEFAULT_URL
    return ",".join(_checked(each.strip().rstrip("/")) for each in addresses_in(written))


def addresses_in(server_url: str) -> list[str]:
    return server_url.split(",")


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise Refusal("invalid_url", f"{shown(url)} is not a hub's address. Write it like {DEFAULT_URL}.")
    return url


def proxy_for(url: str) -> str | None:
    """By HTTPS_PROXY, HTTP_PROXY and NO_PROXY. A hub on this machine is always reached directly."""
    if _is_local(url):
        return None
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    if not (proxy := getproxies().get(parts.scheme)) or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def given_token(given: str | None) -> str | None:
    return (given or os.environ.get("MEADOWS_JWT_TOKEN") or "").strip() or None


def claims_in(token: str) -> JWTClaims | None:
    """What the token says, unverified: only the hub can judge it."""
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(token.split(".")[1] + "=="), type=JWTClaims)
    except (IndexError, ValueError, msgspec.DecodeError):
        return None


def mint(server_url: str, name: str, role: JWTRole, seconds: float, permissions: Iterable[str] = ()) -> str | None:
    """A token signed with the hub's key, if that is at hand."""
    secret = os.environ.get("MEADOWS_JWT_SECRET") or None
    # A key that merely lies here is this machine's hub's. Another hub must not be handed a token for it.
    if secret is None and not (all(map(_is_local, addresses_in(server_url))) and DEFAULT_KEY_FILE.exists()):
        return None
    claims = build_claims(name=name, role=role, permissions=permissions, expires_in_seconds=seconds)
    return signed(claims, load_key(secret))


def signed(claims: JWTClaims | None, key: bytes) -> str:
    from meadows.protocol.tokens import sign  # PyJWT is slow to import

    if claims is None:
        raise Refusal("no_token", "A key alone does not say who you are. Pass claims=build_claims(...) as well.")
    return sign(claims, key)


def no_token(command: str) -> Refusal:
    return Refusal(
        "no_token",
        f"There is no token. Work in the folder where `{PROGRAM} serve` runs, or set MEADOWS_JWT_TOKEN to one from "
        f"the hub's page or from `{command}`.",
    )
