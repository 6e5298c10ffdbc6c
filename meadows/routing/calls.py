"""Open RPC requests. Each is a one-time subscription of its caller to the response."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from meadows.events.pairing import OpenRequests
from meadows.protocol import Message, limits
from meadows.protocol.labels import request_id_of
from meadows.routing.connection import Connection


@dataclass(slots=True, eq=False)
class Call:
    message_id: str
    group_id: str
    owner: str
    caller: Connection
    heard: bool
    expires_at: float


class Calls:
    def __init__(self) -> None:
        self._requests: OpenRequests[Call] = OpenRequests()
        self.open = self._requests.by_message_id
        self._by_owner: dict[str, dict[str, Call]] = {}

    def begin(self, request: Message, caller: Connection, *, heard: bool) -> None:
        if request_id_of(request.labels) is None:
            return
        self.finish(request.id)
        now, owner = time.monotonic(), request.user_id
        while self.open and (oldest := next(iter(self.open.values()))).expires_at < now:
            self.finish(oldest.message_id)
        if len(own := self._by_owner.get(owner, ())) >= limits.OPEN_REQUESTS_PER_IDENTITY:
            self.finish(next(iter(own)))
        call = Call(request.id, request.group_id, owner, caller, heard, now + limits.OPEN_REQUEST_SECONDS)
        self._requests.begin(request, call)
        self._by_owner.setdefault(owner, {})[request.id] = call

    def answered_by(self, response: Message, is_answered: Callable[[str], bool]) -> str | None:
        """The oldest such request, preferring one that a service heard, whose caller waits, in the same group."""
        return self._requests.answered_by(
            response,
            rank=lambda call: (call.heard, not call.caller.closed, call.group_id == response.group_id),
            is_open=lambda call: not is_answered(call.message_id),
        )

    def finish(self, message_id: str | None) -> Call | None:
        if call := self._requests.finish(message_id or ""):
            del self._by_owner[call.owner][call.message_id]
            if not self._by_owner[call.owner]:
                del self._by_owner[call.owner]
        return call
