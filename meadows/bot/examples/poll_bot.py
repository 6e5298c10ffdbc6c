"""One message whose tally updates. Try `@poll new "Lunch?" soup salad` and `@poll close`, or `@poll ask`."""

from collections import Counter
from collections.abc import MutableMapping
from html import escape
from typing import Any, Literal

from pydantic import BaseModel

from meadows.bot import Bot, Context, FormEvent, UserError, escape_markdown

bot = Bot("poll", "Asks the group a question.", memory=True)


class Poll(BaseModel):
    mood: Literal["happy", "ok", "sad"]
    notes: str = ""


@bot.command
def ask(context: Context) -> None:
    """Ask how everyone is."""
    context.ask("Quick poll: how are you today?", Poll)


@bot.on_form(Poll)
def answered(form: FormEvent[Poll]) -> str:
    # An answer is sealed, so only whoever gave it sees this reply.
    notes = f" ({escape_markdown(form.answers.notes)})" if form.answers.notes else ""
    return f"Poll result: {form.answers.mood}{notes}"


def tally(memory: MutableMapping[str, Any], key: str) -> str:
    poll = memory[key]
    votes = Counter(memory[each] for each in memory if each.startswith(f"{key} "))
    lines = (f"- {escape_markdown(option)}: **{votes[option]}**" for option in poll["options"])
    return "\n".join([f"📊 {escape_markdown(poll['question'])}", *lines])


@bot.command
async def new(context: Context, question: str, *options: str) -> None:
    """Put a question to the vote. Quote whatever has spaces."""
    if len(options := tuple(dict.fromkeys(options))) < 2:
        raise UserError(f'Give two options or more: `@{bot.name} new "Lunch?" soup salad`.')
    key = f"poll {context.message_id}"
    context.memory[key] = {"question": question, "options": options}
    choices = (
        f'<label><input type="radio" name="choice" value="{escape(option)}" required> {escape(option)}</label>'
        for option in options
    )
    html = f'<input type="hidden" name="poll" value="{key}">{"".join(choices)}<button type="submit">Vote</button>'
    posted = await context.ask(tally(context.memory, key), "poll-vote", html)
    context.memory[f"latest of {context.sender}"] = posted["id"]


@bot.on_form("poll-vote")
async def voted(form: FormEvent[dict[str, Any]]) -> None:
    key, choice = str(form.answers.get("poll")), form.answers.get("choice")
    if key not in form.memory:
        raise UserError("This poll is gone.")
    if choice not in form.memory[key]["options"]:
        raise UserError("Choose one of the options.", field="choice")
    form.memory[f"{key} {form.sender}"] = choice  # Each voter has one key, so a second vote replaces the first.
    form.edit(tally(form.memory, key))


@bot.command
def close(context: Context) -> str:
    """End the voting in your latest poll."""
    if not (form_id := context.memory.pop(f"latest of {context.sender}", None)):
        raise UserError("You have no open poll here. A moderator can close anyone's from the page.")
    bot.close_form(form_id)
    return "Your poll is closed."


if __name__ == "__main__":
    bot.run()
