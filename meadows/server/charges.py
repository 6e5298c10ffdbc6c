"""Who pays for each write, and what an asker is told when a bot's reply is refused."""

from meadows.projections.ahead import Ahead
from meadows.protocol import Message, MessageType, Refusal, limits
from meadows.protocol.commands import Post
from meadows.routing.router import Router
from meadows.server.rates import Rates
from meadows.server.session import Session
from meadows.server.settings import Settings
from meadows.server.ticket import Ticket

_BOT = MessageType.BOT
_PASSING = ("rate_limited", "storage_failed", "interrupted")
_SAFE_TO_REPEAT = ("content_too_large", "too_large", "content_required", "rate_limited", "runaway_replies")
"""Other refusals may name things that are private to the bot."""


class Charges:
    def __init__(self, settings: Settings, history: Ahead, router: Router) -> None:
        self._rates = Rates(settings)
        self._history = history
        self._router = router
        self._causes = router.causes

    def decide(self, ticket: Ticket, bot: Session, message: Message) -> None:
        """Raises Refusal if the bot may not send this now."""
        named = ticket.command.caused_by if type(ticket.command) is Post else None
        ticket.cause = ticket.cause or self._causes.of(bot, message, named)
        self._causes.check(message, ticket.cause)
        if message.type is _BOT:
            ticket.charge = self._rates.for_chat(bot, bot.reader.standing(ticket.cause) if ticket.cause else None)
        else:
            call = self._router.calls.open.get(request := message.reply_to or "")
            answers = bool(call and call.caller) and not self._history.has_pending_response(request)
            ticket.charge = self._rates.for_other(bot, message, answers_open_request=answers)

    def settle(self, ticket: Ticket, session: Session) -> None:
        """For a ticket whose records have been committed and not yet routed."""
        size, payer = 0, session
        for record, line, _ in ticket.written:
            size += len(line)
            if ticket.charge and type(record) is Message:
                ticket.charge.spend(session)
                self._causes.note(record, ticket.cause)
                call = self._router.calls.open.get(record.reply_to or "")
                if call and isinstance(call.caller, Session):
                    payer = call.caller  # Or a caller could slow a service down for everyone.
                elif session.owed_replies and ticket.cause in session.owed_replies:
                    session.owed_replies.remove(ticket.cause)
                    self._router.inboxes.tell_of_reply(session, ticket.cause, "delivered")
                elif ticket.cause and not session.names_causes:
                    self._router.inboxes.finish(session, ticket.cause)
        if size > limits.FREE_LABEL_RECORD_BYTES or not ticket.decision.is_free:
            payer.share.spend(size)
            if payer.share.is_overdrawn:
                payer.is_slowed = True

    def note_elsewhere(self, message: Message, cause: str | None, limit: str) -> None:
        """For a bot's message that another hub of the cluster has taken."""
        self._causes.note(message, cause)
        self._rates.count(message.user_id, limit)

    def report(self, ticket: Ticket, bot: Session, refusal: Refusal) -> None:
        """For a bot's message that was refused. One too large to be read at all has no command."""
        post = ticket.command if type(ticket.command) is Post else Post()
        if post.id and self._router.streams.owner_of(post.id) == bot.claims.sub:
            self._router.streams.break_off(post.id)
        if post.type in (MessageType.RPC_REQUEST, MessageType.RPC_RESPONSE):
            return
        is_put_off = bot.names_causes and refusal.code in _PASSING  # Such a bot sends it again.
        cause = ticket.cause or post.caused_by or (post.quoted_message and post.quoted_message.id)
        if cause := cause or self._causes.prompt_for(bot, post.group_id):
            sentence = refusal.error if refusal.code in _SAFE_TO_REPEAT else f"Tell its author: {refusal.code}."
            self._router.inboxes.tell_of_reply(bot, cause, "held" if is_put_off else "refused", sentence)
            if is_put_off and len(bot.owed_replies or ()) < limits.WAITING_COMMANDS_PER_ASKER:
                bot.owed_replies = bot.owed_replies or set()
                bot.owed_replies.add(cause)
            if not bot.names_causes:
                self._router.inboxes.finish(bot, cause)
