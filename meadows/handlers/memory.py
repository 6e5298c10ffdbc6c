"""What a bot remembers."""

import msgspec

from meadows.events.records import MemorySet
from meadows.handlers.checks import is_longer
from meadows.handlers.context import Context, Decision
from meadows.protocol import Refusal, limits
from meadows.protocol.commands import SetMemory
from meadows.protocol.names import GENERAL


def set_memory(command: SetMemory, context: Context) -> Decision[None]:
    group_id, bot = command.group_id or GENERAL, context.sender.sub
    stream = context.group(group_id)
    if command.value is not msgspec.UNSET:
        if is_longer(command.value, limits.MEMORY_VALUE_CHARS):
            raise Refusal(
                "too_large", f"A value in memory may hold {limits.MEMORY_VALUE_CHARS:,} characters of JSON. Split it."
            )
        if context.history.is_memory_full(group_id, bot, command.key):
            raise Refusal("too_large", f"A bot may remember {limits.MEMORY_KEYS:,} keys in a group. Forget some.")
    record = MemorySet(
        timestamp=context.clock.now(), user_id=bot, key=command.key, value=command.value, message_id=command.message_id
    )
    return Decision(None, stream, (record,))
