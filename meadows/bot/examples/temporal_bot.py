"""Labelling history: every message ever sent, and each new one, once.

Stop it at any time and it goes on where it was. Change the rule and raise `version`, and it labels everything again.
"""

from meadows.bot import Bot, MessageEvent

bot = Bot("questions", "Labels each question, however old.", version="1.0.0")


@bot.on_message(start="start", durable=True)
def find_questions(message: MessageEvent) -> None:
    if "?" in message.content:
        message.label("question", words=len(message.content.split()))


if __name__ == "__main__":
    bot.run()
