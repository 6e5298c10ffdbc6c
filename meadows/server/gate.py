"""Who may come in, and for how long."""

import asyncio
import time
from functools import lru_cache, partial

from meadows.projections.state import State
from meadows.protocol import JWTClaims, Refusal, tokens
from meadows.server.session import Session

_TOKEN_CHARS = 8_192
_RECHECK_SECONDS = 3_600.0  # timers and the wall clock drift apart


class Gate:
    def __init__(self, key: bytes, state: State) -> None:
        self.sign = partial(tokens.sign, key=key)
        self._verify = lru_cache(256)(partial(tokens.verify, key=key))  # webhooks repeat one token
        self._revoked_until = state.revoked_until.values

    def claims_of(self, token: str) -> JWTClaims:
        if not 0 < len(token) <= _TOKEN_CHARS:
            raise Refusal("invalid_token", f"Send {{token}}, of at most {_TOKEN_CHARS:,} characters.")
        claims = self._verify(token)
        self.check(claims)
        return claims

    def check(self, claims: JWTClaims) -> None:
        tokens.check_times(claims)
        if claims.sub in self._revoked_until and claims.iat <= self._revoked_until[claims.sub]:
            raise Refusal("token_revoked", "A moderator has revoked this token. Ask one for a new token.")

    def await_token(self, session: Session, seconds: float) -> None:
        late = Refusal("auth_timeout", f"No valid token came within {seconds:g} s. Send `authenticate` first.")
        session.deadline = asyncio.get_running_loop().call_later(
            seconds, partial(session.turn_out, late, for_good=False)
        )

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
