"""A list for each group, kept in memory and shown as one message that changes in place. Try `@todo list`.

After a crash a command or an answer may be handled again, so each change here does no harm when it is repeated.
"""

from html import escape
from typing import Any, Literal

from pydantic import BaseModel, Field

from meadows.bot import Bot, Context, FormEvent, MessageEvent, Refusal, UserError, escape_markdown

bot = Bot("todo", "Keeps a todo list for each group.", memory=True)

ROW = "display:flex;flex-wrap:wrap;gap:0 4px;align-items:center;justify-content:flex-end"
TITLE = "flex:1 1 7em;width:auto;min-width:0;margin:4px 0"
MINOR = "background:transparent;color:teal;padding:0 5px;font-size:13px"


class TodoAdd(BaseModel):
    title: str = Field(min_length=1, max_length=200)
    priority: Literal["low", "normal", "high"] = "normal"


class TodoEdit(TodoAdd):
    id: int


def todos(event: MessageEvent) -> list[Any]:
    return sorted((todo for key, todo in event.memory.items() if key.startswith("todo ")), key=lambda todo: todo["id"])


def find(event: MessageEvent, id: object) -> Any:
    if (todo := event.memory.get(f"todo {id}")) is None:
        raise UserError(f"There is no todo {id}.")
    return todo


def create(event: MessageEvent, new: TodoAdd) -> str:
    todo = next((todo for todo in todos(event) if todo.get("cause") == event.message_id), None)
    if todo is None:
        # Ids are counted apart from the list, so that an old button never points at a new todo.
        id = event.memory["last id"] = event.memory.get("last id", 0) + 1
        todo = event.memory[f"todo {id}"] = {**new.model_dump(), "id": id, "done": False, "cause": event.message_id}
    return f"Added todo {todo['id']}: {escape_markdown(new.title)}"


def line(todo: Any) -> str:
    priority = "" if todo["priority"] == "normal" else f" ({todo['priority']})"
    return f"{'☑' if todo['done'] else '☐'} {todo['id']}. {todo['title']}{priority}"


def drawn(event: MessageEvent) -> tuple[str, str, str]:
    """The list's text, and the name and HTML of its form."""
    everything = todos(event)
    entry = f'<input name="title" aria-label="New todo" placeholder="New todo" maxlength="200" style="{TITLE}">'
    rows = [f'<div style="{ROW}">{entry}<button>Add</button></div>']
    for todo in everything:
        rows.append(f'<div style="{ROW}"><span style="{TITLE}">{escape(line(todo))}</span><span>')
        for action in ("undo" if todo["done"] else "done", "edit", "delete"):
            rows.append(f'<button name="{action}" value="{todo["id"]}" style="{MINOR}">{action.title()}</button>')
        rows.append("</span></div>")
    done = sum(todo["done"] for todo in everything)
    return f"**To do:** {len(everything) - done} open, {done} done", "todo-list", "".join(rows)


async def redraw(event: MessageEvent) -> None:
    if message_id := event.memory.get("list"):
        try:
            await bot.edit(message_id, *drawn(event))
        except Refusal as refusal:
            if refusal.code != "not_editable":  # A moderator may have removed the list.
                raise


@bot.command("list")
async def show(context: Context) -> None:
    """Bring the list down here, with its buttons."""
    posted = await context.ask(*drawn(context), private=False)
    older, context.memory["list"] = context.memory.get("list"), posted["id"]
    if older not in (None, posted["id"]):
        bot.remove_message(older)
    await redraw(context)


@bot.on_form("todo-list")
async def pressed(form: FormEvent[dict[str, Any]]) -> None:
    match form.answers:
        case {"edit": id}:
            form.ask(f"Edit todo {find(form, id)['id']}", TodoEdit, values=find(form, id), hidden=["id"], submit="Save")
        case {"delete": id}:
            form.memory.pop(f"todo {id}", None)
        case {"done": id} | {"undo": id}:
            form.memory[f"todo {id}"] = {**find(form, id), "done": "done" in form.answers}
        case {"title": str(title)} if title.strip():
            create(form, TodoAdd(title=title.strip()[:200]))
        case _:
            raise UserError("Write what needs doing.", field="title")
    await redraw(form)


@bot.on_form(TodoEdit)
async def edited(form: FormEvent[TodoEdit]) -> None:
    form.memory[f"todo {form.answers.id}"] = {**find(form, form.answers.id), **form.answers.model_dump()}
    await redraw(form)


@bot.command
async def add(context: Context, title: str = "") -> None:
    """Add a todo. Without a title, show a form."""
    if title:
        context.reply(create(context, TodoAdd(title=title[:200])))
        await redraw(context)
    else:
        context.ask("What needs doing?", TodoAdd, submit="Add", shared=True)  # The group then sees the reply.


@bot.on_form(TodoAdd)
async def added(form: FormEvent[TodoAdd]) -> None:
    form.reply(create(form, form.answers))
    await redraw(form)


@bot.command
async def done(context: Context, id: int) -> str:
    """Mark a todo as done."""
    todo = context.memory[f"todo {id}"] = {**find(context, id), "done": True}
    await redraw(context)
    return escape_markdown(line(todo))


@bot.command
def text(context: Context) -> str:
    """Write the list out, for a terminal."""
    return "\n".join(escape_markdown(line(todo)) for todo in todos(context)) or "Nothing to do."


if __name__ == "__main__":
    bot.run()
