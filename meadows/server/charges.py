"""Who pays for each write, and what an asker is told when a bot's reply is refused."""

from meadows.projections.ahead import Ahead
from meadows.protocol import Message, MessageType, Refusal, limits
from meadows.protocol.commands import Post
from meadows.routing.router import Router
from meadows.server.rates import Charge, Rates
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

    def settle(self, ticket: Ticket, bot: Session, charge: Charge) -> Session:
        """For a bot's message that has been committed and not yet routed. Returns whose write it counts as."""
        message, cause = ticket.written[0][0], ticket.cause
        assert isinstance(message, Message)
        charge.spend(bot)
        self._causes.note(message, cause)
        if message.reply_to and (call := self._router.calls.open.get(message.reply_to)):
            # Or a caller could slow a service down for everyone.
            return call.caller if isinstance(call.caller, Session) else bot
        if cause and bot.owed_replies and cause in bot.owed_replies:
            bot.owed_replies.remove(cause)
            self._router.inboxes.tell_of_reply(bot, cause, "delivered")
        elif cause and not bot.names_causes:
            self._router.inboxes.finish(bot, cause)
        return bot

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
