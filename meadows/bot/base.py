"""`BaseBot`: a bot as a class, working with the protocol's payloads as they are."""

from typing import Any

from meadows.bot.anybot import AnyBot
from meadows.client import Delivery, Handler, Payload, Receipt
from meadows.protocol import EventName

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
        arguments = [command[field] for field in _COMMAND_FIELDS]

        def decided(_: object, wanted: object) -> None:
            if wanted:
                self.client.soon(delivery.run, Handler(self.handle, self._answer), arguments, command)

        delivery.run(Handler(self.should_handle, decided), arguments[:2])

    def _answer(self, command: Payload, result: object) -> None:
        if result is not None and not isinstance(result, Receipt) and (text := str(result)).strip():
            self.send(text, command["group_id"], command["id"], original_command=command["content"])
