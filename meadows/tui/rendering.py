"""Posts, groups and people as styled text.

Whatever came from the hub goes through `printable` into a `Text`, never into a string that is read as markup.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from operator import itemgetter
from zlib import crc32

import msgspec
from rich.text import Text

from meadows.protocol import Label, Message, QuotedMessage
from meadows.protocol.text import clipped, printable
from meadows.tui.chat import Chat
from meadows.tui.conversation import Post

FORM_NOTE = "[Interactive form - open in web interface]"

_REMOVED_NOTE = "(removed)"
_COLOURS = ("cyan", "green", "yellow", "magenta", "bright_blue", "bright_red")
_FOLDED_CHARS, _FOLDED_LINES, _FOLDED_LABELS, _FOLDED_METADATA_CHARS = 4_000, 30, 8, 50
_NAME_CHARS = 64
_REACTIONS_SHOWN = 20


def short(text: str, length: int = _NAME_CHARS) -> str:
    return printable(clipped(text, length))


def heading(message: Message) -> Text:
    """Only the server says who is a bot, so that comes before the name, which could imitate it."""
    colour = _COLOURS[crc32(message.user_id.encode()) % len(_COLOURS)]
    badge = "" if message.type == "user" else f"{message.type} "
    return Text.assemble((f"{_when(message.timestamp)} {badge}", "dim"), (short(message.author), f"bold {colour}"))


def body(post: Post, chat: Chat) -> Iterator[Text]:
    message = post.message
    if message.removed:
        yield Text(_REMOVED_NOTE, "dim italic")
        return
    if quoted := message.quoted_message:
        author = f"{short(quoted.author)}: " if quoted.author else ""
        said = _excerpt(quoted, 100) or "(not available)"
        yield Text(f"↳ {author}{said}", "dim italic", no_wrap=True, overflow="ellipsis")
    content = message.content.replace("\r\n", "\n").rstrip()
    kept = content if post.is_expanded else "\n".join(content[:_FOLDED_CHARS].split("\n")[:_FOLDED_LINES])
    for line in kept.split("\n"):
        text = Text(printable(line.expandtabs(4)))
        text.highlight_regex(chat.mention, "bold reverse")
        yield text
    if len(kept) < len(content):
        yield Text(f"… {len(content) - len(kept):,} more characters; select it and press m", "dim italic")
    if post.is_form:
        yield Text(FORM_NOTE, "italic yellow")
    yield from _labels(post)
    yield from _reactions(post, chat.user_id)


def group_entry(group_id: str, chat: Chat) -> Text:
    entry = Text(no_wrap=True, overflow="ellipsis")
    if badge := chat.unread[group_id].badge:
        entry.append(f"{badge} ", "bold bright_red" if chat.unread[group_id].mentions else "bold")
    style = "bold" if group_id == chat.group_id or badge else "" if group_id in chat.joined else "dim"
    return entry.append(f"{'▸' if group_id == chat.group_id else '#'} {short(group_id)}", style)


def title(chat: Chat) -> Text:
    group = chat.groups.get(chat.group_id, {})
    name = group.get("name", chat.group_id)
    about = " · ".join(filter(None, (name != chat.group_id and name, group.get("description"))))
    return Text.assemble((f"# {short(chat.group_id)}", "bold"), (f"  {short(about, 200)}", "dim"))


def people(chat: Chat) -> Text:
    lines = [Text("People", "bold")]
    for member in chat.members:
        if not member["user_id"].startswith("bot-"):
            dot = ("● ", "green") if member["online"] else ("○ ", "dim")
            lines.append(Text.assemble(dot, (short(member["username"]), "" if member["online"] else "dim")))
    if chat.bots:
        lines += [Text(), Text("Bots", "bold")]
        lines += [Text(f"@{short(bot['name'])}") for bot in chat.bots]
    return Text("\n").join(lines)


def status(chat: Chat, replying_to: Post | None) -> Text:
    parts = []
    if not chat.client.connected:
        waiting = f"{len(chat.unsent)} waiting to be sent. " if chat.unsent else ""
        parts.append(Text(waiting + short(chat.trouble, 300), "bold yellow"))
    if replying_to:
        said = _excerpt(replying_to.message, 30)
        parts.append(Text(f"Replying to {short(replying_to.message.author)}: {said} (Esc cancels)", "cyan"))
    if names := chat.typing:
        parts.append(Text(f"{', '.join(map(short, names[:3]))} {'is' if len(names) == 1 else 'are'} typing", "dim"))
    return Text("  ").join(parts)


def _excerpt(message: Message | QuotedMessage, length: int) -> str:
    return _REMOVED_NOTE if message.removed else short(" ".join(message.content[:400].split()), length)


def _labels(post: Post) -> Iterator[Text]:
    labels = [label for _, label in sorted(post.labels.values(), key=itemgetter(0))]
    for label in labels if post.is_expanded else labels[:_FOLDED_LABELS]:
        origin = f"{label.origin}@{label.semver}" if post.is_expanded else label.origin
        details = f"{_metadata(label, whole=post.is_expanded)} · {short(origin, 300)}"
        yield Text.assemble(("◆ " + short(label.label, 300), "magenta"), (details, "dim"))
    if not post.is_expanded and len(labels) > _FOLDED_LABELS:
        yield Text(f"… {len(labels) - _FOLDED_LABELS:,} more labels; select it and press m", "dim italic")


def _metadata(label: Label, *, whole: bool) -> str:
    if not label.metadata:
        return ""
    text = msgspec.json.encode(label.metadata).decode()
    return f" {printable(text) if whole else short(text, _FOLDED_METADATA_CHARS)}"


def _reactions(post: Post, own_id: str) -> Iterator[Text]:
    users: defaultdict[str, list[str]] = defaultdict(list)
    for emoji, user_id in filter(None, post.reactions.values()):
        users[emoji].append(user_id)
    if shown := list(users.items())[: None if post.is_expanded else _REACTIONS_SHOWN]:
        yield Text("  ").join(
            Text(f"{short(emoji)} {len(who)}", "bold underline" if own_id in who else "") for emoji, who in shown
        )


def _when(timestamp: str) -> str:
    with suppress(ValueError, OverflowError, OSError):
        local = datetime.fromisoformat(timestamp).astimezone()
        return local.strftime("%H:%M" if local.date() == date.today() else "%Y-%m-%d %H:%M")
    return short(timestamp)
