"""What surrounds the messages: the group list, the header, the people and the status line.

As in `rendering`, whatever came from the hub is made printable and is never read as markup.
"""

from rich.text import Text

from meadows.protocol import Refusal
from meadows.protocol.group_ids import group_id_for
from meadows.protocol.mentions import AT_SIGNS
from meadows.protocol.text import counted
from meadows.tui import drafts
from meadows.tui.chat import Chat
from meadows.tui.drafting import Drafting
from meadows.tui.naming import handles, named, short
from meadows.tui.people import is_bot
from meadows.tui.rendering import LOCK, excerpt

SIDE_COLUMNS = 26

_MEMBERS_IN_TITLE = 6


def group_entry(group_id: str, chat: Chat) -> Text:
    entry, is_open = Text(no_wrap=True, overflow="ellipsis"), group_id == chat.group_id
    if badge := chat.read_positions.unread[group_id].badge:
        entry.append(f"{badge} ", "bold bright_red" if chat.read_positions.unread[group_id].mentions else "bold")
    style = "bold" if is_open or badge else "" if group_id in chat.directory.joined else "dim"
    marks = ["▸"] * is_open + [LOCK] * chat.directory.is_private(group_id)
    entry.append(f"{' '.join(marks or '#')} ", style)
    return entry.append(group_name(group_id, chat, style, SIDE_COLUMNS - 1 - entry.cell_len))


def title(chat: Chat, width: int) -> Text:
    group_id, directory = chat.group_id, chat.directory
    if chat.shut_out_reason or not (group := directory.groups.get(group_id)):
        return Text(f"{LOCK if chat.is_private else '#'} {short(group_id)}", "bold")
    name = group_name(group_id, chat, "bold", width - 3)
    if directory.partner_in(group_id):
        return Text.assemble(f"{LOCK} ", name, ("  only you two", "yellow"))
    about = " · ".join(filter(None, (group["name"] != name.plain and group["name"], group["description"])))
    if directory.is_private(group_id):
        members = sorted(each["user_id"] for each in directory.members.get(group_id, ()))
        listed = f": {handles(members, directory.people)}" if 0 < len(members) <= _MEMBERS_IN_TITLE else ""
        count = counted(len(members) if listed else group["member_count"], "member")
        heading = Text.assemble(f"{LOCK} ", name, (f"  private, {count}{listed}", "yellow"))
    else:
        heading = Text.assemble(("# ", "bold"), name, ("  open to all", "dim"))
    return heading.append(f"  {short(about, 200)}", "dim")


def people(chat: Chat) -> Text:
    directory = chat.directory
    members = directory.members.get(chat.group_id, [])
    lines = [Text("People", "bold"), *(_member(each) for each in members if not is_bot(each["user_id"]))]
    if chat.is_private:
        bots = [_member(each) for each in members if is_bot(each["user_id"])]
    else:
        bots = [Text(f"@{short(bot['name'])}") for bot in directory.bots]
    return Text("\n").join([*lines, Text(), Text("Bots", "bold"), *bots] if bots else lines)


def status(chat: Chat, drafting: Drafting) -> Text:
    parts = []
    if not chat.client.connected:
        waiting = f"{drafting.waiting} waiting to be sent. " if drafting.waiting else ""
        parts.append(Text(waiting + short(chat.offline_reason, 300), "bold yellow"))
    if drafting.replying_to:
        message = drafting.replying_to.message
        author = named(message.user_id, message.author).plain
        parts.append(Text(f"Replying to {author}: {excerpt(message, 30)} (Esc cancels)", "cyan"))
    if drafting.is_editing:
        parts.append(Text("Editing your message (Esc cancels)", "cyan"))
    if typing := chat.typing:
        names = ", ".join(named(each, chat.directory.people.names[each]).plain for each in typing[:3])
        parts.append(Text(f"{names} {'is' if len(typing) == 1 else 'are'} typing", "dim"))
    return Text("  ").join(parts)


def mentions_elsewhere(chat: Chat) -> Text:
    """For a window that is too narrow for the group list."""
    count = sum(each.mentions for each in chat.read_positions.unread.values())
    return Text(f"{count} for you elsewhere (Ctrl+N)" if count else "", "bold bright_red")


def audience(chat: Chat, text: str) -> Text:
    """Who will see what is being written, unless that is everyone."""
    directory = chat.directory
    if (draft := drafts.read(text)) is None or chat.shut_out_reason:
        return Text()
    try:
        to = [*map(directory.people.find, draft.handles)] or [*filter(None, [directory.partner_in(chat.group_id)])]
    except Refusal as refusal:
        return Text(short(refusal.error, 200), "yellow")
    if not (to or chat.is_private):
        return Text()
    return Text(
        f"{LOCK} Only for {handles(to, directory.people) or f'the members of {short(chat.group_id)}'}", "yellow"
    )


def group_name(group_id: str, chat: Chat, style: str, room: int) -> Text:
    """A direct conversation is always marked with `@`, so no group is shown by a name that has one."""
    if not (partner := chat.directory.partner_in(group_id)):
        name = chat.directory.groups.get(group_id, {}).get("name", "")
        says_more = not name.isascii() and set(name).isdisjoint(AT_SIGNS) and group_id_for(name) == group_id
        return Text(short(name if says_more else group_id), style)
    badge = "bot " if is_bot(partner) else ""
    person = named(partner, chat.directory.people.names[partner], style, room - len(badge))
    return Text.assemble((badge, "dim"), ("" if "@" in person.plain else "@", style), person)


def _member(member: dict[str, str]) -> Text:
    dot = ("● ", "green") if member["online"] else ("○ ", "dim")
    style = "" if member["online"] else "dim"
    return Text.assemble(dot, named(member["user_id"], member["username"], style, SIDE_COLUMNS - 4))
