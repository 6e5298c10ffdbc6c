"""A page that is acknowledged and resolved in place. Try `ALERT disk full`, or post it by webhook."""

from meadows.bot import Bot, FormEvent, PatternEvent, escape_markdown

bot = Bot("pager", "Pages the group for each message that starts with ALERT.", memory=True)

ACKNOWLEDGE = '<button name="step" value="acknowledge">Acknowledge</button>'
RESOLVE = '<button name="step" value="resolve">Resolve</button>'


@bot.on_pattern(r"^ALERT\b")
def page(alert: PatternEvent) -> None:
    alert.ask("🔴 Firing", "page", ACKNOWLEDGE + RESOLVE)  # The page quotes the alert.


@bot.on_form("page")
def act(form: FormEvent[dict[str, str]]) -> None:
    if form.answers.get("step") == "resolve":
        form.memory[str(form.form_id)] = "resolved"
        form.edit(f"🟢 Resolved by {escape_markdown(form.author)}")
        form.close()
    elif form.form_id not in form.memory:  # It may have been sent before the page was closed.
        form.edit(f"🟡 Acknowledged by {escape_markdown(form.author)}", "page", RESOLVE)


if __name__ == "__main__":
    bot.run()
