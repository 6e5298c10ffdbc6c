"""Writing bots. Start with docs/first-bot.md; docs/sdk.md is the reference."""

from meadows.bot.anybot import AnyBot
from meadows.bot.arguments import UserError
from meadows.bot.base import BaseBot
from meadows.bot.decorators import Bot
from meadows.bot.events import Context, FormEvent, LabelEvent, MessageEvent, PatternEvent
from meadows.client import Answer, NoService, Receipt, Refusal, ServiceError

__all__ = [
    "Answer",
    "AnyBot",
    "BaseBot",
    "Bot",
    "Context",
    "FormEvent",
    "LabelEvent",
    "MessageEvent",
    "NoService",
    "PatternEvent",
    "Receipt",
    "Refusal",
    "ServiceError",
    "UserError",
]
