"""The way through: a command is decided and logged, and once it is on disk it is folded, routed and answered."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from meadows.events.clock import Clock
from meadows.events.log import Log
from meadows.events.records import (
    GroupCreated,
    MemberJoined,
    Record,
)
from meadows.events.stale import Stale
from meadows.events.stream import Stream
from meadows.handlers import NOTHING, Context, Decision
from meadows.projections.ahead import Ahead
from meadows.projections.pending import Pending
from meadows.projections.state import State
from meadows.protocol import EventName, JWTClaims, Message, Refusal, limits
from meadows.protocol.commands import Authenticate, Command, Post
from meadows.protocol.mentions import AT_SIGNS
from meadows.protocol.names import GENERAL
from meadows.reader import Readers
from meadows.routing.connection import Slot
from meadows.routing.providers import Providers
from meadows.routing.router import Router
from meadows.server.charges import Charges
from meadows.server.congestion import Congestion
from meadows.server.culprits import Culprits
from meadows.server.eraser import Eraser
from meadows.server.gate import Gate
from meadows.server.live import Live
from meadows.server.metrics import Metrics
from meadows.server.ntfy import Notifier
from meadows.server.operations import Operation, Operations
from meadows.server.own_records import OwnRecords
from meadows.server.rates import OverLimit
from meadows.server.replies.accounts import AccountReplies
from meadows.server.replies.groups import GroupReplies
from meadows.server.replies.interests import InterestReplies
from meadows.server.replies.moderation import ModerationReplies
from meadows.server.replies.notifications import NotificationReplies
from meadows.server.replies.outcome import Later
from meadows.server.replies.searches import SearchReplies
from meadows.server.replies.unread import UnreadReplies
from meadows.server.session import Session
from meadows.server.settings import Settings
from meadows.server.shares import Shares
from meadows.server.ticket import NO_COMMAND, Ticket
from meadows.server.turns import Alone, Turns
from meadows.server.turnstile import Turnstile
from meadows.server.upkeep import Upkeep

logger = logging.getLogger("meadows")

_session_of = attrgetter("session")
_failure_of = attrgetter("failure")
_RELEASE_SECONDS = 0.004
"""The senders in one commit share about this much time, so that the next commit is never far off."""
_MOST_SHARERS = 6
_BYTES_PER_LOAD = 4_096
_MENTION_LOAD = 7
"""A command carries its thread context."""
_OPERATORS_SHOULD_KNOW = ("rate_limited", "runaway_labels", "runaway_replies", "too_many_")


class Hub:
    def __init__(self, settings: Settings, key: bytes, state: State) -> None:
        self.settings = settings
        self.state = state
        self.clock = Clock()
        self.sessions: set[Session] = set()
        self.stop_reason = ""
        """A sentence, once it takes no more connections or events."""
        self.metrics = Metrics()
        self.congestion = Congestion()
        self.log: Log[Ticket] = Log(self._release, self.metrics.commits.observe)
        self._pending = Pending()
        self.history = Ahead(state, self._pending)
        self.own_records = own = OwnRecords(self.history, self.clock, self._enter)
        self.gate = Gate(
            key,
            settings.public_url,
            state.invites,
            state.revocations,
            self.sessions,
            partial(own.store, state.revocations),
        )
        self.readers = Readers(state, self.clock)
        self.search_index = self.readers.searches.index
        providers = Providers(self.readers, own.remember_provider)
        self.router = Router(self.readers, providers, lambda stale: self.upkeep.mend(stale))
        self.upkeep: Upkeep = Upkeep(state, self.log, self.router, self.readers, self._enter_held)
        self.eraser = Eraser(
            state,
            self.upkeep,
            self.search_index,
            self.router.rooms,
            partial(own.store, state.erasures),
            lambda order: self.turns.erase(order),
        )
        self.turns: Turns = Alone(self.decide, self.eraser.erase_here)
        self.notifier = Notifier(
            self.readers, self.router.rooms, settings.ntfy_servers, own.amend_ntfy_prefs, self.metrics.registry
        )
        unread = UnreadReplies(self.router, self.readers.people)
        self.router.chat_watchers += (self.notifier.watch, unread.watch)
        self.operations = Operations(
            AccountReplies(self.router, self.gate, self.readers.people, settings, self.notifier.greet),
            GroupReplies(self.router),
            InterestReplies(self.router),
            ModerationReplies(self.router.rooms, self._submit_named, self.eraser.carry_out),
            SearchReplies(self.readers.searches),
            NotificationReplies(self.notifier, settings.ntfy_servers),
            unread,
        )
        self.live = Live(self.router, self.gate, self.notifier, settings.ntfy_servers)
        self._culprits = Culprits()
        self.charges = Charges(settings, self.history, self.router)
        self._shares = Shares(settings.write_rate_limit, self._culprits)
        self._turnstile = Turnstile(self._enter)
        self._held: list[Ticket] = []
        """Events that wait, undecided, while a log is read again."""
        self._reads: set[asyncio.Task[None]] = set()
        self._connections: dict[str, dict[Session, None]] = {}
        """By identity, oldest first."""
        self.router.allowances.name_culprit = self._culprits.name
        inboxes = self.router.inboxes
        inboxes.is_paced, inboxes.on_done = bool(settings.write_rate_limit), own.finish_command
        inboxes.on_flood = lambda asker, sentence: self._culprits.name(asker, "commands", sentence)

    async def start(self, join: Callable[["Hub"], Awaitable[None]] | None = None) -> None:
        """Read the logs, join the cluster if there is one, finish what a crash cut short, and make `general`."""
        await self.upkeep.start()
        self.router.inboxes.take_up()
        if join:
            await join(self)
        await self.eraser.finish_interrupted()
        self.search_index.start()
        if GENERAL not in self.state.groups and not self.state.outage_of(GENERAL):
            self.own_records.open_general()
            await self.settled()
            if GENERAL not in self.state.groups:
                raise OSError(f"Cannot write to {self.state.layout.root}")

    async def settled(self) -> None:
        """Until every ticket that has entered so far has been released."""
        done = asyncio.Event()
        self._enter(Ticket(None, None, NO_COMMAND, then=done.set))
        await done.wait()

    def stopping(self) -> Refusal:
        reason = self.stop_reason or "The server has ended this request."
        return Refusal("stopping", f"{reason} Send it again in a moment, under the same id.")

    def connect(self, session: Session) -> None:
        self.sessions.add(session)
        self.gate.await_token(session, self.settings.auth_timeout)

    def disconnect(self, session: Session) -> None:
        session.closed = True
        self.sessions.discard(session)
        self.live.bots.pop(session, None)
        if session.deadline:
            session.deadline.cancel()
        if session.context:
            self._connections.get(session.claims.sub, {}).pop(session, None)
            self.router.forget(session)
            self.turns.note_departure(session)

    def identify(self, session: Session, token: str) -> None:
        self.assume(session, self.gate.claims_of(token))

    def assume(self, session: Session, claims: JWTClaims) -> None:
        if session.context and claims.sub != session.claims.sub:
            raise Refusal("already_authenticated", "A connection keeps its identity. Open another for this token.")
        session.claims, session.reader = claims, self.readers.of(claims.sub)
        session.context = Context(claims, self.history, self.clock, self.live)
        session.share = self._shares.of(claims)
        session.is_slowed = session.share.is_overdrawn

    def submit(
        self, session: Session, operation: Operation[Any, Any], command: Command, ack_id: bytes, size_bytes: int = 0
    ) -> None:
        load = operation.load + size_bytes // _BYTES_PER_LOAD
        if type(command) is Post and command.content.startswith(AT_SIGNS):
            load += _MENTION_LOAD
        if load < session.least_load and operation.load == 1:
            load = session.least_load
        session.load += load
        ticket = Ticket(session, operation, command, ack_id, load)
        if operation.load > 1 or session.deferred:
            self._turnstile.add(ticket)
        elif self.upkeep.is_mending:
            self._held.append(ticket)
        else:
            self.turns.enter(ticket)

    def refuse(
        self, session: Session, refusal: Refusal, ack_id: bytes, operation: Operation[Any, Any] | None = None
    ) -> None:
        ticket = Ticket(session, operation, NO_COMMAND, ack_id, load=4, refusal=refusal)
        session.load += ticket.load
        (self._turnstile.add if session.deferred else self._enter)(ticket)

    def pause_owed(self, session: Session) -> float:
        """Seconds for which this sender should not be read from."""
        overdrawn = session.share.pause_owed() if session.is_slowed else 0.0
        session.is_slowed = overdrawn > 0
        if (seconds := self.congestion.pause_for(session.caused_bytes)) is None:
            return overdrawn
        session.caused_bytes = 0
        return max(seconds, overdrawn)

    def _admit(self, session: Session) -> None:
        """The oldest of too many connections goes, since leaked ones would otherwise lock their owner out."""
        self.gate.watch(session)
        if session.closed:
            return
        if session.claims.is_bot:
            self.live.bots[session] = None
        own = self._connections.setdefault(session.claims.sub, {})
        own[session] = None
        if len(own) > limits.CONNECTIONS_PER_IDENTITY:
            error = f"One identity may hold {limits.CONNECTIONS_PER_IDENTITY} connections, so its oldest was ended."
            self._culprits.name(session.claims.sub, "too_many_connections", error)
            next(iter(own)).turn_out(Refusal("too_many_connections", f"{error} Close those that you no longer use."))

    def _submit_named(self, session: Session, event: EventName, command: Command) -> None:
        self.submit(session, self.operations.by_name[event.encode()], command, b"0")

    def _enter(self, ticket: Ticket) -> None:
        if self.upkeep.is_mending:
            self._held.append(ticket)
        else:
            self.turns.enter(ticket)

    def decide(self, ticket: Ticket, obstacle: OSError | None = None) -> None:
        """With an obstacle, a decision that has records fails as if the disk had refused them."""
        if self.upkeep.is_mending:
            self._held.append(ticket)
            return
        session, operation = ticket.session, ticket.operation
        started = time.perf_counter() if ticket.seconds else 0.0
        try:
            if session and operation and not ticket.refusal:
                self._decide(ticket, session, operation)
            elif ticket.make:
                ticket.decision = ticket.make()
            if obstacle and ticket.decision.records:
                ticket.decision, ticket.failure = Decision(ticket.decision.value), obstacle
            self.record(ticket)
        except Stale as stale:
            self.upkeep.mend(stale)
            self._held.append(ticket)
        except Exception as problem:
            ticket.refusal, ticket.charge = _as_refusal(problem), None
            ticket.decision = NOTHING
            self.log.submit(ticket)
        if started:
            ticket.spent_seconds = time.perf_counter() - started

    def record(self, ticket: Ticket, lines: Sequence[bytes] = ()) -> None:
        """Hands a decided ticket to the log. Raises Stale."""
        decision = ticket.decision
        self.log.submit(ticket, decision.stream, decision.records, lines)
        if decision.stream:
            for record in decision.records:
                self._pending.add(decision.stream, record)
        if ticket.charge and ticket.session:
            ticket.charge.reserved[ticket.session.claims.sub] += 1

    def take_back(self, tickets: Sequence[Ticket]) -> None:
        """Undoes `record` for the last tickets, while the log is held."""
        for ticket in tickets:
            if ticket.charge and ticket.session:
                ticket.charge.reserved[ticket.session.claims.sub] -= 1
        self.log.take_back(tickets)
        self._refile_pending()

    def _refile_pending(self) -> None:
        def records_of(tickets: Sequence[Ticket]) -> list[tuple[Stream, Record]]:
            return [(each.stream, record) for each in tickets if each.stream for record, _, _ in each.written]

        self._pending.start_over(records_of(self.log.being_written), records_of(self.log.waiting))

    def _enter_held(self) -> None:
        held, self._held = self._held, []
        for ticket in held:
            self._enter(ticket)

    def _decide(self, ticket: Ticket, session: Session, operation: Operation[Any, Any]) -> None:
        if type(ticket.command) is Authenticate:
            # This is not left until the commit, since the events behind it are decided as this identity's.
            self.identify(session, ticket.command.token)
            if not session.closed:
                self._admit(session)
        if (context := session.context) is None:
            raise Refusal("not_authenticated", "Send `authenticate` with a token first.")
        is_bot = context.bot_name is not None
        if operation.bots_only and not is_bot:
            raise Refusal("bots_only", "Only bots may send this event. Use a bot's token.")
        ticket.charge = None
        ticket.decision = decision = operation.decide(ticket.command, context)
        if (
            is_bot
            and decision.records
            and type(message := decision.records[0]) is Message
            and operation not in self.operations.over_http
        ):
            self.charges.decide(ticket, session, message)

    def _release(self, tickets: list[Ticket], has_begun_next: bool) -> None:
        if has_begun_next:
            self._pending.begin_commit()
        else:
            self._pending.end_commit()
        if not tickets:
            return
        runs = [(session, list(own)) for session, own in groupby(tickets, _session_of)]
        fair_seconds = max(_RELEASE_SECONDS / len(runs), _RELEASE_SECONDS / _MOST_SHARERS)
        for session, own in runs:
            started = time.perf_counter()
            load = self._release_run(session, own)
            self.search_index.events += load
            if session:
                session.note_done(load, len(own), (time.perf_counter() - started) / fair_seconds)
        if any(map(_failure_of, tickets)):
            self._refile_pending()
        self.router.outboxes.flush()
        if register := self.upkeep.after_release():
            self.own_records.restate(register)
        self._turnstile.admit()

    def _release_run(self, session: Session | None, tickets: list[Ticket]) -> int:
        """For tickets of one session that follow each other. Returns the load of those that are now done."""
        load = 0
        for ticket in tickets:
            started = time.perf_counter() if ticket.seconds else 0.0
            if ticket.charge and session:
                ticket.charge.reserved[session.claims.sub] -= 1
            is_later = False
            try:
                if ticket.written and session and ticket.operation:
                    payer = self.charges.settle(ticket, session, ticket.charge) if ticket.charge else session
                    size = len(ticket.written[0][1])
                    if size > limits.FREE_LABEL_RECORD_BYTES or not ticket.decision.is_free:
                        payer.is_slowed = payer.share.spend(size)
                is_later = self._take_effect(ticket, session)
            except Exception as problem:
                self._turn_down(ticket, problem)
            if started:
                self._turnstile.note_done(ticket, ticket.spent_seconds + time.perf_counter() - started)
            if ticket.then:
                ticket.then()
            if not is_later:
                load += ticket.load
        return load

    def _take_effect(self, ticket: Ticket, session: Session | None) -> bool:
        """True if the answer will come later."""
        if self.upkeep.has_lost_track:
            raise _interrupted()
        if ticket.refusal:
            raise ticket.refusal
        # Signing in must work on a full disk, so that people can still read.
        if ticket.failure and (ticket.operation is not self.operations.sign_in or isinstance(ticket.failure, Stale)):
            raise ticket.failure
        result: dict[str, Any] = {"ok": True}
        if ticket.written and ticket.stream:
            try:
                self._publish(ticket, ticket.stream, result)
            except Stale as stale:
                self.upkeep.lose_track(stale, list(self.sessions))
                raise _interrupted() from None
        if session is None or ticket.operation is None:
            return False
        if ticket.decision.ack:
            result.update(ticket.decision.ack)
        if (reply := ticket.operation.reply) and (ticket.decision.value or type(ticket.command) is not Post):
            outcome = reply(session, ticket.command, ticket.decision.value)
            if session.closed:
                self.router.forget(session)  # The reply may just have registered something.
            if isinstance(outcome, Later):
                task = asyncio.create_task(self._answer_later(ticket, session, session.reserve(), outcome, result))
                self._reads.add(task)
                task.add_done_callback(self._reads.discard)
                return True
            if outcome:
                result.update(outcome)
        if ticket.ack_id:
            session.succeed(ticket.ack_id, result)
        return False

    def _publish(self, ticket: Ticket, stream: Stream, result: dict[str, Any]) -> None:
        """Fold each record and route it before the next, so that routing sees the log as of that record."""
        group, session = self.state.by_stream.get(stream), ticket.session
        sent_before = self.router.outboxes.sent_bytes
        for record, line, end in ticket.written:
            if group := group or self.state.fold_outside_groups(stream, record):
                served = self.readers.serve(group, record, line, group.fold(record, end))
                try:
                    if (reached := self.router.route(served, session)) is not None:
                        result["subscribers"] = reached
                except Stale:
                    raise
                except Exception as problem:  # The records after this one must still be folded.
                    ticket.refusal = _as_refusal(problem)
        if ticket.refusal:
            raise ticket.refusal
        if group is None:
            return
        if self.congestion.struggling and session:
            # A small label can bring a large message. For a message, further copies are its readers' own doing.
            brought = 0 if type(record) is Message else self.router.outboxes.sent_bytes - sent_before
            session.caused_bytes += len(served.line) + brought
        if type(record) is Message:
            result["id"] = record.id
        elif type(record) is MemberJoined and type(ticket.written[0][0]) is GroupCreated:
            self.router.announce_group(group.id)
        elif group.deleted:
            self.upkeep.archive(group)
        result["seq"] = record.seq

    async def _answer_later(
        self, ticket: Ticket, session: Session, slot: Slot, later: Later[Any], result: dict[str, Any]
    ) -> None:
        await asyncio.wait([reading := asyncio.ensure_future(later.work)])
        with session.filling(slot):
            try:
                result.update(later.answer(reading.result()) or ())
                if ticket.ack_id:
                    session.succeed(ticket.ack_id, result)
            except Exception as problem:
                self._turn_down(ticket, problem)
        session.load -= ticket.load
        session.wake()

    def _turn_down(self, ticket: Ticket, problem: Exception) -> None:
        if isinstance(problem, Stale):
            self.upkeep.mend(problem)
        refusal = _as_refusal(problem)
        # Their frames lead back to the ticket, and the collector would never find a cycle through that.
        problem.__traceback__ = problem.__context__ = None
        self.metrics.refusals.labels(refusal.code).inc()
        if (session := ticket.session) is None:
            return
        if isinstance(refusal, OverLimit):
            refusal.take_effect(session)
        signing_in = ticket.operation is self.operations.sign_in
        if signing_in and isinstance(problem, OSError):
            session.end()  # An `auth_error` would tell the client to give up, and the next try will work.
        session.refuse(ticket.ack_id, refusal, signing_in=signing_in)
        if session.context and refusal.code.startswith(_OPERATORS_SHOULD_KNOW):
            self._culprits.name(session.claims.sub, refusal.code, refusal.error)
        if session.context and session.claims.is_bot and ticket.operation in self.operations.posts:
            with suppress(OSError):
                self.charges.report(ticket, session, refusal)


def _as_refusal(problem: Exception) -> Refusal:
    if isinstance(problem, Refusal):
        return problem
    if isinstance(problem, OSError):
        cause = str(problem) if isinstance(problem, Stale) else problem.strerror or "a write failed"
        return Refusal(
            "storage_failed",
            f"The server could not use its log ({cause}), and nothing was kept. Send it again later, and tell the "
            "server's operator.",
        )
    logger.error("An event could not be handled.", exc_info=problem)
    return Refusal("internal_error", "The server failed on this event. Tell its operator; its log has the cause.")


def _interrupted() -> Refusal:
    return Refusal("interrupted", "The server must read its logs again. Send this again under the same id.")
