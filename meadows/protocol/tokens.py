"""Signing and checking tokens (HS256 JWT)."""

import time
from collections.abc import Collection
from functools import lru_cache, partial
from typing import Any

import jwt
import msgspec

from meadows.protocol.claims import JWTClaims
from meadows.protocol.program import PROGRAM
from meadows.protocol.refusal import Refusal

CLOCK_SKEW_SECONDS = 60
_EARLY_SECONDS = 2
"""Many issuers set `nbf` to their own present."""
_ASK_AGAIN = f"Ask for a new one, or run `{PROGRAM} token NAME` beside the server."
_JWT = jwt.PyJWT({"require": ["exp", "sub"], "verify_iat": False, "verify_jti": False})


def sign(claims: JWTClaims, key: bytes) -> str:
    try:
        return jwt.encode(msgspec.to_builtins(claims), _prepared(key), "HS256")
    except jwt.InvalidKeyError:
        raise Refusal(
            "wrong_kind_of_key",
            "MEADOWS_JWT_SECRET is a public or private key, but tokens are signed with a shared secret (HS256). "
            "Give 32 or more random bytes, or none to have them made.",
        ) from None


def verify(token: str, key: bytes, audiences: Collection[str]) -> JWTClaims:
    """The claims of a genuine token for this hub. For as long as it is in use, `check_times` says if it holds."""
    # An editor may add a newline to the key file; tokens from before that still verify.
    for candidate in dict.fromkeys((key, key.strip())):
        try:
            return _claims_from(_decode(token.strip(), candidate, audiences))
        except jwt.InvalidSignatureError:
            continue
        except jwt.ExpiredSignatureError:
            raise expired() from None
        except jwt.ImmatureSignatureError:
            raise Refusal("invalid_token", "The token is not valid yet. Wait until its `nbf`.") from None
        except jwt.InvalidAudienceError:
            error = f"The token's `aud` names another service than {' or '.join(audiences)}."
            raise Refusal("invalid_token", error) from None
        except (jwt.MissingRequiredClaimError, msgspec.ValidationError) as problem:
            raise Refusal("invalid_token", f"The token's claims are wrong: {problem}. {_ASK_AGAIN}") from None
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError):
            raise Refusal("invalid_token", f"This is not a whole token. {_ASK_AGAIN}") from None
    raise Refusal("invalid_token", f"The token was signed with another key than this server's. {_ASK_AGAIN}")


def check_times(claims: JWTClaims) -> None:
    """These two have other margins than the single one that PyJWT takes, and an open connection is held to them."""
    now = time.time()
    if claims.exp <= now:
        raise expired()
    if claims.iat > now + CLOCK_SKEW_SECONDS:
        raise Refusal("invalid_token", "The token was issued in the future. Check the issuer's clock.")


def expired() -> Refusal:
    return Refusal("token_expired", f"The token has expired. {_ASK_AGAIN}")


@lru_cache(4)
def _prepared(key: bytes) -> jwt.Key:
    return jwt.Key.load(key, "HS256")


def _decode(token: str, key: bytes, audiences: Collection[str]) -> dict[str, Any]:
    """A token that names no audience is for any hub that has its key."""
    decode = partial(_JWT.decode, token, _prepared(key), ["HS256"], leeway=_EARLY_SECONDS)
    claims = decode(options={"verify_aud": False})
    if claims.get("aud") is not None:
        decode(audience=[each + ending for each in audiences for ending in ("", "/")])
    return claims


def _claims_from(payload: dict[str, Any]) -> JWTClaims:
    claims = msgspec.json.decode(msgspec.json.encode(payload), type=JWTClaims)  # By way of JSON, a NaN is refused.
    role, _, name = claims.sub.partition("-")
    if role != claims.role or not name:
        raise Refusal("invalid_token", f"The token's sub must be {claims.role}-NAME. {_ASK_AGAIN}")
    return claims
