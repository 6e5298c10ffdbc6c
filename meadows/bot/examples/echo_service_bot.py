"""The smallest service. Try `meadows call echo hello`."""

from meadows.bot import Bot

bot = Bot("echo-svc", "Offers service:echo.")


@bot.service
async def echo(text: str = "") -> str:
    return f"Echo: {text}"


if __name__ == "__main__":
    bot.run()
