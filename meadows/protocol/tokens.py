"""Signing and checking tokens (HS256 JWT)."""

import time
from collections.abc import Collection

import jwt
import msgspec

from meadows.protocol.claims import JWTClaims
from meadows.protocol.program import PROGRAM
from meadows.protocol.refusal import Refusal

CLOCK_SKEW_SECONDS = 60
_EARLY_SECONDS = 2
"""Many issuers set `nbf` to their own present."""
_ASK_AGAIN = f"Ask for a new one, or run `{PROGRAM} token NAME` beside the server."


def sign(claims: JWTClaims, key: bytes) -> str:
    try:
        return jwt.encode(msgspec.to_builtins(claims), key, "HS256")
    except jwt.InvalidKeyError:
        raise Refusal(
            "wrong_kind_of_key",
            "MEADOWS_JWT_SECRET is a public or private key, but tokens are signed with a shared secret (HS256). "
            "Give 32 or more random bytes, or none to have them made.",
        ) from None


def verify(token: str, key: bytes) -> JWTClaims:
    """The claims of a genuine token. `check_times` says whether it holds now."""
    # An editor may add a newline to the key file; tokens from before that still verify.
    for candidate in dict.fromkeys((key, key.strip())):
        try:
            return _claims_from(jwt.api_jws.decode(token.strip(), candidate, ["HS256"]))
        except jwt.InvalidSignatureError:
            continue
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise Refusal("invalid_token", f"This is not a whole HS256 token. {_ASK_AGAIN}") from None
    raise Refusal("invalid_token", f"The token was signed with another key than this server's. {_ASK_AGAIN}")


def check_times(claims: JWTClaims) -> None:
    now = time.time()
    if claims.exp <= now:
        raise expired()
    if claims.iat > now + CLOCK_SKEW_SECONDS:
        raise Refusal("invalid_token", "The token was issued in the future. Check the issuer's clock.")
    if claims.nbf > now + _EARLY_SECONDS:
        raise Refusal(
            "invalid_token", f"The token is not valid for another {claims.nbf - now:,.0f} s. Wait until then."
        )


def check_audience(claims: JWTClaims, names: Collection[str]) -> None:
    """A token that names no audience is for any hub that has its key."""
    wanted = (claims.aud,) if isinstance(claims.aud, str) else claims.aud
    if wanted is not None and not any(each.rstrip("/") in names for each in wanted):
        raise Refusal("invalid_token", f"The token's `aud` names another service than {' or '.join(names)}.")


def expired() -> Refusal:
    return Refusal("token_expired", f"The token has expired. {_ASK_AGAIN}")


def _claims_from(payload: bytes) -> JWTClaims:
    try:
        claims = msgspec.json.decode(payload, type=JWTClaims)
    except msgspec.DecodeError as problem:
        raise Refusal("invalid_token", f"The token's claims are wrong: {problem}. {_ASK_AGAIN}") from None
    role, _, name = claims.sub.partition("-")
    if role != claims.role or not name:
        raise Refusal("invalid_token", f"The token's sub must be {claims.role}-NAME. {_ASK_AGAIN}")
    return claims
