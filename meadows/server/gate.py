"""Who may come in, and for how long."""

import asyncio
import time
from collections.abc import Callable, Collection
from functools import lru_cache, partial

from msgspec.structs import replace

from meadows.events.records import TokensRevoked
from meadows.projections.invites import Invites
from meadows.projections.revocations import Revocations
from meadows.protocol import JWTClaims, JWTRole, Refusal, build_claims, tokens
from meadows.protocol.program import PROGRAM
from meadows.protocol.refusal import shown
from meadows.server.session import Session

_TOKEN_CHARS = 8_192
_RECHECK_SECONDS = 3_600.0
"""Timers and the wall clock drift apart, so a long-lived token is looked at again this often."""


class Gate:
    def __init__(
        self,
        key: bytes,
        public_url: str | None,
        invites: Invites,
        revocations: Revocations,
        sessions: Collection[Session],
        store: Callable[[TokensRevoked], None],
    ) -> None:
        self.sign = partial(tokens.sign, key=key)
        self.sign(build_claims(name="probe", role=JWTRole.USER))  # A key of the wrong kind stops the start.
        names = ["meadows", *([public_url.rstrip("/")] if public_url else ())]
        self._verify = lru_cache(256)(partial(tokens.verify, key=key, audiences=names))  # Webhooks repeat tokens.
        self._invites = invites
        self._revocations = revocations
        self._sessions = sessions
        self._store = store
        self._dated_ahead: set[tuple[str, float]] = set()
        """The identity and `iat` of each token that was used before its time."""
        self._started_at = time.monotonic()
        self._revoked_at: dict[str, float] = {}
        """By the steady clock, for the revocations of this run."""

    def claims_of(self, token: str) -> JWTClaims:
        if not 0 < len(token) <= _TOKEN_CHARS:
            raise Refusal("invalid_token", f"Send {{token}}, of at most {_TOKEN_CHARS:,} characters.")
        claims = self._verify(token)
        self.check(claims)
        if not claims.invited and (invite := self._invites.values.get(claims.sub)) and invite.name:
            raise Refusal(
                "name_taken",
                f"{shown(claims.sub)} is the identity that {shown(invite.invited_by)} invited as {shown(invite.name)}. "
                f"Make the token under another name, or with `{PROGRAM} token --invited` if it is meant for that one.",
            )
        if claims.iat > (now := time.time()):
            self._dated_ahead = {each for each in self._dated_ahead if each[1] > now} | {(claims.sub, claims.iat)}
        return claims

    def check(self, claims: JWTClaims) -> None:
        tokens.check_times(claims)
        if not (revocation := self._revocations.values.get(claims.sub)):
            return
        is_earlier = claims.iat <= revocation.issued_until and not self._came_after(revocation, claims)
        # A token that is dated ahead may be older than the revocation, whatever it says.
        lead = claims.iat - time.time()
        may_be_earlier = lead > 1 and claims.iat <= revocation.issued_until + tokens.CLOCK_SKEW_SECONDS
        if is_earlier or may_be_earlier or claims.iat in revocation.also_issued_at:
            raise Refusal("token_revoked", "A moderator has revoked this token. Ask one for a new token.")

    def dated_ahead(self, user_id: str) -> tuple[float, ...]:
        return tuple(issued_at for owner, issued_at in self._dated_ahead if owner == user_id)

    def await_token(self, session: Session, seconds: float) -> None:
        session.deadline = asyncio.get_running_loop().call_later(seconds, self._give_up_on, session, seconds)

    def watch(self, session: Session) -> None:
        """End the session if its token no longer holds, or else look again when it expires."""
        if session.deadline:
            session.deadline.cancel()
        try:
            self.check(session.claims)
        except Refusal as refusal:
            session.turn_out(refusal)
        else:
            wait = min(session.claims.exp - time.time(), _RECHECK_SECONDS)
            session.deadline = asyncio.get_running_loop().call_later(wait, self.watch, session)

    def turn_out_revoked(self, user_ids: list[str]) -> int:
        """For revocations that have just been stored. Returns how many connections they ended."""
        revoked = dict.fromkeys(user_ids, time.monotonic())
        self._revoked_at |= revoked
        affected = [each for each in self._sessions if each.context and each.claims.sub in revoked]
        for each in affected:
            self.watch(each)
        return sum(each.closed for each in affected)

    def _give_up_on(self, session: Session, seconds: float) -> None:
        if session.deferred:  # Its token has come, and waits behind a crowd.
            self.await_token(session, seconds)
        else:
            late = Refusal("auth_timeout", f"No valid token came within {seconds:g} s. Send `authenticate` first.")
            session.turn_out(late, for_good=False)

    def _came_after(self, revocation: TokensRevoked, claims: JWTClaims) -> bool:
        """A revocation that lies in the future was dated by a wrong clock, and must not end the tokens made since.

        It was really made no later than the steady clock says, or than this run began. That date is stored only
        when a newer token shows the present clock to be right, since a clock that is behind looks just the same.
        """
        now = time.time()
        if revocation.issued_until <= now + tokens.CLOCK_SKEW_SECONDS:
            return False
        made_by = now - (time.monotonic() - self._revoked_at.get(claims.sub, self._started_at))
        if claims.iat > made_by:
            self._store(replace(revocation, issued_until=made_by, corrects=True))
        return claims.iat > made_by
