"""The way through: a command is decided, logged, and once on disk routed and answered.

Every event takes a ticket in the log's order, refusals and reads too. That is why a connection's events
take effect in the order sent and a read sees its earlier writes.
"""

import asyncio
import logging
import time
from collections.abc import Collection, Iterable
from typing import Any

from meadows.events.clock import Clock
from meadows.events.log import Entry, Log
from meadows.events.records import FORMAT, GroupCreated, PositionsMoved
from meadows.handlers import Context, Decision
from meadows.projections.group import Group
from meadows.projections.opening import archive
from meadows.projections.state import State
from meadows.protocol import EventName, JWTClaims, Message, MessageType, Refusal
from meadows.protocol.commands import Post
from meadows.protocol.names import GENERAL
from meadows.routing.router import Router
from meadows.server.congestion import Congestion
from meadows.server.events import EVENTS, Event
from meadows.server.gate import Gate
from meadows.server.metrics import Metrics
from meadows.server.rates import Rates
from meadows.server.session import Session
from meadows.server.settings import Settings

logger = logging.getLogger("meadows")

_NOTHING = Decision()
_SIGN_IN = EVENTS[EventName.AUTHENTICATE]
_BYTES_PER_LOAD = 4_096
_MENTION_LOAD = 20  # its thread context may be a megabyte
_OPERATORS_SHOULD_KNOW = ("rate_limited", "runaway_labels", "runaway_replies")


class Ticket(Entry):
    __slots__ = ("ack_id", "command", "decision", "event", "load", "refusal", "session")

    session: Session | None
    event: Event | None
    command: Any
    decision: Decision
    refusal: Refusal | None
    ack_id: bytes
    load: int


class Hub:
    def __init__(self, settings: Settings, key: bytes, state: State) -> None:
        self.settings = settings
        self.state = state
        self.clock = Clock()
        self.gate = Gate(key, state)
        self.router = Router(state)
        self.metrics = Metrics()
        self.congestion = Congestion()
        self.log: Log[Ticket] = Log(self._release, self.metrics.commits.observe)
        self.sessions: set[Session] = set()
        self.stopping = False
        self._rates = Rates(settings)
        self._bots: dict[Session, None] = {}
        self._warned_at: dict[tuple[str, str], float] = {}

    @property
    def ntfy_servers(self) -> Collection[str]:
        return self.settings.ntfy_servers

    def connected_bots(self) -> Iterable[JWTClaims]:
        return (bot.claims for bot in self._bots)

    def open_request(self, request_id: str, group_id: str) -> str | None:
        return self.router.calls.answered_by(request_id, group_id)

    async def start(self) -> None:
        """Finish what a crash or a restored backup left undone, and make `general` on first use."""
        state = self.state
        for group in [group for group in state.groups.values() if group.deleted]:
            self._archive(group)
        if GENERAL not in state.groups and GENERAL not in state.damaged:
            created = GroupCreated(timestamp=self.clock.now(), format=FORMAT, group_id=GENERAL, name=GENERAL)
            self._enter(None, None, None, Decision(state.unborn_group(GENERAL), [created]))
        heads = {group.id: group.stream.last_seq for group in state.groups.values()}
        for (user_id, name), positions in list(state.positions.values.items()):
            # A backup can hold a position past its copy of the log, which would skip new records.
            if past := {key: heads[key] for key, seq in positions.items() if seq > heads.get(key, seq)}:
                moved = PositionsMoved(timestamp=self.clock.now(), user_id=user_id, name=name, positions=past)
                self._enter(None, None, None, Decision(state.positions, [moved]))
        await self.log.drained()
        if GENERAL not in state.groups and GENERAL not in state.damaged:
            raise OSError(f"Cannot write to {state.layout.root}")

    def connect(self, session: Session) -> None:
        self.sessions.add(session)
        self.gate.await_token(session, self.settings.auth_timeout)

    def disconnect(self, session: Session) -> None:
        session.closed = True
        self.sessions.discard(session)
        self._bots.pop(session, None)
        if session.deadline:
            session.deadline.cancel()
        if session.context:
            self.router.forget(session)

    def identify(self, session: Session, token: str) -> None:
        claims = self.gate.claims_of(token)
        if session.context and claims.sub != session.claims.sub:
            raise Refusal("already_authenticated", "A connection keeps its identity. Open another for this token.")
        session.claims = claims
        session.context = Context(claims, self.state, self.clock, self)

    def submit(self, session: Session, event: Event, command: Any, ack_id: bytes, size_bytes: int = 0) -> None:
        try:
            decision = self._decide(session, event, command)
        except Exception as problem:
            self.refuse(session, _as_refusal(problem), ack_id, event)
        else:
            load = event.load + size_bytes // _BYTES_PER_LOAD
            if type(command) is Post and command.content.startswith("@"):
                load += _MENTION_LOAD
            self._enter(session, event, command, decision, ack_id, load)

    def pause_owed(self, session: Session) -> float:
        """Seconds for which this sender should not be read from."""
        if (seconds := self.congestion.pause_for(session.caused_bytes)) is None:
            return 0.0
        session.caused_bytes = 0
        return seconds

    def refuse(self, session: Session, refusal: Refusal, ack_id: bytes, event: Event | None = None) -> None:
        self._enter(session, event, None, _NOTHING, ack_id, 4).refusal = refusal.with_traceback(None)

    def _decide(self, session: Session, event: Event, command: Any) -> Decision:
        if event is _SIGN_IN:
            self.identify(session, command.token)
            self.gate.watch(session)
            if session.claims.is_bot and not session.closed:
                self._bots[session] = None
        if (context := session.context) is None:
            raise Refusal("not_authenticated", "Send `authenticate` with a token first.")
        is_bot = context.sender.is_bot
        if event.bots_only and not is_bot:
            raise Refusal("bots_only", "Only bots may send this event. Use a bot's token.")
        if event.decide is None:
            return _NOTHING
        decision = event.decide(command, context)
        if decision.records and type(message := decision.records[0]) is Message:
            answers = message.reply_to is not None and message.type is MessageType.RPC_RESPONSE
            answers = answers and self.router.calls.claim(message.reply_to)
            if is_bot:
                self._rates.admit(session, message, answers_open_request=answers)
        return decision

    def _enter(
        self,
        session: Session | None,
        event: Event | None,
        command: Any,
        decision: Decision,
        ack_id: bytes = b"",
        load: int = 0,
    ) -> Ticket:
        ticket = Ticket()
        ticket.session = session
        ticket.event = event
        ticket.command = command
        ticket.decision = decision
        ticket.refusal = None
        ticket.ack_id = ack_id
        ticket.load = load
        self.log.submit(ticket, decision.book, decision.records)
        if ticket.written and (stored := len(ticket.written[0][1]) // _BYTES_PER_LOAD) > load:
            ticket.load = stored  # a quote can make a record far larger than its event
        if session:
            session.load += ticket.load
        return ticket

    def _release(self, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            session = ticket.session
            try:
                self._take_effect(ticket, session)
            except Exception as problem:
                self._turn_down(ticket, _as_refusal(problem))
            if session:
                session.load -= ticket.load
                if session.relieved:
                    session.relieved.set_result(None)
                    session.relieved = None
        self.router.postbox.flush()

    def _take_effect(self, ticket: Ticket, session: Session | None) -> None:
        if ticket.refusal:
            raise ticket.refusal
        if ticket.failure and ticket.event is not _SIGN_IN:  # reading must work on a full disk
            raise Refusal(
                "storage_failed",
                f"The server could not store this ({ticket.failure.strerror or 'a write failed'}), and nothing "
                "was kept. Send it again later, and tell the server's operator.",
            )
        result: dict[str, Any] = {"ok": True}
        if ticket.written and type(group := ticket.book) is Group:
            postbox = self.router.postbox
            sent_before = postbox.sent_bytes
            for record, line, _ in ticket.written:
                if (reached := self.router.route(group, record, line, session)) is not None:
                    result["subscribers"] = reached
            if session and self.congestion.struggling:
                session.caused_bytes += len(line) + postbox.sent_bytes - sent_before
            if type(record) is Message:
                result["id"] = record.id
            result["seq"] = record.seq
            if group.deleted and group.id not in self.router.rooms:
                self._archive(group)
        if session is None or ticket.event is None:
            return
        if ticket.decision.ack:
            result.update(ticket.decision.ack)
        if reply := ticket.event.reply:
            result.update(reply(self, session, ticket.command, ticket.decision) or ())
            if session.closed:
                self.router.forget(session)  # whatever the reply has just registered
        if ticket.ack_id:
            session.succeed(ticket.ack_id, result)

    def _turn_down(self, ticket: Ticket, refusal: Refusal) -> None:
        self.metrics.refusals.labels(refusal.code).inc()
        if (session := ticket.session) is None:
            return
        session.refuse(ticket.ack_id, refusal, signing_in=ticket.event is _SIGN_IN)
        if refusal.code in _OPERATORS_SHOULD_KNOW:
            culprit, now = (session.claims.sub, refusal.code), time.monotonic()
            if culprit not in self._warned_at or now > self._warned_at[culprit] + 60:
                self._warned_at[culprit] = now
                logger.warning("Refused %r: %s", session.claims.sub, refusal.error)

    def _archive(self, group: Group, *, first_try: bool = True) -> None:
        try:
            archive(self.state, group)
        except OSError as failure:
            if first_try:
                logger.error("Cannot archive %s: %s. Its name is taken until that works.", group.id, failure)
            if not self.stopping:
                asyncio.get_running_loop().call_later(1, lambda: self._archive(group, first_try=False))


def _as_refusal(problem: Exception) -> Refusal:
    if isinstance(problem, Refusal):
        return problem
    logger.error("An event could not be handled.", exc_info=problem)
    return Refusal("internal_error", "The server failed on this event. Tell its operator; its log has the cause.")
