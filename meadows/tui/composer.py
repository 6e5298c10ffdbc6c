"""Where a message is written."""

import re
from collections.abc import Callable, Iterable
from os.path import commonprefix

from textual import events
from textual.widgets import TextArea

from meadows.protocol.text import folded, printable


class Composer(TextArea):
    """Several lines, so that a pasted text is one message."""

    def __init__(self, submit: Callable[[], None], choices: Callable[[str, str], Iterable[str]]) -> None:
        """`choices` takes a text and the word that was begun after it, and gives what that word might be."""
        super().__init__(placeholder="Write a message, or /help", highlight_cursor_line=False)
        self._choices = choices
        # Bindings would run later, so keys that come in one burst, as over a slow link, would overtake them.
        self._keys = {"enter": submit, "ctrl+j": self._new_line, "shift+enter": self._new_line, "tab": self._complete}

    def fill(self, text: str) -> None:
        self.text = _harmless(text)
        self.move_cursor(self.document.end)
        self.focus()

    def on_key(self, event: events.Key) -> None:
        if event.key == "up" and not self.text:
            event.stop().prevent_default()
            self.screen.focus_previous()
        elif act := self._keys.get(event.key):
            event.stop().prevent_default()
            act()

    def on_paste(self, event: events.Paste) -> None:
        event.text = _harmless(event.text)

    def _new_line(self) -> None:
        self.insert("\n")

    def _complete(self) -> None:
        row, column = self.cursor_location
        before = self.get_text_range((0, 0), (row, column))
        word = re.split(r"[\s,]", before)[-1]
        choices = {printable(each) for each in self._choices(before[: len(before) - len(word)], word)}
        if not before or not (fitting := [each for each in choices if folded(each).startswith(folded(word))]):
            self.screen.focus_next()
        elif len(fitting) == 1:
            self.replace(f"{fitting[0]} ", (row, column - len(word)), (row, column))
        elif len(shared := commonprefix(fitting)) > len(word):  # noqa: RUF071, these are words and not paths
            self.replace(shared, (row, column - len(word)), (row, column))
        else:
            self.notify("  ".join(sorted(fitting)[:30]), markup=False)


def _harmless(text: str) -> str:
    return "".join(part if part in "\t\r\n" else printable(part) for part in re.split("([\t\r\n])", text))
