"""Open RPC requests. Each is a one-time subscription of its caller to the response."""

import time
from collections import OrderedDict
from dataclasses import dataclass
from itertools import chain, islice

from meadows.protocol import Message, limits
from meadows.protocol.labels import request_id_of
from meadows.routing.connection import Connection

_RIVALS_WEIGHED = 16


@dataclass(slots=True, eq=False)
class Call:
    message_id: str
    request_id: str
    group_id: str
    owner: str
    caller: Connection
    heard: bool
    expires_at: float


class Calls:
    def __init__(self) -> None:
        self.open: OrderedDict[str, Call] = OrderedDict()
        self._by_owner: dict[str, OrderedDict[str, Call]] = {}
        self._unanswered: dict[str, dict[Call, None]] = {}
        """By request id. Callers choose those, so two calls can share one."""

    def begin(self, request: Message, caller: Connection, *, heard: bool) -> None:
        if (request_id := request_id_of(request.labels)) is None:
            return
        self.finish(request.id)
        now, owner = time.monotonic(), request.user_id
        while self.open and (oldest := next(iter(self.open.values()))).expires_at < now:
            self.finish(oldest.message_id)
        if len(own := self._by_owner.get(owner, ())) >= limits.OPEN_REQUESTS_PER_IDENTITY:
            self.finish(next(iter(own)))
        expires_at = now + limits.OPEN_REQUEST_SECONDS
        call = Call(request.id, request_id, request.group_id, owner, caller, heard, expires_at)
        self.open[request.id] = call
        if owner not in self._by_owner:
            self._by_owner[owner] = OrderedDict()
        self._by_owner[owner][request.id] = call
        self._unanswered.setdefault(request_id, {})[call] = None

    def answered_by(self, request_id: str, group_id: str) -> str | None:
        """The oldest such request, preferring one that a service heard, whose caller waits, in this group."""
        rivals = self._unanswered.get(request_id)
        if not rivals:
            return None
        likeliest = chain(islice(rivals, _RIVALS_WEIGHED), islice(reversed(rivals), _RIVALS_WEIGHED))
        return max(
            likeliest, key=lambda call: (call.heard, not call.caller.closed, call.group_id == group_id)
        ).message_id

    def claim(self, message_id: str | None) -> bool:
        """Note that a response is on its way to the disk. True for the first to an open request."""
        call = self.open.get(message_id or "")
        if call is None or call not in (rivals := self._unanswered.get(call.request_id, {})):
            return False
        del rivals[call]
        if not rivals:
            del self._unanswered[call.request_id]
        return True

    def finish(self, message_id: str | None) -> Call | None:
        self.claim(message_id)
        if call := self.open.pop(message_id or "", None):
            del self._by_owner[call.owner][call.message_id]
            if not self._by_owner[call.owner]:
                del self._by_owner[call.owner]
        return call
