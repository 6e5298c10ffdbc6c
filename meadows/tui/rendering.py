"""Posts as styled text.

Whatever came from the hub goes through `printable` into a `Text`, never into a string that is read as markup.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from zlib import crc32

from rich.console import Console
from rich.text import Text

from meadows.protocol import Message, QuotedMessage
from meadows.tui import chips
from meadows.tui.chat import Chat
from meadows.tui.markdown import Markdown
from meadows.tui.naming import handles, named, short
from meadows.tui.people import is_bot
from meadows.tui.posts import Post, Stream

FORM_NOTE = "[Interactive form - open in web interface]"
LOCK = "🔒"

_REMOVED_NOTE = "(removed)"
_COLOURS = ("cyan", "green", "yellow", "magenta", "bright_blue", "bright_red")
_FOLD, _STREAM_FOLD = (4_000, 30), (12_000, 200)
"""Characters and lines. A reply that is being read as it comes should not stop short."""


def heading(post: Post, width: int) -> Text:
    """Only the server says who is a bot, so that comes before the name, which could imitate it."""
    message = post.message
    colour = _COLOURS[crc32(message.user_id.encode()) % len(_COLOURS)]
    badge = "" if message.type == "user" else f"{message.type} "
    start = f"{_when(message.timestamp)} {badge}"
    end = (
        " (writing)" if post.stream is Stream.WRITING else " (edited)" * bool(message.edited_at and not message.removed)
    )
    name = named(message.user_id, message.author, f"bold {colour}", width - len(start) - len(end))
    return Text.assemble((start, "dim"), name, (end, "dim"))


def body(post: Post, chat: Chat, console: Console, width: int) -> Iterator[Text]:
    for paragraph in _above(post.message, chat):
        yield from paragraph.wrap(console, width)
    if post.message.removed:
        return
    content = post.message.content.rstrip()
    chars, lines = _STREAM_FOLD if post.stream else _FOLD
    kept = content if post.is_expanded else "".join(re.split(r"(\r\n?|\n)", content[:chars])[: 2 * lines - 1])
    own = [each for each in post.message.mentions or () if each.end <= len(kept) and each.is_of(chat.user_id)]
    yield from Markdown(kept, console, own).lines(width)
    notes = _below(post, chat, len(content) - len(kept))
    for paragraph in (*notes, *chips.labels(post, width), *chips.reactions(post, chat.user_id, width)):
        yield from paragraph.wrap(console, width)


def excerpt(message: Message | QuotedMessage, length: int) -> str:
    return _REMOVED_NOTE if message.removed else short(" ".join(message.content[:400].split()), length)


def _above(message: Message, chat: Chat) -> Iterator[Text]:
    if message.to is not None:
        yield Text(f"{LOCK} Only for {handles(message.to or [message.user_id], chat.directory.people)}", "yellow")
    if message.removed:
        yield Text(_REMOVED_NOTE, "dim italic")
    elif quoted := message.quoted_message:
        yield Text(f"↳ {_quote(quoted)}", "dim italic", no_wrap=True, overflow="ellipsis")


def _below(post: Post, chat: Chat, folded_chars: int) -> Iterator[Text]:
    if folded_chars:
        yield Text(f"… {folded_chars:,} more characters; select it and press m", "dim italic")
    if post.stream is Stream.BROKEN:
        yield Text("! This broke off before it was finished.", "yellow")
    if notice := chat.notices.about(post.message.id):
        yield Text(f"! {short(notice, 500)}", "yellow")
    if post.message.closed:
        yield Text("[Form closed]", "dim italic")
    elif post.is_form:
        yield Text(FORM_NOTE, "italic yellow")
        yield Text(f"Your answer is seen by {_who_sees_answers(post.message, chat)}.", "italic yellow")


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


def _when(timestamp: str) -> str:
    with suppress(ValueError, OverflowError, OSError):
        local = datetime.fromisoformat(timestamp).astimezone()
        return local.strftime("%H:%M" if local.date() == date.today() else "%Y-%m-%d %H:%M")
    return short(timestamp)
