"""The tickets that wait for this hub's turn, and those whose commit is under way or in doubt."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from meadows.handlers import NOTHING
from meadows.protocol import Refusal
from meadows.server.cluster.commits import Commit, Item, Lines
from meadows.server.cluster.database import SILENCE_SECONDS, Away
from meadows.server.cluster.following import Follower
from meadows.server.cluster.mirrors import Mirrors
from meadows.server.hub import Hub
from meadows.server.session import Session
from meadows.server.ticket import NO_COMMAND, Ticket

PATIENCE_SECONDS = SILENCE_SECONDS + 2
"""Long enough to outwait a hub that froze while it held the turn."""

_REVIEW_SECONDS = 0.05


def in_doubt(cause: str) -> Refusal:
    return Refusal("interrupted", f"{cause}, so this may or may not be stored. Send it again under the same id.")


class Waiting:
    def __init__(self, hub: Hub, mirrors: Mirrors, wake: Callable[[], None]) -> None:
        self.tickets: deque[Ticket] = deque()
        self.unannounced: dict[Session, None] = {}
        """Those that have signed in, and that no commit is known to tell of."""
        self.obstacle: OSError | None = None
        self.commit: Commit | None = None
        """The one that `_decided` went into."""
        self._hub = hub
        self._mirrors = mirrors
        self._wake = wake
        self._decided: list[Ticket] = []
        self._is_in_doubt = False
        self._blocked: set[Session | None] = set()
        """The sessions whose reads must wait too, since an earlier event of theirs does."""
        self._timer: asyncio.TimerHandle | None = None

    def add(self, ticket: Ticket) -> None:
        operation, session = ticket.operation, ticket.session
        is_read = ticket.refusal or (operation and operation.only_reads and not self._mirrors.is_mirrored(ticket))
        if is_read and session not in self._blocked:
            self._hub.decide(ticket)
            return
        ticket.entered_at = time.monotonic()
        self._blocked.add(session)
        self.tickets.append(ticket)
        if len(self.tickets) == 1:
            self._wake()
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_REVIEW_SECONDS, self._review)

    def decide(self, follower: Follower, room: int) -> list[Item]:
        hub, mirrors, sign_in = self._hub, self._mirrors, self._hub.operations.sign_in
        items: list[Item] = [mirrors.arrival(each) for each in self.unannounced if not each.closed]
        while self.tickets and room > 0 and not hub.upkeep.is_mending:
            hub.decide(ticket := self.tickets.popleft())
            if hub.upkeep.is_mending:  # The hub holds it and enters it again, so those behind it must go the same way.
                while self.tickets:
                    hub.decide(self.tickets.popleft())
                break
            self._decided.append(ticket)
            if ticket.written:
                items.append(lines := follower.lines_of(ticket))
                room -= len(lines.data)
            if (session := ticket.session) and not (ticket.refusal or session.closed):
                if ticket.operation is sign_in and not session.key:
                    self.unannounced[session] = None
                    items.append(mirrors.arrival(session))
                elif mirrors.is_mirrored(ticket):
                    items.append(mirrors.notice_of(ticket))
        return items

    def confirm(self) -> None:
        self._decided, self.commit, self._is_in_doubt = [], None, False
        self.unannounced = {}
        self._blocked = {each.session for each in self.tickets}

    def take_back(self) -> None:
        if self._decided:
            self._hub.take_back(self._decided)
            self._is_in_doubt = True

    def take_if_own(self, commit: Commit, follower: Follower) -> bool:
        """If this is the commit that was in doubt, its tickets go into the log as they were decided."""
        if not (self._is_in_doubt and self.commit and self.commit.mark == commit.mark):
            return False
        lines = (each for each in self.commit.items if type(each) is Lines)
        for ticket in self._decided:
            if records := ticket.decision.records:
                ticket.decision = replace(ticket.decision, stream=follower.stream_for(next(lines), records[0]))
            follower.record(ticket, [])
        self._decided, self.commit, self._is_in_doubt = [], None, False
        return True

    def resolve_doubt(self) -> None:
        """After a turn in which the commit did not turn up, so that it never will."""
        for ticket in self._decided:
            if ticket.command is not NO_COMMAND:  # It may be decided otherwise now.
                ticket.refusal = None
        self.tickets.extendleft(reversed(self._decided))
        self._decided, self.commit, self._is_in_doubt = [], None, False

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _review(self) -> None:
        """Without the database, what writes nothing goes through, and the rest is refused once it has waited."""
        self._timer, too_early = None, time.monotonic() - PATIENCE_SECONDS
        if self._is_in_doubt and self._decided[0].entered_at < too_early:
            self._give_up()
        is_free = (self._is_in_doubt or not self._decided) and not self._hub.upkeep.is_mending
        if is_free and self.tickets and (self.obstacle or self.tickets[0].entered_at < too_early):
            tickets, self.tickets = self.tickets, deque()
            self._blocked = {each.session for each in self._decided}
            for ticket in tickets:
                is_next = ticket.session not in self._blocked
                if is_next and (ticket.entered_at < too_early or (self.obstacle and self._can_do_without(ticket))):
                    self._decide_without_turn(ticket)
                else:
                    self._blocked.add(ticket.session)
                    self.tickets.append(ticket)
        if self.tickets or self._decided:
            self._timer = asyncio.get_running_loop().call_later(_REVIEW_SECONDS, self._review)

    def _can_do_without(self, ticket: Ticket) -> bool:
        operation = ticket.operation
        return bool(ticket.refusal or (operation and operation.mostly_reads)) and not self._mirrors.is_mirrored(ticket)

    def _decide_without_turn(self, ticket: Ticket) -> None:
        obstacle = self.obstacle or Away(0, "the database is busy")
        if self._mirrors.is_mirrored(ticket):
            ticket.failure = obstacle
        self._hub.decide(ticket, obstacle)
        if ticket.operation is self._hub.operations.sign_in and ticket.session and ticket.session.context:
            self.unannounced[ticket.session] = None

    def _give_up(self) -> None:
        """If the commit turns up after all, it is taken in like another hub's."""
        tickets, self._decided, self.commit, self._is_in_doubt = self._decided, [], None, False
        for ticket in tickets:
            ticket.refusal = in_doubt("The database went away")
            ticket.charge, ticket.make, ticket.decision = None, None, NOTHING
            self._hub.decide(ticket)
            if ticket.session and (
                self._mirrors.is_mirrored(ticket) or ticket.operation is self._hub.operations.sign_in
            ):
                ticket.session.end()  # The others may believe something of it that is not so.
