"""The part of a subscription that is history: a durable one's positions."""

from typing import NamedTuple

from meadows.events.records import PositionsForgotten, PositionsMoved
from meadows.handlers.context import Context, Decision
from meadows.jsonlogic import Predicate
from meadows.protocol import Refusal
from meadows.protocol.commands import AckSubscription, Named, Subscribe


class Accepted(NamedTuple):
    predicate: Predicate
    timestamp: str
    resume_after: dict[str, int] | None
    """The stored positions, if this durable subscription has been here before."""


def subscribe(command: Subscribe, context: Context) -> Decision:
    if command.queue and (command.durable or command.window or command.start not in (None, "now")):
        raise Refusal("invalid_payload", "`queue` does not combine with `from`, `durable` or `window`. Drop one.")
    register, owner, now = context.state.positions, context.sender.sub, context.clock.now()
    stored = register.values.get((owner, command.name)) if command.durable else None
    accepted = Accepted(Predicate(command.predicate), now, stored)
    if not command.durable or stored is not None:
        return Decision(value=accepted)
    positions: dict[str, int] = {}  # a group that is not listed is read from its start
    if command.start != "start":
        named = command.start if isinstance(command.start, dict) else {}
        for group in context.state.groups.values():
            positions[group.id] = min(group.stream.synced_seq, named.get(group.id, group.stream.synced_seq))
    record = PositionsMoved(timestamp=now, user_id=owner, name=command.name, positions=positions)
    return Decision(register, register.records_for(record), value=accepted)


def unsubscribe(command: Named, context: Context) -> Decision:
    register, owner = context.state.positions, context.sender.sub
    if (owner, command.name) not in register.values:
        return Decision()
    return Decision(register, (PositionsForgotten(timestamp=context.clock.now(), user_id=owner, name=command.name),))


def move_position(command: AckSubscription, context: Context) -> Decision:
    """`value` says whether the subscription is durable."""
    register, owner = context.state.positions, context.sender.sub
    group = context.state.group(command.group_id)
    if command.seq > group.stream.synced_seq:
        raise Refusal("invalid_seq", f"{group.id} has no record {command.seq} yet. Acknowledge a seq you received.")
    positions = register.values.get((owner, command.name))
    if positions is None:
        return Decision(value=False)
    if command.seq <= positions.get(group.id, 0):
        return Decision(register, value=True)
    record = PositionsMoved(
        timestamp=context.clock.now(), user_id=owner, name=command.name, positions={group.id: command.seq}
    )
    return Decision(register, (record,), value=True)
