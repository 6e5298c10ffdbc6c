"""The hits of a search, as a list to choose from."""

import msgspec
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widgets import Footer, OptionList, Static

from meadows.client import Payload, Refusal
from meadows.protocol import EventName, Message
from meadows.protocol.text import counted
from meadows.tui import captions, chips, rendering
from meadows.tui.chat import Chat
from meadows.tui.naming import short
from meadows.tui.posts import PlacedLabel, Post

_FETCH_AHEAD_HITS = 10
_EXCERPT_CHARS = 200


class SearchScreen(ModalScreen[Message]):
    """Its result is the hit that was chosen."""

    AUTO_FOCUS = "OptionList"
    DEFAULT_CSS = """
    SearchScreen { background: $surface; Static { padding: 0 1; } OptionList { height: 1fr; } }
    """
    BINDINGS = [Binding("escape,q", "dismiss", "Close")]

    def __init__(self, chat: Chat, query: str, first_page: Payload) -> None:
        super().__init__()
        self.hits: list[Message] = []
        self._chat = chat
        self._query = query
        self._page = first_page
        self._is_complete = True
        self._is_paging = False
        self._summary = Static(markup=False)
        self._list = OptionList(markup=False)

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._list, Footer())

    def on_mount(self) -> None:
        self._add(self._page)

    def on_option_list_option_highlighted(self) -> None:
        self._page_on()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.dismiss(self.hits[event.option_index])

    def _page_on(self) -> None:
        is_near_the_end = (self._list.highlighted or 0) + _FETCH_AHEAD_HITS > len(self.hits)
        if is_near_the_end and self._page["has_more"] and not self._is_paging:
            self._is_paging = True
            self.run_worker(self._fetch())

    async def _fetch(self) -> None:
        try:
            self._add(await self._chat.client.fetch(EventName.SEARCH, query=self._query, before=self._page["next"]))
        except Refusal as refusal:
            self.notify(short(refusal.error, 500), severity="error", markup=False)

    def _add(self, page: Payload) -> None:
        self._page, self._is_paging = page, False
        self._is_complete &= page["is_complete"]
        self.hits += (hits := msgspec.convert(page["messages"], list[Message]))
        self._list.add_options(map(self._entry, hits))
        if self.hits and self._list.highlighted is None:
            self._list.highlighted = 0
        found = counted(len(self.hits), "message") + " so far" * page["has_more"]
        self._summary.update(
            Text.assemble(
                (short(self._query, 200), "bold"),
                (f"  {found}{'; Enter opens one' * bool(self.hits)}", "dim"),
                ("" if self._is_complete else "\nThe hub is still indexing, so some may be missing.", "yellow"),
            )
        )
        self._page_on()

    def _entry(self, message: Message) -> Text:
        post, width = Post(message, (message.seq, 0)), self.app.size.width - 8
        for label in message.labels:
            post.add_label(PlacedLabel(message.seq, label, label.origin))
        is_private = message.to is not None or self._chat.directory.is_private(message.group_id)
        group = captions.group_name(message.group_id, self._chat, "bold", captions.SIDE_COLUMNS)
        where = Text.assemble(f"{rendering.LOCK if is_private else '#'} ", group, "  ")
        below = (Text(rendering.excerpt(message, _EXCERPT_CHARS)), *chips.labels(post, width))
        return Text("\n  ").join([where + rendering.heading(post, width - where.cell_len), *below])
