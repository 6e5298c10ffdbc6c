"""Bots that answer with a language model. docs/integrations.md is the manual. Only a `Model` needs the extra `llm`."""

from meadows.bot.llm.assistant import Assistant
from meadows.bot.llm.base import LLMBot
from meadows.bot.llm.model import Model
from meadows.bot.llm.replies import ModelError

__all__ = ["Assistant", "LLMBot", "Model", "ModelError"]
