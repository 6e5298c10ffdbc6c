"""Where a subscription starts, and the part of one that is history: a durable one's positions."""

from contextlib import suppress
from typing import NamedTuple

from meadows.events.records import PositionsForgotten
from meadows.handlers.context import Context, Decision
from meadows.jsonlogic import Predicate
from meadows.projections.positions import Start
from meadows.protocol import Refusal, limits
from meadows.protocol.commands import AckSubscription, Named, Subscribe
from meadows.protocol.names import GENERAL
from meadows.protocol.positions import LATEST_SEQ, Position


class Accepted(NamedTuple):
    predicate: Predicate
    timestamp: str
    start: Start | None
    """None for a subscription that is live only."""


def subscribe(command: Subscribe, context: Context) -> Decision[Accepted]:
    over_history = command.durable or command.start not in (None, "now")
    if command.queue and (over_history or command.window):
        raise Refusal("invalid_payload", "`queue` does not combine with `from`, `durable` or `window`. Drop one.")
    predicate, now = Predicate(command.predicate), context.clock.now()
    if not over_history:
        return Decision(Accepted(predicate, now, None))
    register, owner = context.history.state.positions, context.sender.sub
    if command.durable and (stored := context.history.value(register, (owner, command.name))):
        return Decision(Accepted(predicate, now, stored), register.stream)
    if command.durable:
        _check_room(context, names=1)
    start = _first_start(command, context, now)
    accepted = Accepted(predicate, now, start)
    if not command.durable:
        return Decision(accepted)
    return context.to_register(accepted, register, start.as_record(owner, command.name, now))


def unsubscribe(command: Named, context: Context) -> Decision[None]:
    register, owner = context.history.state.positions, context.sender.sub
    ack = {"reached": reached} if (reached := _reached(command.name, context)) else None
    if context.history.value(register, (owner, command.name)) is None:
        return Decision(None, ack=ack)
    record = PositionsForgotten(timestamp=context.clock.now(), user_id=owner, name=command.name)
    return context.to_register(None, register, record, ack=ack)


def _reached(name: str, context: Context) -> dict[str, int]:
    """By group, the furthest position under this name or another version of it, which differs after the last `@`."""
    register, owner, stem = context.history.state.positions, context.sender.sub, name.rsplit("@", 1)[0]
    reached: dict[str, int] = {}
    for each in register.names_held.get(owner, ()):
        if each.rsplit("@", 1)[0] == stem and (stored := context.history.value(register, (owner, each))):
            for group_id in stored.positions:
                with suppress(Refusal):
                    context.group(group_id)
                    seq = context.history.resume(group_id, stored.of(group_id))
                    reached[group_id] = max(seq, reached.get(group_id, 0))
    return reached


def move_position(command: AckSubscription, context: Context) -> Decision[bool]:
    """The value says whether the subscription is durable."""
    history, owner, group_id = context.history, context.sender.sub, command.group_id
    if command.seq > context.group(group_id).synced_seq:
        raise Refusal("invalid_seq", f"{group_id} has no record {command.seq} yet. Acknowledge a seq you received.")
    register = history.state.positions
    if (stored := history.value(register, (owner, command.name))) is None:
        return Decision(False)
    if command.seq <= history.resume(group_id, stored.of(group_id)):
        return Decision(True, register.stream)
    if group_id not in stored.positions:
        _check_room(context, names=0)
    now = context.clock.now()
    moved = Start({group_id: Position(command.seq, history.time_of_end(group_id, now))}, "")
    return context.to_register(True, register, moved.as_record(owner, command.name, now))


def _check_room(context: Context, names: int) -> None:
    held, owner = context.history.state.positions, context.sender.sub
    most_names, most_positions = limits.DURABLE_NAMES_PER_IDENTITY, limits.POSITIONS_PER_IDENTITY
    if (names and len(held.names_held[owner]) >= most_names) or held.positions_held[owner] >= most_positions:
        raise Refusal(
            "too_many_subscriptions",
            f"One identity may keep {most_names:,} durable subscriptions, with {most_positions:,} positions in groups "
            "between them. Unregister some.",
        )


def _first_start(command: Subscribe, context: Context, now: str) -> Start:
    if command.start == "start":
        return Start({}, "")
    history, named = context.history, command.start if isinstance(command.start, dict) else {}
    watched = None if command.scope == "global" else command.group_id or GENERAL
    positions: dict[str, Position] = {}
    for group_id in [watched] if watched else history.group_ids():
        if group_id in named or command.since is None:
            with suppress(Refusal):
                seq = min(named.get(group_id, LATEST_SEQ), context.group(group_id).last_seq)
                as_of = command.as_of if group_id in named else ""
                positions[group_id] = Position(seq, as_of or history.time_of_end(group_id, now))
    return Start(positions, now if command.since is None else command.since)
