"""What a connection asks to be told of: commands, patterns, labels, and answers to its calls."""

from meadows.handlers.subscriptions import Accepted
from meadows.jsonlogic.regexes import compile_regex
from meadows.protocol import EventName, Message, MessageType, Refusal
from meadows.protocol.commands import (
    AboutMessage,
    AckSubscription,
    Command,
    Named,
    Post,
    RegisterBot,
    RegisterPattern,
    Subscribe,
)
from meadows.protocol.positions import LATEST_SEQ, Position
from meadows.protocol.refusal import shown
from meadows.routing import frames
from meadows.routing.patterns import Pattern
from meadows.routing.router import Router
from meadows.routing.subscriptions import Subscription
from meadows.server.replies.outcome import Ack
from meadows.server.session import Session


class InterestReplies:
    def __init__(self, router: Router) -> None:
        self._router = router

    def register_bot(self, session: Session, command: RegisterBot, _: None) -> None:
        self._router.bots.register(session, command)
        self._router.inboxes.assign(session.claims.sub)
        session.emit(EventName.BOT_REGISTERED, {"bot_name": session.claims.name})
        self._router.announce_bots()

    def finish_command(self, session: Session, command: AboutMessage, _: None) -> None:
        self._router.inboxes.finish(session, command.message_id)

    def list_bots(self, session: Session, command: Command, _: None) -> None:
        session.emit(EventName.BOT_LIST, {"bots": self._router.bots.listing()})

    def register_pattern(self, session: Session, command: RegisterPattern, _: None) -> None:
        group_id = None if command.scope == "global" else command.group_id or None
        regex, allowance = compile_regex(command.pattern), self._router.allowances[session.claims.sub]
        self._router.patterns.add(Pattern(session, command.name, regex, command.scope, group_id, allowance))
        session.emit(EventName.PATTERN_REGISTERED, {"name": command.name})

    def unregister_pattern(self, session: Session, command: Named, _: None) -> None:
        self._router.patterns.remove(session, command.name)
        session.emit(EventName.PATTERN_UNREGISTERED, {"name": command.name})

    def subscribed(self, session: Session, command: Subscribe, accepted: Accepted) -> Ack:
        allowance, start, reader = self._router.allowances[session.claims.sub], accepted.start, session.reader
        subscription = Subscription(
            session, command, accepted.predicate, allowance, "" if start else accepted.timestamp
        )
        positions = ack = None
        if start:
            subscription.start_in = start.of
            watched = [subscription.group_id] if subscription.group_id else self._router.rooms
            groups = [self._router.rooms[each].group for each in watched if reader.knows_of(each)]
            positions, believed = {}, {}
            # A durable subscription starts from what is stored, but its client may remember more than that.
            sent = command.start if isinstance(command.start, dict) else {}
            for group in groups:
                seq = reader.resume(group.id, stored := start.of(group.id))
                positions[group.id] = max(seq, group.created.seq - 1)
                if group.id in sent:
                    believed[group.id] = Position(sent[group.id], command.as_of)
                elif seq < stored.seq < LATEST_SEQ:
                    believed[group.id] = stored
            ack = {
                "positions": dict(positions),
                "last_seqs": {each.id: each.last_seq for each in groups},
                "timestamp": reader.timestamp(positions),
                "since": start.since,
                "rewound_to": reader.rewound(believed),
            }
        self._router.subscribers.add(subscription, positions)
        session.emit(EventName.LABEL_SUBSCRIPTION_REGISTERED, {"name": command.name})
        return ack

    def unsubscribed(self, session: Session, command: Named, _: None) -> None:
        self._router.subscribers.remove(session, command.name)
        session.emit(EventName.LABEL_SUBSCRIPTION_UNREGISTERED, {"name": command.name})

    def acknowledged(self, session: Session, command: AckSubscription, is_durable: bool) -> None:
        subscription = self._router.subscribers.named(session, command.name)
        if subscription and subscription.window:
            subscription.window.acknowledge(command.group_id, command.seq)
        elif not subscription and not is_durable:
            raise Refusal("unknown_subscription", f"You have no subscription {shown(command.name)}. Register it first.")

    def resume_call(self, session: Session, command: Post, stored: Message | None) -> None:
        """A request sent again, as after a lost connection, gets the stored response or waits for one."""
        if stored is None or stored.type is not MessageType.RPC_REQUEST:
            return
        if response := session.reader.response_to(stored.id):
            session.send(frames.message(response))
        else:
            is_private = stored.to is not None or self._router.rooms[stored.group_id].group.created.private
            self._router.calls.begin(stored, session, None, is_private=is_private)
