"""What a line that begins with `/` does."""

from collections.abc import Iterable

from rich.emoji import Emoji

from meadows.protocol import EventName, Refusal
from meadows.protocol.claims import name_in
from meadows.protocol.group_ids import group_id_for
from meadows.protocol.names import GENERAL
from meadows.protocol.refusal import shown
from meadows.protocol.text import folded
from meadows.tui.chat import Chat
from meadows.tui.posts import Post, stored

COMMANDS = {
    "/join GROUP": "open a group, joining it",
    "/create NAME": "make a group that is open to all",
    "/private NAME": "make a group that only its members see",
    "/add HANDLE": "add a person or bot to this group",
    "/kick HANDLE": "take one out of it",
    "/dm HANDLE": "open your direct conversation with a person or bot",
    "/to HANDLE,HANDLE TEXT": "send a message here that only they see",
    "/leave": "leave this group",
    "/react [EMOJI]": "add or take back 👍, an emoji, or a name such as tada",
    "/edit": "change the selected message, or your newest",
    "/remove": "remove the selected message",
    "/search QUERY": "find messages by words and labels; alone, the last search again",
    "/help": "this list",
    "/quit": "leave the program",
}


def run(line: str, chat: Chat, selected: Post | None) -> None:
    """Raises Refusal, so that the line stays there to be corrected."""
    name, _, argument = " ".join(line.split()).partition(" ")
    people, is_one_word = chat.directory.people, len(argument.split()) == 1
    match name:
        case "/join" if argument:
            chat.join(group_id_for(argument.removeprefix("#")))
        case "/create" | "/private" if argument:
            chat.open_after(EventName.CREATE_GROUP, name=argument, private=name == "/private")
        case "/add" if is_one_word:
            chat.request(EventName.ADD_MEMBER, group_id=chat.group_id, user_id=people.find(argument))
        case "/kick" if is_one_word:
            if chat.directory.lacks(chat.group_id, user_id := people.find(argument)):
                raise Refusal("not_a_member", f"{shown(argument)} is not a member here. Tab completes a handle.")
            chat.request(EventName.REMOVE_MEMBER, group_id=chat.group_id, user_id=user_id)
        case "/dm" if is_one_word:
            chat.open_after(EventName.OPEN_DIRECT, user_id=people.find(argument))
        case "/leave" if not argument:
            if chat.group_id == GENERAL:
                raise Refusal("forbidden", "Everyone who signs in is in general. Open another group to leave that.")
            chat.open_after(EventName.LEAVE_GROUP, then=GENERAL, group_id=chat.group_id)
        case "/react":
            target = stored(selected or next(reversed(chat.conversation.posts), None)).id
            chat.request(EventName.ADD_REACTION, target_message_id=target, emoji=_emoji(argument or "👍"))
        case "/remove" if not argument:
            chat.request(EventName.REMOVE_MESSAGE, message_id=stored(selected).id)
        case _:
            usage = next((each for each in COMMANDS if each.split()[0] == name), None)
            unknown = f"{shown(name)} is not a command. See /help, or begin with // to send a slash."
            raise Refusal("unknown_command", f"Write it as: {usage}" if usage else unknown)


def choices_after(text: str, begun: str, chat: Chat) -> Iterable[str]:
    """The words that Tab may complete `begun` to, after `text`."""
    words, directory = text.split(), chat.directory
    members = [member["user_id"] for member in directory.members.get(chat.group_id, ())]
    if words == ["/join"]:
        return [each for each in directory.groups if not directory.partner_in(each)]
    if words in (["/add"], ["/kick"], ["/dm"], ["/to"]) or (words[:1] == ["/to"] and text.endswith(",")):
        user_ids = members if words == ["/kick"] else directory.people.names
        return [f"{'@' * begun.startswith('@')}{directory.people.handle_of(each)}" for each in user_ids]
    for bot in directory.bots:
        is_partner = not words and begun[:1] not in "/@" and directory.partner_in(chat.group_id) == f"bot-{bot['name']}"
        if is_partner or folded(text).split() == [folded(f"@{bot['name']}")]:
            return [command["name"] for command in bot["commands"]]
    names = [*map(name_in, members), *(() if chat.is_private else (bot["name"] for bot in directory.bots))]
    return [*(f"@{name}" for name in names), *(() if words else (usage.split()[0] for usage in COMMANDS))]


def _emoji(written: str) -> str:
    if not (written.isascii() and written.strip(":").replace("_", "").replace("+", "").isalnum()):
        return written
    name = f":{written.strip(':')}:"
    if (emoji := Emoji.replace(name)) == name:
        raise Refusal("unknown_emoji", f"No emoji is called {shown(written)}. Try tada, heart or eyes, or paste one.")
    return emoji
