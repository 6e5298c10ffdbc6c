"""The handlers of reads make sure of the file, while the event can still be held back and tried again."""

from meadows.handlers.context import NOTHING, Context, Decision
from meadows.protocol.commands import FetchTrace, InGroup
from meadows.protocol.names import GENERAL


def look_at_group(command: InGroup, context: Context) -> Decision[None]:
    context.group(command.group_id or GENERAL).check()
    return NOTHING


def look_at_message(command: FetchTrace, context: Context) -> Decision[None]:
    context.message(command.message_id).stream.check()
    return NOTHING
