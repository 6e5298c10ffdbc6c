"""Posts as styled text.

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
from meadows.protocol.text import printable
from meadows.tui.chat import Chat
from meadows.tui.conversation import Post
from meadows.tui.naming import handles, named, short
from meadows.tui.people import is_bot, mentions_of

FORM_NOTE = "[Interactive form - open in web interface]"
LOCK = "🔒"

_REMOVED_NOTE = "(removed)"
_COLOURS = ("cyan", "green", "yellow", "magenta", "bright_blue", "bright_red")
_FOLDED_CHARS, _FOLDED_LINES, _FOLDED_LABELS, _FOLDED_METADATA_CHARS = 4_000, 30, 8, 50
_REACTIONS_SHOWN = 20


def heading(message: Message, width: int) -> Text:
    """Only the server says who is a bot, so that comes before the name, which could imitate it."""
    colour = _COLOURS[crc32(message.user_id.encode()) % len(_COLOURS)]
    badge = "" if message.type == "user" else f"{message.type} "
    start = f"{_when(message.timestamp)} {badge}"
    return Text.assemble((start, "dim"), named(message.user_id, message.author, f"bold {colour}", width - len(start)))


def body(post: Post, chat: Chat) -> Iterator[Text]:
    message = post.message
    if message.to is not None:
        yield Text(f"{LOCK} Only for {handles(message.to or [message.user_id], chat.directory.people)}", "yellow")
    if message.removed:
        yield Text(_REMOVED_NOTE, "dim italic")
        return
    if quoted := message.quoted_message:
        yield Text(f"↳ {_quote(quoted)}", "dim italic", no_wrap=True, overflow="ellipsis")
    content = message.content.replace("\r\n", "\n").rstrip()
    kept = content if post.is_expanded else "\n".join(content[:_FOLDED_CHARS].split("\n")[:_FOLDED_LINES])
    for line in kept.split("\n"):
        text = Text(printable(line.expandtabs(4)))
        for start, end in mentions_of(chat.user_id, text.plain):
            text.stylize("bold reverse", start, end)
        yield text
    if len(kept) < len(content):
        yield Text(f"… {len(content) - len(kept):,} more characters; select it and press m", "dim italic")
    if post.is_form:
        yield Text(FORM_NOTE, "italic yellow")
        yield Text(f"Your answer is seen by {_who_sees_answers(message, chat)}.", "italic yellow")
    yield from _labels(post)
    yield from _reactions(post, chat.user_id)


def excerpt(message: Message | QuotedMessage, length: int) -> str:
    return _REMOVED_NOTE if message.removed else short(" ".join(message.content[:400].split()), length)


def _quote(quoted: QuotedMessage) -> str:
    """One without an author is of a message that is not for everyone here, or that does not exist."""
    if not quoted.author:
        return "(not available)"
    return f"{named(quoted.user_id or '', quoted.author).plain}: {excerpt(quoted, 100)}"


def _who_sees_answers(form: Message, chat: Chat) -> str:
    people = chat.directory.people
    if form.form_handling.get("sealed") or chat.directory.partner_in(form.group_id):
        return f"{handles([form.user_id], people)} only"
    if form.to is not None:
        return f"{handles([form.user_id, *filter(is_bot, form.to)], people)} only"
    return f"{handles([form.user_id], people)} and {'the bots in this group' if chat.is_private else 'any bot'}"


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
