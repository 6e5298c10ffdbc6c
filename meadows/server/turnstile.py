"""Lets costly events in a few at a time, so that a burst of them never keeps chat waiting for long.

Signing in, subscribing or joining can take milliseconds each, and a commit releases all its events in one go. So only
as many are under way as are expected to take a millisecond or two together. Identities take turns. A connection's later
events wait behind its costly one, which keeps their order.
"""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Callable

from meadows.server.ticket import Ticket

_UNDER_WAY_SECONDS = 0.0015
_FORGETTING = 0.8
_STUCK_SECONDS = 0.05
"""Events that wait longer than this, for a disk or a database, no longer keep others out."""


class Turnstile:
    def __init__(self, enter: Callable[[Ticket], None]) -> None:
        self._enter = enter
        self._lanes: OrderedDict[str, deque[Ticket]] = OrderedDict()
        """By identity. All who have yet to sign in share one."""
        self._lane_of: dict[object, str] = {}
        self._expected_seconds = 0.0
        self._rest: asyncio.TimerHandle | None = None
        self._stuck: asyncio.TimerHandle | None = None

    def add(self, ticket: Ticket) -> None:
        session = ticket.session
        assert session
        lane = self._lane_of.setdefault(session, session.claims.sub if session.context else "")
        session.deferred += 1
        self._lanes.setdefault(lane, deque()).append(ticket)
        self.admit()

    def note_done(self, ticket: Ticket, seconds: float) -> None:
        """After a single event that took long, chat gets as much time to itself."""
        self._expected_seconds = max(0.0, self._expected_seconds - ticket.seconds)
        if self._stuck:
            self._stuck.cancel()
            self._stuck = None
        if operation := ticket.operation:
            operation.seconds = max(seconds, _FORGETTING * operation.seconds)
        if seconds > _UNDER_WAY_SECONDS and not self._rest:
            self._rest = asyncio.get_running_loop().call_later(seconds, self._end_rest)

    def admit(self) -> None:
        while self._lanes and not self._rest and self._expected_seconds < _UNDER_WAY_SECONDS:
            lane, tickets = self._lanes.popitem(last=False)
            self._pass(tickets.popleft())
            while tickets and not _is_costly(tickets[0]):
                self._pass(tickets.popleft())
            if tickets:
                self._lanes[lane] = tickets
        if self._lanes and not (self._rest or self._stuck):
            self._stuck = asyncio.get_running_loop().call_later(_STUCK_SECONDS, self._give_up_waiting)

    def _pass(self, ticket: Ticket) -> None:
        session = ticket.session
        assert session
        session.deferred -= 1
        if not session.deferred:
            del self._lane_of[session]
        if ticket.operation and _is_costly(ticket):
            ticket.seconds = ticket.operation.seconds
            self._expected_seconds += ticket.seconds
        self._enter(ticket)

    def _give_up_waiting(self) -> None:
        self._stuck, self._expected_seconds = None, 0.0
        self.admit()

    def _end_rest(self) -> None:
        self._rest = None
        self.admit()


def _is_costly(ticket: Ticket) -> bool:
    return ticket.operation is not None and ticket.operation.load > 1 and not ticket.refusal
