"""Open RPC requests. Each is a one-time subscription of its caller to the response."""

import time
from collections.abc import Callable

from msgspec import Struct

from meadows.events.pairing import OpenRequests
from meadows.protocol import Message, limits
from meadows.protocol.labels import request_id_of
from meadows.routing.connection import Connection


class Call(Struct, eq=False):
    message_id: str
    group_id: str
    owner: str
    caller: Connection | None
    """None once a private call has been answered. It stays known, so that a second response is as private."""
    provider: str | None
    is_private: bool
    expires_at: float


class Calls:
    def __init__(self) -> None:
        self._requests: OpenRequests[Call] = OpenRequests()
        self.open = self._requests.by_message_id
        self._by_owner: dict[str, dict[str, Call]] = {}

    def begin(self, request: Message, caller: Connection, provider: str | None, *, is_private: bool) -> None:
        if (request_id := request_id_of(request.labels)) is None:
            return
        if request.id in self.open and (earlier := self._forget(request.id)):
            provider = earlier.provider
        now, owner = time.monotonic(), request.user_id
        while self.open and self.open[oldest := next(iter(self.open))].expires_at < now:
            self._forget(oldest)
        if len(own := self._by_owner.get(owner, ())) >= limits.OPEN_REQUESTS_PER_IDENTITY:
            self._forget(next(iter(own)))
        call = Call(
            request.id, request.group_id, owner, caller, provider, is_private, now + limits.OPEN_REQUEST_SECONDS
        )
        self._requests.begin(request.id, request_id, call)
        self._by_owner.setdefault(owner, {})[request.id] = call

    def answered_by(self, response: Message, is_candidate: Callable[[str, bool], bool]) -> str | None:
        return self._requests.answered_by(response, _rank, lambda call: is_candidate(call.message_id, call.is_private))

    def settle(self, message_id: str | None) -> Connection | None:
        """Returns the connection that waits for the response."""
        if not (call := self.open.get(message_id or "")):
            return None
        caller, call.caller = call.caller, None
        if not call.is_private:
            self._forget(call.message_id)
        return caller

    def _forget(self, message_id: str) -> Call | None:
        if call := self._requests.finish(message_id):
            own = self._by_owner[call.owner]
            del own[message_id]
            if not own:
                del self._by_owner[call.owner]
        return call


def _rank(call: Call, response: Message) -> tuple[bool, ...]:
    """The oldest request wins, preferring one that is for this bot, whose caller waits, in the same group."""
    is_awaited = call.caller is not None and not call.caller.closed
    return call.provider == response.user_id, is_awaited, call.group_id == response.group_id
