"""Labels every message ever sent, written as the manual would have it."""

from meadows.bot import Bot, MessageEvent

bot = Bot("counter")


@bot.on_message(start="start", durable=True)
def count_words(message: MessageEvent) -> None:
    message.label("length", words=len(message.content.split()))


if __name__ == "__main__":
    bot.connect()
