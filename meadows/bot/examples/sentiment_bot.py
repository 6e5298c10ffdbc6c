"""Producing labels: each person's message gets a score from -1 to 1 and a tone. Try `I am furious about this!`"""

import re

from meadows.bot import Bot, MessageEvent
from meadows.protocol import MessageType

bot = Bot("sentiment", "Labels people's messages with their tone.")

PLEASED = {"good", "great", "happy", "love", "thanks", "wonderful", "excellent", "glad", "nice", "brilliant"}
DISPLEASED = {"bad", "sad", "awful", "terrible", "broken", "disappointed", "unhappy", "worst"}
ANGRY = {"angry", "furious", "hate", "outraged", "livid"}


def analyze_sentiment(text: str) -> tuple[float, str]:
    """Counts words, and so is easily fooled. This is the place for a real model."""
    words = re.findall(r"\w+", text.lower())
    pleased, displeased, angry = (sum(word in kind for word in words) for kind in (PLEASED, DISPLEASED, ANGRY))
    score = (pleased - displeased - angry) / max(pleased + displeased + angry, 1)
    if score < 0:
        return round(score, 2), "angry" if angry else "negative"
    return round(score, 2), "positive" if score else "neutral"


@bot.on_message
def judge(message: MessageEvent) -> None:
    if message.message.type != MessageType.BOT:  # A bot has no feelings to report.
        score, tone = analyze_sentiment(message.content)
        message.label("sentiment", score=score, tone=tone)


if __name__ == "__main__":
    bot.run()
