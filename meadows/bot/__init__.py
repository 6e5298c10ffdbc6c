"""Writing bots. Start with docs/first-bot.md; docs/sdk.md is the reference."""

from meadows.bot.anybot import AnyBot
from meadows.bot.base import BaseBot
from meadows.bot.decorators import Bot
from meadows.bot.errors import UserError
from meadows.bot.events import Context, FormEvent, LabelEvent, MentionEvent, MessageEvent, PatternEvent
from meadows.bot.llm import LLMBot
from meadows.bot.markdown import escape_markdown
from meadows.bot.timers import Tick
from meadows.client import Answer, NoService, Receipt, Refusal, ServiceError

__all__ = [
    "Answer",
    "AnyBot",
    "BaseBot",
    "Bot",
    "Context",
    "FormEvent",
    "LLMBot",
    "LabelEvent",
    "MentionEvent",
    "MessageEvent",
    "NoService",
    "PatternEvent",
    "Receipt",
    "Refusal",
    "ServiceError",
    "Tick",
    "UserError",
    "escape_markdown",
]
