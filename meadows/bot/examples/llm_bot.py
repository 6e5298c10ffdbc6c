"""A language model as a peer and as a service. Set MEADOWS_LLM_URL and MEADOWS_LLM_MODEL, and try `@llm hello`."""

import os
import sys

from meadows.bot import Bot
from meadows.bot.llm import Assistant, Model, ModelError

INSTRUCTIONS = "You are a helpful member of a group chat. Answer briefly, in Markdown, in the asker's language."


def make_bot(model: Model, services: list[str] | None = None) -> Bot:
    bot = Bot("llm", "Ask me anything, and reply to my answer to carry on. I pass what you ask to a language model.")
    bot.on_mention(Assistant(bot, model, INSTRUCTIONS, services).answer)

    @bot.service("llm-query")
    async def query(prompt: str) -> str:
        """A language model's answer to the prompt."""
        return await model.answer(prompt)

    return bot


if __name__ == "__main__":
    allowed = os.environ.get("MEADOWS_LLM_TOOLS", "").replace(",", " ").split()
    try:
        make_bot(Model.from_environment(), allowed or None).run()
    except ModelError as error:
        sys.exit(str(error))
