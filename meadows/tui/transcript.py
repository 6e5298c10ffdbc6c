"""The messages on screen.

The view hangs from its bottom line, and only what is in it is laid out. So neither a long history nor a busy group
costs anything, and older pages and late labels do not move what is being read.
"""

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.strip import Strip
from textual.widget import Widget

from meadows.tui import rendering
from meadows.tui.chat import Chat
from meadows.tui.posts import Post

POSTS_KEPT = 1_000
_POSTS_KEPT_WHILE_READING = 50_000
_FETCH_AHEAD_POSTS = 20
_WHEEL_LINES = 3
_INDENT = 2
_MARKED, _UNMARKED = Segment("▌", Style(color="cyan")), Segment(" ")


class Transcript(Widget, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS = [
        Binding("up,k", "move(-1)", "Older", show=False),
        Binding("down,j", "move(1)", "Newer", show=False),
        Binding("r,enter", "app.reply", "Reply"),
        Binding("e", "app.suggest('/react ')", "React"),
        Binding("plus", "app.command('/react')", "👍", key_display="+"),
        Binding("c", "app.edit", "Edit"),
        Binding("x", "app.suggest('/remove')", "Remove"),
        Binding("m", "expand", "More"),
    ]

    def __init__(self, chat: Chat) -> None:
        super().__init__()
        self.selected: Post | None = None
        self._chat = chat
        self._conversation = chat.conversation
        self._anchor: tuple[Post, int] | None = None
        """The post on the bottom line, and how many of its lines are below that. None follows the newest."""
        self._rows: list[tuple[Post | None, Strip]] = []
        self._wrapped = lru_cache(256)(self._wrap)

    @property
    def is_following(self) -> bool:
        return self._anchor is None and not self._conversation.newer_than

    def redraw(self) -> None:
        conversation = self._chat.conversation
        if conversation is not self._conversation:
            self._conversation, self._anchor, self.selected = conversation, None, None
        if conversation.sought and (hit := conversation.by_id.get(conversation.sought.id)):
            conversation.sought, self.selected, self._anchor = None, hit, (hit, 0)
            self._shift(self.size.height // 2 - len(self._lines(hit)))
        kept = POSTS_KEPT if self.is_following and not self.selected else _POSTS_KEPT_WHILE_READING
        if len(conversation.posts) > 2 * kept:
            conversation.keep_newest(kept)
        self._rows = self._lay_out()
        if self._anchor and (spare := self.size.height - len(self._rows)) > 0:
            self._shift(spare)  # The view was scrolled past the top.
            self._rows = self._lay_out()
        top = next((post for post, _ in self._rows if post), None)
        if not top or conversation.index_of(top) < _FETCH_AHEAD_POSTS:
            self._chat.paging.older()
        bottom = conversation.index_of(self._anchor[0]) if self._anchor else len(conversation.posts)
        if len(conversation.posts) - bottom < _FETCH_AHEAD_POSTS:
            self._chat.paging.newer()
        self.refresh()

    def scroll_lines(self, lines: int) -> None:
        """Down is positive."""
        self._shift(lines)
        self.redraw()

    def follow(self) -> None:
        if self._chat.conversation.newer_than and self._chat.directory.can_read(self._chat.group_id):
            self._chat.open(self._chat.group_id)
        self._anchor = self.selected = None
        self.redraw()

    def render_line(self, y: int) -> Strip:
        at = y - (self.size.height - len(self._rows))
        post, strip = self._rows[at] if 0 <= at < len(self._rows) else (None, Strip([]))
        mark = _MARKED if post and post is self.selected else _UNMARKED
        return Strip([mark, *strip]).adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def action_move(self, step: int) -> None:
        if not (posts := self._conversation.posts):
            return
        if self.selected is None:
            self.selected = self._anchor[0] if self._anchor else posts[-1]
        elif (at := self._conversation.index_of(self.selected) + step) < len(posts):
            self.selected = posts[max(at, 0)]
        elif not self._conversation.newer_than:
            self.follow()
            self.screen.focus_next()
            return
        self._reveal(self.selected, at_top=step < 0)

    def action_expand(self) -> None:
        if post := self.selected:
            post.is_expanded = not post.is_expanded
            post.version += 1
            self._reveal(post, at_top=True)

    def on_focus(self) -> None:
        if self.selected is None and not self._chat.conversation.sought:
            self.action_move(-1)

    def on_resize(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if 0 <= (at := event.y - (self.size.height - len(self._rows))) < len(self._rows):
            self.selected = self._rows[at][0]
            self.refresh()

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_WHEEL_LINES)

    def _reveal(self, post: Post, *, at_top: bool) -> None:
        self._rows, height = self._lay_out(), len(self._lines(post))
        if sum(each is post for each, _ in self._rows) < height:
            self._anchor = (post, 0)
            self._shift(self.size.height - height if at_top or height > self.size.height else 0)
        self.redraw()

    def _shift(self, lines: int) -> None:
        if not (posts := self._conversation.posts):
            return
        post, below = self._anchor or (posts[-1], 0)
        at, below = self._conversation.index_of(post), below - lines
        while below < 0 and at < len(posts) - 1:
            at += 1
            below += len(self._lines(posts[at]))
        while below >= (height := len(self._lines(posts[at]))) and at:
            at, below = at - 1, below - height
        below = min(below, height - 1)
        is_at_the_end = at == len(posts) - 1 and below <= 0 and not self._conversation.newer_than
        self._anchor = None if is_at_the_end else (posts[at], max(below, 0))

    def _lay_out(self) -> list[tuple[Post | None, Strip]]:
        conversation, height = self._conversation, self.size.height
        posts = conversation.posts
        at, below = (conversation.index_of(self._anchor[0]), self._anchor[1]) if self._anchor else (len(posts) - 1, 0)
        rows: list[tuple[Post | None, Strip]] = []
        while at >= 0 and len(rows) < height:
            lines = self._lines(posts[at])
            end = max(len(lines) - below, 1)  # The post may have shrunk since it was anchored.
            rows[:0] = [(posts[at], line) for line in lines[max(end - height, 0) : end]]
            at, below = at - 1, 0
        if self._chat.shut_out_reason:
            note = Text(f"{self._chat.shut_out_reason} Ctrl+N opens another group.", "yellow")
            lines_of_note = note.wrap(self.app.console, max(self.size.width - 2, 8))
            rows += [(None, Strip(list(line.render(self.app.console)))) for line in lines_of_note]
        elif conversation.is_loaded and not (posts or conversation.older_than):
            rows.append((None, Strip([Segment("Nothing has been said here yet.", Style(dim=True))])))
        return rows[-height:]

    def _lines(self, post: Post) -> list[Strip]:
        return self._wrapped(post, (post.version, self._chat.notices.about(post.message.id)), self.size.width)

    def _wrap(self, post: Post, version: object, width: int) -> list[Strip]:
        """`version` is only for the cache. The indent keeps content from passing for another's heading."""
        console, room = self.app.console, max(width - _INDENT - 2, 8)
        lines = [rendering.heading(post, width - 1)]
        lines += [Text(" " * _INDENT).append(line) for line in rendering.body(post, self._chat, console, room)]
        return [Strip(list(line.render(console))) for line in lines]
