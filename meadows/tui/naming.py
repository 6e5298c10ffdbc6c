"""Names as they are shown."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.text import Text

from meadows.protocol.claims import name_in
from meadows.protocol.text import clipped, printable
from meadows.tui.people import People

_NAME_CHARS = 64


def short(text: str, length: int = _NAME_CHARS) -> str:
    return printable(clipped(text, length))


def named(user_id: str, name: str, style: str = "", room: int = 40) -> Text:
    """A name that is not the handle has the handle after it, and is cut so that it cannot push that out of sight."""
    if name == name_in(user_id):
        return Text(short(name), style)
    handle = f"@{short(name_in(user_id))}"
    if (spare := room - cell_len(handle) - 1) < 2:
        return Text(handle, style)
    text = Text.assemble((short(name), style))
    text.truncate(spare, overflow="ellipsis")
    return text.append(f" {handle}", "dim")


def handles(user_ids: Iterable[str], people: People) -> str:
    return ", ".join(f"@{short(people.handle_of(each), 200)}" for each in dict.fromkeys(user_ids))
