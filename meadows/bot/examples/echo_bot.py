"""Commands. Try `@echo say hello` or `@echo help`."""

from meadows.bot import Bot, Context

bot = Bot("echo", "Says things back.")


@bot.command("echo")
@bot.command
def say(text: str) -> str:
    """Repeat the text."""
    return text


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
