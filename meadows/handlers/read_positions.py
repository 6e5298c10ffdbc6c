"""Marking a group as read."""

from meadows.handlers.context import Context, Decision
from meadows.projections.read_positions import record_of
from meadows.protocol import Refusal
from meadows.protocol.commands import MarkRead
from meadows.protocol.positions import Position


def mark_read(command: MarkRead, context: Context) -> Decision[bool]:
    """The value says whether the position moved."""
    history, reader, group_id = context.history, context.sender.sub, command.group_id
    if command.seq > context.group(group_id).synced_seq and not command.as_of:
        raise Refusal("invalid_seq", f"{group_id} has no record {command.seq} yet. Give a seq that you received.")
    seq, register = history.resume(group_id, Position(command.seq, command.as_of)), history.state.read_positions
    # Pending records are not searched, since a whole room marks at once. The fold keeps the furthest of them.
    stored = register.values.get(reader, {}).get(group_id)
    reached = history.resume(group_id, stored) if stored else -1
    if seq <= reached:
        return Decision(False)
    now = context.clock.now()
    moved = {group_id: Position(seq, history.time_of_end(group_id, now))}
    return context.to_register(
        True, register, record_of(reader, moved, now, corrects=bool(stored and seq < stored.seq))
    )
