"""The orders that reach over many logs. Their replies carry them out."""

from meadows.events.records import ErasureOrdered
from meadows.handlers.context import NOTHING, Context, Decision
from meadows.protocol import Refusal
from meadows.protocol.commands import Command, Erase, Purge


def purge(command: Purge, context: Context) -> Decision[None]:
    context.require("moderate", "Removing all of someone's messages")
    if command.group_id:
        context.group(command.group_id)
    return NOTHING


def erase(command: Erase, context: Context) -> Decision[ErasureOrdered]:
    """The order is stored first, so that a hub that is killed midway finishes it when it starts again."""
    context.require("moderate", "Erasing")
    if (command.message_id is None) == (command.user_id is None):
        raise Refusal("invalid_payload", "Give either `message_id` or `user_id`.")
    order = ErasureOrdered(
        timestamp=context.clock.now(),
        erased_by=context.sender.sub,
        message_id=command.message_id,
        user_id=command.user_id,
        derived=command.derived,
    )
    return Decision(order) if command.dry_run else context.to_register(order, context.history.state.erasures, order)


def list_people(command: Command, context: Context) -> Decision[None]:
    context.require("moderate", "Listing people")
    return NOTHING
