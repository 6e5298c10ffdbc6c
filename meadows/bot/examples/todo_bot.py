"""Forms and memory: a list for each group that survives a restart. Try `@todo add`, then `@todo list`."""

from html import escape
from typing import Any, Literal

from pydantic import BaseModel, Field

from meadows.bot import Bot, Context, FormEvent, MessageEvent, UserError

bot = Bot("todo", "Keeps a todo list for each group.", memory=True)


class TodoAdd(BaseModel):
    title: str = Field(min_length=1, max_length=200)
    priority: Literal["low", "normal", "high"] = "normal"


class TodoEdit(TodoAdd):
    id: int


def find(event: MessageEvent, id: int) -> Any:
    if (todo := event.memory.get(f"todo {id}")) is None:
        raise UserError(f"There is no todo {id}. See `@{bot.name} list`.")
    return todo


def create(event: MessageEvent, todo: TodoAdd) -> str:
    # Counted apart from the list, so that an old button never points at a new todo.
    id = event.memory["last id"] = event.memory.get("last id", 0) + 1
    event.memory[f"todo {id}"] = {**todo.model_dump(), "id": id, "done": False}
    return f"Added todo {id}: {todo.title}"


@bot.command
def add(context: Context, title: str = "") -> str | None:
    """Add a todo. Without a title, show a form."""
    if title:
        return create(context, TodoAdd(title=title[:200]))
    context.ask("What needs doing?", TodoAdd, submit="Add", shared=True)  # so that the group sees the reply
    return None


@bot.on_form(TodoAdd)
def added(form: FormEvent[TodoAdd]) -> str:
    return create(form, form.answers)


@bot.command("list")
def show(context: Context) -> str | None:
    """Show the todos, with buttons."""
    todos = [todo for key, todo in context.memory.items() if key.startswith("todo ")]
    if not todos:
        return f"Nothing to do. Try `@{bot.name} add`."
    lines, rows = [], []
    for todo in sorted(todos, key=lambda todo: todo["id"]):
        line = f"{'☑' if todo['done'] else '☐'} {todo['id']}. {todo['title']} ({todo['priority']})"
        buttons = (
            f'<button type="button" data-action="@{bot.name} {action} {todo["id"]}">{action.title()}</button>'
            for action in ("toggle", "edit", "delete")
        )
        lines.append(f"- {line}")
        rows.append(f"<div>{escape(line)} {' '.join(buttons)}</div>")
    context.ask("\n".join(lines), "todo-list", "".join(rows))
    return None


@bot.command
def edit(context: Context, id: int) -> None:
    """Show a form to change a todo."""
    context.ask(f"Edit todo {id}", TodoEdit, values=find(context, id), hidden=["id"], submit="Save", shared=True)


@bot.on_form(TodoEdit)
def edited(form: FormEvent[TodoEdit]) -> str:
    id = form.answers.id
    form.memory[f"todo {id}"] = {**find(form, id), **form.answers.model_dump()}
    return f"Updated todo {id}: {form.answers.title}"


@bot.command
def toggle(context: Context, id: int) -> str:
    """Mark a todo as done, or as not done."""
    todo = find(context, id)
    todo["done"] = not todo["done"]
    context.memory[f"todo {id}"] = todo
    return f"Todo {id} is {'done' if todo['done'] else 'not done'}: {todo['title']}"


@bot.command
def delete(context: Context, id: int) -> str:
    """Delete a todo."""
    todo = find(context, id)
    del context.memory[f"todo {id}"]
    return f"Deleted todo {id}: {todo['title']}"


if __name__ == "__main__":
    bot.run()
