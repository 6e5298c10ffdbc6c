"""The screen: its parts, its keys, and what joins them to the chat."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Footer, OptionList, Static
from textual.widgets.option_list import Option

from meadows.client import Payload, Refusal
from meadows.protocol import EventName, Message
from meadows.protocol.names import GENERAL
from meadows.tui import captions, commands, drafts
from meadows.tui.chat import Chat
from meadows.tui.composer import Composer
from meadows.tui.drafting import Drafting
from meadows.tui.help import Help
from meadows.tui.naming import short
from meadows.tui.searching import SearchScreen
from meadows.tui.transcript import Transcript

_FRAME_SECONDS = 1 / 30
_GROUPS_COLUMNS = 64


class ChatApp(App[Refusal]):
    """Its result is the hub's refusal of the token, if that is what ended it."""

    TITLE = "MEADOWS"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Composer"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (_GROUPS_COLUMNS, "medium"), (100, "wide")]
    CSS = """
    #groups { width: 26; height: 100%; border: none; padding: 1 0 0 1; background: $panel; }
    #sidebar { width: 26; padding: 1 1 0 1; background: $panel; }
    #groups, #people, #title, #status { text-wrap: nowrap; text-overflow: ellipsis; }
    .narrow #groups, .narrow #sidebar, .medium #sidebar { display: none; }
    #title, #status { height: 1; padding: 0 1; }
    #audience { padding: 0 1; }
    #title { background: $surface; }
    Transcript { height: 1fr; }
    Composer { height: auto; max-height: 10; min-width: 12; }  /* Textual cannot wrap the placeholder in no width */
    ToastRack { dock: top; align: right top; margin-top: 1; }
    Toast { width: 76; max-width: 100%; padding: 0 1; }
    """
    BINDINGS = [
        Binding("ctrl+n", "switch(1)", "Next group"),
        Binding("ctrl+p", "switch(-1)", "Previous", show=False),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("escape", "cancel", show=False),
        Binding("f1", "command('/help')", "Help"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(self, url: str, token: str, group_id: str = GENERAL) -> None:
        super().__init__()
        self.chat = Chat(url, token, group_id, self._redraw_soon, self._complain, self._inform)
        self.transcript = Transcript(self.chat)
        self.composer = Composer(self.submit, lambda text, begun: commands.choices_after(text, begun, self.chat))
        self._groups = OptionList(id="groups", markup=False)
        self._captions = {name: Static(id=name, markup=False) for name in ("title", "status", "audience", "people")}
        self._shown: dict[str, Text] = {}
        self._entries: dict[str, Text] = {}
        self.drafting = Drafting(self.chat, self.composer)
        self._is_stale = False
        self._last_query = ""

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self._groups
            with Vertical():
                yield self._captions["title"]
                yield self.transcript
                yield self._captions["status"]
                yield self._captions["audience"]
                yield self.composer
            yield VerticalScroll(self._captions["people"], id="sidebar", can_focus=False)
        yield Footer()

    def on_mount(self) -> None:
        self.run_worker(self._stay_connected())
        self.set_interval(1, self._redraw_captions)  # No event says that someone has stopped typing.
        self._redraw()

    async def on_unmount(self) -> None:
        self.chat.read_positions.mark()
        await self.chat.client.disconnect()

    def submit(self) -> None:
        text, drafting = self.composer.text, self.drafting
        with self._refusals_shown():
            if text.strip() == "/edit" and not drafting.is_editing:
                drafting.begin_edit(self.transcript.selected)
            elif (content := drafts.edit_in(text)) is not None:
                drafting.save_edit(content)
                self.transcript.selected = None
            elif (draft := drafts.read(text)) is None:
                self._run(text)
                self.composer.clear()
                self.transcript.selected = None
            elif draft.content.strip():
                drafting.send(draft)
                self.action_cancel()
        self._redraw_soon()

    def on_text_area_changed(self) -> None:
        if self.composer.text.lstrip()[:1] not in ("", "/"):
            self.chat.announce_typing()
        self.drafting.update()
        self._redraw_captions()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        try:
            self.drafting.switch_to(str(event.option_id))
        except Refusal as refusal:
            self._inform(refusal.error)
        self.composer.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "page" or not self.screen.is_modal

    def action_command(self, line: str) -> None:
        with self._refusals_shown():
            self._run(line)

    def action_suggest(self, command: str) -> None:
        if self.composer.text.strip():
            self._complain("Send or clear what you have written first.")
        else:
            self.composer.fill(command)

    def action_reply(self) -> None:
        with self._refusals_shown():
            if post := self.transcript.selected:
                self.drafting.reply_to(post)
        self._redraw_captions()

    def action_edit(self) -> None:
        with self._refusals_shown():
            self.drafting.begin_edit(self.transcript.selected)

    def action_cancel(self) -> None:
        self.drafting.cancel()
        self.clear_notifications()
        self.transcript.follow()
        self.composer.focus()
        self._redraw_captions()

    def action_page(self, direction: int) -> None:
        self.transcript.scroll_lines(direction * max(self.transcript.size.height - 2, 1))
        self._redraw_captions()

    def action_switch(self, step: int) -> None:
        directory = self.chat.directory
        if joined := [each for each in directory.in_order() if each in directory.joined]:
            at = joined.index(self.chat.group_id) + step if self.chat.group_id in joined else 0
            self.drafting.switch_to(joined[at % len(joined)])

    async def _stay_connected(self) -> None:
        try:
            await self.chat.run()
        except Refusal as refusal:
            self.exit(refusal)

    def _run(self, line: str) -> None:
        if line.strip() == "/quit":
            self.exit()
        elif line.strip() == "/help":
            self.push_screen(Help())
        elif line.split()[:1] == ["/search"]:
            self._search(line.strip().removeprefix("/search").strip() or self._last_query)
        else:
            commands.run(line, self.chat, self.transcript.selected)

    def _search(self, query: str) -> None:
        def answered(page: Payload | None) -> None:
            if page:
                self.push_screen(SearchScreen(self.chat, query, page), self._open_hit)
            elif not self.composer.text:
                self.composer.fill(f"/search {query}")

        if not self.chat.client.connected:
            raise Refusal("unreachable", "Searching needs the hub. Try again once it is connected.")
        self._last_query = query
        self.chat.requests.follow(self.chat.client.fetch(EventName.SEARCH, query=query), answered)

    def _open_hit(self, hit: Message | None) -> None:
        with self._refusals_shown():
            if hit:
                self.drafting.switch_to(hit.group_id, hit)
                self.transcript.focus()

    @contextmanager
    def _refusals_shown(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self._complain(refusal.error)

    def _complain(self, problem: str) -> None:
        self.notify(short(problem, 500), severity="error", markup=False)

    def _inform(self, news: str) -> None:
        self.notify(short(news, 500), markup=False)

    def _redraw_soon(self) -> None:
        """However many events arrive, the screen is drawn at a rate that a terminal can take."""
        if not self._is_stale:
            self._is_stale = True
            self.set_timer(_FRAME_SECONDS, self._redraw)

    def _redraw(self) -> None:
        self._is_stale = False
        self.drafting.update()
        self.transcript.redraw()
        self._redraw_groups()
        self._redraw_captions()

    def _redraw_captions(self) -> None:
        status = captions.status(self.chat, self.drafting)
        hints = [captions.mentions_elsewhere(self.chat)] if self.size.width < _GROUPS_COLUMNS else []
        if not self.transcript.is_following:
            hints.append(Text("↓ More below; Esc goes there", "dim"))
        for name, text in (
            ("title", captions.title(self.chat, self.transcript.size.width - 2)),
            ("people", captions.people(self.chat)),
            ("audience", captions.audience(self.chat, self.composer.text)),
            ("status", Text("  ").join(filter(None, (status, *hints)))),
        ):
            if self._shown.get(name) != text:
                self._shown[name] = text
                self._captions[name].update(text, layout=name in ("people", "audience"))
        self._captions["audience"].display = bool(self._shown["audience"])

    def _redraw_groups(self) -> None:
        chat, before = self.chat, self._entries
        self._entries = {each: captions.group_entry(each, chat) for each in chat.directory.in_order()}
        if list(before) != list(self._entries):
            self._groups.set_options(Option(entry, each) for each, entry in self._entries.items())
        else:
            for each in self._entries:
                if self._entries[each] != before[each]:
                    self._groups.replace_option_prompt(each, self._entries[each])
        if chat.group_id in self._entries and not self._groups.has_focus:
            self._groups.highlighted = self._groups.get_option_index(chat.group_id)
