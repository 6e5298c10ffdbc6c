"""Where a message is written."""

import re
from collections.abc import Callable, Iterable
from os.path import commonprefix

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widgets import TextArea

from meadows.audit.text import printable


class Composer(TextArea):
    """Several lines, so that a pasted text is one message."""

    BINDINGS = [
        Binding("ctrl+j,shift+enter", "new_line", "New line"),
        Binding("tab", "complete", show=False),
    ]

    class Submitted(Message):
        pass

    class LeftUpwards(Message):
        pass

    def __init__(self, choices: Callable[[str], Iterable[str]]) -> None:
        """`choices` gives the words that may follow a text."""
        super().__init__(placeholder="Write a message, or /help", highlight_cursor_line=False)
        self._choices = choices

    def fill(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)
        self.focus()

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" or (event.key == "up" and not self.text):
            event.stop().prevent_default()
            self.post_message(self.Submitted() if event.key == "enter" else self.LeftUpwards())

    def on_paste(self, event: events.Paste) -> None:
        event.text = "".join(
            part if part in "\t\r\n" else printable(part) for part in re.split("([\t\r\n])", event.text)
        )

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_complete(self) -> None:
        row, column = self.cursor_location
        before = self.get_text_range((0, 0), (row, column))
        word = re.split(r"\s", before)[-1]
        choices = {printable(each) for each in self._choices(before[: len(before) - len(word)])}
        if not before or not (fitting := [each for each in choices if each.casefold().startswith(word.casefold())]):
            self.screen.focus_next()
        elif len(fitting) == 1:
            self.replace(f"{fitting[0]} ", (row, column - len(word)), (row, column))
        elif len(shared := commonprefix(fitting)) > len(word):  # noqa: RUF071, these are words and not paths
            self.replace(shared, (row, column - len(word)), (row, column))
        else:
            self.notify("  ".join(sorted(fitting)[:30]), markup=False)
