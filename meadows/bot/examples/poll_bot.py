"""Forms from a model and from your own HTML. Try `@poll ask`, or `@poll new "Lunch?" soup salad`."""

from collections import Counter
from html import escape
from typing import Any, Literal

from pydantic import BaseModel

from meadows.bot import Bot, Context, FormEvent, UserError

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
    notes = f" ({form.answers.notes})" if form.answers.notes else ""
    return f"Poll result: {form.answers.mood}{notes}"


@bot.command
async def new(context: Context, question: str, *options: str) -> None:
    """Put a question to the vote. Quote whatever has spaces."""
    if len(set(options)) < 2:
        raise UserError(f'Give two options or more: `@{bot.name} new "Lunch?" soup salad`.')
    choices = (
        f'<label><input type="radio" name="choice" value="{escape(option)}" required> {escape(option)}</label>'
        for option in options
    )
    posted = await context.ask(question, "poll-vote", f'{"".join(choices)}<button type="submit">Vote</button>')
    context.memory[posted["id"]] = {"question": question, "options": options}


@bot.on_form("poll-vote")
async def voted(form: FormEvent[dict[str, Any]]) -> None:
    memory, choice = form.memory, form.answers.get("choice")
    poll = memory.get(form.form_id or "")
    if poll is None or choice not in poll["options"]:
        raise UserError("That is not one of this poll's options.")
    memory[f"{form.form_id} {form.sender}"] = choice  # one key for each voter, so a second vote replaces the first
    votes = Counter(memory[key] for key in memory if key.startswith(f"{form.form_id} "))
    totals = ", ".join(f"{option}: {votes[option]}" for option in poll["options"])
    form.reply(f"{poll['question']} {totals}", private=False)


if __name__ == "__main__":
    bot.run()
