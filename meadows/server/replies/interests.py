"""What a connection asks to be told of: commands, patterns, labels, and answers to its calls."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

from meadows.handlers import Decision
from meadows.handlers.subscriptions import Accepted
from meadows.jsonlogic.regexes import compile_regex
from meadows.protocol import EventName, MessageType, Refusal
from meadows.protocol.commands import (
    AckSubscription,
    Command,
    Named,
    Post,
    RegisterBot,
    RegisterPattern,
    Subscribe,
)
from meadows.protocol.refusal import shown
from meadows.routing import frames
from meadows.routing.patterns import Pattern
from meadows.routing.rooms import Room
from meadows.routing.subscriptions import Subscription
from meadows.server.session import Session

if TYPE_CHECKING:
    from meadows.server.hub import Hub


def register_bot(hub: Hub, session: Session, command: RegisterBot, decision: Decision) -> None:
    hub.router.bots.register(session, command)
    session.emit(EventName.BOT_REGISTERED, {"bot_name": session.claims.name})
    hub.router.announce_bots()


def list_bots(hub: Hub, session: Session, command: Command, decision: Decision) -> None:
    session.emit(EventName.BOT_LIST, {"bots": hub.router.bots.listing()})


def register_pattern(hub: Hub, session: Session, command: RegisterPattern, decision: Decision) -> None:
    group_id = None if command.scope == "global" else command.group_id or None
    regex, allowance = compile_regex(command.pattern), hub.router.allowances[session.claims.sub]
    hub.router.patterns.add(Pattern(session, command.name, regex, command.scope, group_id, allowance))
    session.emit(EventName.PATTERN_REGISTERED, {"name": command.name})


def unregister_pattern(hub: Hub, session: Session, command: Named, decision: Decision) -> None:
    hub.router.patterns.remove(session, command.name)
    session.emit(EventName.PATTERN_UNREGISTERED, {"name": command.name})


def subscribed(hub: Hub, session: Session, command: Subscribe, decision: Decision) -> dict[str, Any] | None:
    accepted: Accepted = decision.value
    over_history = command.durable or command.start not in (None, "now")
    allowance = hub.router.allowances[session.claims.sub]
    since = "" if over_history else accepted.timestamp
    subscription = Subscription(session, command, accepted.predicate, allowance, since)
    positions = ends = None
    if over_history:
        rooms = [room for room in hub.router.rooms.values() if subscription.group_id in (None, room.id)]
        positions = {room.id: _start_in(room, command, accepted) for room in rooms}
        ends = {room.id: room.last_seq for room in rooms}
    hub.router.subscribers.add(subscription, None if positions is None else dict(positions))
    session.emit(EventName.LABEL_SUBSCRIPTION_REGISTERED, {"name": command.name})
    return {"positions": positions, "last_seqs": ends} if over_history else None


def unsubscribed(hub: Hub, session: Session, command: Named, decision: Decision) -> None:
    hub.router.subscribers.remove(session, command.name)
    session.emit(EventName.LABEL_SUBSCRIPTION_UNREGISTERED, {"name": command.name})


def acknowledged(hub: Hub, session: Session, command: AckSubscription, decision: Decision) -> None:
    subscription = session.subscriptions.get(command.name)
    if subscription and subscription.window:
        subscription.window.acknowledge(command.group_id, command.seq)
    elif not subscription and not decision.value:
        raise Refusal("unknown_subscription", f"You have no subscription {shown(command.name)}. Register it first.")


def resume_call(hub: Hub, session: Session, command: Post, decision: Decision) -> None:
    """A request sent again, as after a lost connection, gets the stored response or waits for one."""
    request = decision.value
    if request is None or request.type is not MessageType.RPC_REQUEST:
        return
    room = hub.router.rooms[request.group_id]
    for seq in sorted(islice(room.group.timeline.followers.of(request.seq), 100)):
        if seq <= room.last_seq:
            follower = room.group.message(seq)
            if follower.type is MessageType.RPC_RESPONSE and follower.reply_to == request.id:
                session.send(frames.message(room.group.stream.line(seq)))
                return
    hub.router.calls.begin(request, session, heard=True)


def _start_in(room: Room, command: Subscribe, accepted: Accepted) -> int:
    if accepted.resume_after is not None:
        wanted = accepted.resume_after.get(room.id, 0)
    elif isinstance(command.start, dict):
        wanted = command.start.get(room.id, room.last_seq)
    else:
        wanted = 0 if command.start == "start" else room.last_seq
    return max(room.group.stream.first_seq - 1, min(wanted, room.last_seq))
