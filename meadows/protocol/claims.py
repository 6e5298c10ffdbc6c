"""Who a token says its holder is."""

import re
import time
import unicodedata
from collections.abc import Iterable
from enum import StrEnum, auto

from msgspec import Struct

from meadows.protocol.refusal import Refusal, shown

PERMISSIONS = {
    "user-invite": "Invite people",
    "bot-invite": "Invite bots",
    "mention-all": "Notify a whole group with @everyone",
    "moderate": "Remove and erase messages, delete any group, revoke tokens",
}

_DAY = 86_400
_UNIT_SECONDS = {"": 1, "s": 1, "h": 3_600, "d": _DAY, "w": 7 * _DAY, "m": 30 * _DAY, "y": 365 * _DAY}


class JWTRole(StrEnum):
    USER = auto()
    BOT = auto()


DEFAULT_EXPIRY = {JWTRole.USER: "30d", JWTRole.BOT: "1y"}
_BOT = JWTRole.BOT  # Looking a member up on its enum is slow, and each event asks several times.


class JWTClaims(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    sub: str
    role: JWTRole
    exp: float
    iat: float = 0.0
    nbf: float = 0.0
    aud: str | tuple[str, ...] | None = None
    username: str | None = None
    bot_name: str | None = None
    permissions: tuple[str, ...] = ()
    invited: bool = False
    """Whoever made the token knew that an invite had made this identity."""
    unlimited: bool = False
    """The rate limits and the write allowance do not hold for this token."""

    @property
    def is_bot(self) -> bool:
        return self.role is _BOT

    @property
    def name(self) -> str:
        return (self.bot_name if self.role is _BOT else self.username) or name_in(self.sub)


def name_in(sub: str) -> str:
    """`user-ada` gives `ada`."""
    return sub.partition("-")[2]


def build_claims(
    *, name: str, role: JWTRole, permissions: Iterable[str] | None = None, expires_in_seconds: float = 3_600
) -> JWTClaims:
    # Python's `\w` leaves out combining marks, without which most names in Indian scripts cannot be written.
    if not re.fullmatch(r"\w[\w.-]{0,63}", name[:1] + "".join(map(_mark_as_letter, name[1:]))):
        raise Refusal("invalid_name", f"{shown(name)} cannot be a name. Use 1 to 64 letters, digits, '.', '_' or '-'.")
    role, now = JWTRole(role), time.time()
    return JWTClaims(
        sub=f"{role}-{name}",
        role=role,
        exp=now + expires_in_seconds,
        iat=now,
        username=name if role is JWTRole.USER else None,
        bot_name=name if role is JWTRole.BOT else None,
        permissions=tuple(permissions or ()),
    )


def _mark_as_letter(character: str) -> str:
    return "a" if unicodedata.category(character).startswith("M") else character


def expiry_seconds(expiry: str | float) -> float:
    written = re.fullmatch(r"([0-9]{1,10}(?:\.[0-9]+)?) ?([shdwmy]?)", str(expiry).strip().lower())
    if not written or not float(written[1]):
        raise Refusal(
            "invalid_expiry",
            f"{shown(expiry)} is not an expiry. Use seconds, or 3h, 30d, 1w, 1m (30 days) or 1y.",
        )
    return float(written[1]) * _UNIT_SECONDS[written[2]]
