"""`LLMBot`: a `BaseBot` that turns each of its commands into one prompt."""

from typing import Any

from meadows.bot.base import BaseBot
from meadows.bot.llm.model import Model
from meadows.client import Payload


class LLMBot(BaseBot):
    """List its commands in `BOT_COMMANDS`. Write `query_llm` to use something other than the environment's model."""

    BOT_NAME = "llmbot"

    def query_llm(self, prompt: str) -> str:
        """It runs in a thread, so it may block."""
        answer: str = self.client.run(Model.from_environment().answer, prompt).result()
        return answer

    def should_handle(self, command: str, args: list[str]) -> Any:
        return any(each["name"] == command for each in self.BOT_COMMANDS)

    def handle(
        self, command: str, args: list[str], raw_args: list[str], message: Payload, thread_context: list[Payload]
    ) -> Any:
        """The prompt has a line for each earlier message, and then one for the command."""
        said = [(each, each.get("content", "")) for each in thread_context if each.get("id", "") != message.get("id")]
        said.append((message, " ".join([command, *args])))
        lines = [f"{each.get('username') or each.get('user_id', 'unknown')}: {text}" for each, text in said]
        return self.query_llm("\n".join(lines))
