"""The list of keys and commands."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from meadows.tui.commands import COMMANDS

_KEYS = {
    "Up": "select a message; then r replies, e reacts, c edits, x removes, m shows more",
    "PgUp, PgDn": "scroll; Esc returns to the newest",
    "Ctrl+N, Ctrl+P": "next and previous group",
    "Ctrl+J": "new line",
    "Tab": "complete @names and commands",
}


class Help(ModalScreen[None]):
    AUTO_FOCUS = "VerticalScroll"
    DEFAULT_CSS = "Help { background: $surface; } Help Static { padding: 0 1; }"
    BINDINGS = [Binding("escape,f1,q", "dismiss", "Close")]

    def compose(self) -> ComposeResult:
        lines = (Text.assemble((usage, "bold"), f": {meaning}") for usage, meaning in (_KEYS | COMMANDS).items())
        yield VerticalScroll(Static(Text("\n").join(lines)))
        yield Footer()
