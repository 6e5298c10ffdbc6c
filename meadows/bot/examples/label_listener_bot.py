"""Consuming labels: raises an alert when sentiment_bot finds a message angry."""

from meadows.bot import Bot, LabelEvent

bot = Bot("listener", "Watches the sentiment bot's labels for anger.")


@bot.on_label("sentiment", origin="bot-sentiment", version="^1.0.0")
def watch(label: LabelEvent) -> None:
    bot.log(f"RECEIVED LABEL_ASSIGNED: 1 labels for msg {label.message_id}")
    if label.metadata.get("tone") == "angry":
        bot.log(f"ANGER ALERT on msg {label.message_id}: score={label.metadata.get('score')}, tone=angry")
        label.reply("⚠️ Anger alert: someone may need a hand here.")  # It quotes the message, so the trace shows it.


if __name__ == "__main__":
    bot.run()
