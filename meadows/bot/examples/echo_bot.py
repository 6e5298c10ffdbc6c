"""Commands. Try `@echo say hello`, `@echo slowly one word at a time` or `@echo help`."""

import asyncio
from collections.abc import AsyncIterator

from meadows.bot import Bot, Context

bot = Bot("echo", "Says things back.")


@bot.command("echo")
@bot.command
def say(text: str) -> str:
    """Repeat the text."""
    return text


@bot.command
async def slowly(text: str) -> AsyncIterator[str]:
    """Repeat the text a word at a time, as a language model would."""
    for word in text.split()[:100]:
        yield f"{word} "
        await asyncio.sleep(0.15)


@bot.command
def ping() -> str:
    """See that the bot is there."""
    return "pong"


@bot.command
def whoami(context: Context) -> str:
    """Show how the hub knows you."""
    return f"You are {context.sender}, in {context.group_id}."


if __name__ == "__main__":
    bot.run()
