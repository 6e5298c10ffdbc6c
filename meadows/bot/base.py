"""`BaseBot`: a bot as a class, working with the protocol's payloads as they are."""

from functools import partial
from typing import Any

from meadows.bot.anybot import AnyBot
from meadows.bot.events import Context
from meadows.bot.outcomes import apologise, reply_with_any
from meadows.client import Delivery, Handler, Payload
from meadows.protocol import EventName
from meadows.protocol.claims import name_in

_COMMAND_FIELDS = ("command", "args", "raw_args", "message", "thread_context")


class BaseBot(AnyBot):
    """Set `BOT_NAME`, write `handle`, and call `connect()`."""

    def __init__(self, token: str | None = None, server_url: str | None = None) -> None:
        super().__init__(token, server_url)
        self.client.listen(EventName.BOT_COMMAND, self._take_command)

    def should_handle(self, command: str, args: list[str]) -> Any:
        return True

    def handle(
        self, command: str, args: list[str], raw_args: list[str], message: Payload, thread_context: list[Payload]
    ) -> Any:
        """Called for `@name command args`. A returned string is the reply. It may be an `async def`."""
        return self.format_help_response() if command in ("", "help") else None

    def _take_command(self, command: Payload, delivery: Delivery) -> None:
        context, arguments = Context(self, command), [command[field] for field in _COMMAND_FIELDS]
        explain = partial(apologise, f"@{name_in(self.id)}")

        def decided(_: object, wanted: object) -> None:
            if wanted:
                self.client.soon(delivery.run, Handler(self.handle, reply_with_any, explain), arguments, context)

        delivery.run(Handler(self.should_handle, decided, explain), arguments[:2], context)
