"""What a line that begins with `/` does."""

from collections.abc import Iterable

from rich.emoji import Emoji

from meadows.protocol import EventName, Refusal
from meadows.protocol.names import GENERAL
from meadows.protocol.refusal import shown
from meadows.tui.chat import Chat
from meadows.tui.conversation import Post

COMMANDS = {
    "/join GROUP": "open a group, joining it",
    "/create NAME": "make a group",
    "/leave": "leave this group",
    "/react [EMOJI]": "add or take back 👍, an emoji, or a name such as tada",
    "/remove": "remove the selected message",
    "/help": "this list",
    "/quit": "leave the program",
}


def run(line: str, chat: Chat, selected: Post | None) -> None:
    """Raises Refusal, so that the line stays there to be corrected."""
    name, _, argument = " ".join(line.split()).partition(" ")
    match name:
        case "/join" if argument:
            chat.open(argument.removeprefix("#").lower())
        case "/create" if argument:
            chat.create(argument)
        case "/leave" if not argument:
            if chat.group_id == GENERAL:
                raise Refusal("forbidden", "Everyone who signs in is in general. Open another group to leave that.")
            chat.request(EventName.LEAVE_GROUP, group_id=chat.group_id)
        case "/react":
            target = _chosen(selected or next(reversed(chat.conversation.posts), None))
            chat.request(EventName.ADD_REACTION, target_message_id=target, emoji=_emoji(argument or "👍"))
        case "/remove" if not argument:
            chat.request(EventName.REMOVE_MESSAGE, message_id=_chosen(selected))
        case _:
            usage = next((each for each in COMMANDS if each.split()[0] == name), None)
            unknown = f"{shown(name)} is not a command. See /help, or begin with // to send a slash."
            raise Refusal("unknown_command", f"Write it as: {usage}" if usage else unknown)


def choices_after(text: str, chat: Chat) -> Iterable[str]:
    """For completion."""
    words = text.split()
    if words == ["/join"]:
        return chat.groups
    for bot in chat.bots:
        if words == [f"@{bot['name']}"]:
            return [command["name"] for command in bot["commands"]]
    names = [*(member["username"] for member in chat.members), *(bot["name"] for bot in chat.bots)]
    return [*(f"@{name}" for name in names), *(() if words else (usage.split()[0] for usage in COMMANDS))]


def _chosen(post: Post | None) -> str:
    if post is None:
        raise Refusal("no_message", "Select a message first: press Up.")
    return post.message.id


def _emoji(written: str) -> str:
    if not (written.isascii() and written.strip(":").replace("_", "").replace("+", "").isalnum()):
        return written
    name = f":{written.strip(':')}:"
    if (emoji := Emoji.replace(name)) == name:
        raise Refusal("unknown_emoji", f"No emoji is called {shown(written)}. Try tada, heart or eyes, or paste one.")
    return emoji
