"""Commands and services: functions whose signatures read the text that they are sent."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from meadows.bot.arguments import Signature
from meadows.bot.errors import UserError
from meadows.bot.events import Context
from meadows.bot.markdown import shown_in_markdown
from meadows.bot.outcomes import apologise, reply_with_any, tell
from meadows.bot.sending import Sender
from meadows.client import Delivery, Handler
from meadows.client.envelopes import as_text, rpc_metadata
from meadows.protocol import limits
from meadows.protocol.claims import name_in

_SUMMARY_CHARS = 1_000
"""The hub refuses a whole registration for one description that is too long."""


def name_of(function: Callable[..., Any]) -> str:
    """`list_` is `list`, and `roll_dice` is `roll-dice`."""
    return function.__name__.strip("_").replace("_", "-").lower()


def summary_of(function: Callable[..., Any]) -> str:
    return re.sub(r"\s+", " ", (inspect.getdoc(function) or "").partition("\n\n")[0])[:_SUMMARY_CHARS]


class Command:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name = name
        self.summary = summary_of(function)
        self.signature = Signature(function, Context, shown_in_markdown)
        self._handler = Handler(function, reply_with_any, partial(apologise, name))

    def usage(self, bot: Sender) -> str:
        return f"`{f'@{name_in(bot.id)} {self.name} {self.signature.usage}'.rstrip()}`"

    def begin(self, context: Context, text: str, delivery: Delivery) -> None:
        try:
            values = self.signature.parse(text)
        except UserError as mistake:
            tell(context, f"{mistake} Write {self.usage(context.bot)}.", delivery)
            return
        arguments = [context, *values] if self.signature.wants_context else values
        delivery.run(self._handler, arguments, context)


class Service:
    def __init__(self, bot: Sender, label: str, function: Callable[..., Any]) -> None:
        self._bot = bot
        self._label = label
        self.summary = summary_of(function)
        self.signature = Signature(function, Context)
        self._handler = Handler(function, self._answer, self._explain)

    def take(self, request: dict[str, Any], delivery: Delivery) -> None:
        if request["type"] != "rpc_request" or not self._is_meant(request):
            return
        context, signature = Context(self._bot, request), self.signature
        try:
            values = signature.parse_request(context.content)
        except UserError as mistake:
            self._explain(context, UserError(f"{mistake} Send `{signature.usage}`."))
            return
        arguments = [context, *values] if signature.wants_context else values
        delivery.run(self._handler, arguments, context)

    def _is_meant(self, request: dict[str, Any]) -> bool:
        """Every bot that offers the service hears a call. Only the one that the label or the hub names may answer."""
        own_id = self._bot.id
        for origin, label, *_ in request["labels"]:
            if label == self._label and origin.startswith("bot-") and origin not in (own_id, request["user_id"]):
                return False
        return bool(request.get("provider", own_id) == own_id)

    def _answer(self, context: Context, result: object) -> None:
        content = as_text(result)
        if len(content) > limits.CONTENT_CHARS:
            raise ValueError(f"The answer is longer than {limits.CONTENT_CHARS:,} characters.")
        self._respond(context, content, None)

    def _explain(self, context: Context, error: Exception) -> bool:
        kind, expected = type(error).__name__, isinstance(error, UserError)
        self._respond(context, (str(error) if expected else f"{kind}: {error}")[:2_000], kind)
        return expected

    def _respond(self, context: Context, content: str, error: str | None) -> None:
        self._bot.emit_rpc_response(
            rpc_metadata(context.data).get("request_id", context.message_id),
            content,
            service_label=f"{self._label}-response",
            semver=self._bot.version,
            group_id=context.group_id,
            reply_to=context.message_id,
            error=error,
        )
