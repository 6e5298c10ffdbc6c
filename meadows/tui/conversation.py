"""The messages of one group as the screen shows them.

Records come live, in pages and again after a reconnect, in no fixed order among those three. So folding one twice
changes nothing, and nothing is ever undone: a removal stays, whatever an older page says.
"""

from bisect import bisect_left, insort
from collections import deque
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import msgspec

from meadows.protocol import FORM_LABEL, Label, Message
from meadows.protocol.labels import LabelIdentity
from meadows.protocol.names import CHAT_TYPES

Payload = dict[str, Any]

_ORPHANS_KEPT = 2_000
_by_seq = attrgetter("message.seq")


@dataclass(eq=False)
class Post:
    message: Message
    labels: dict[LabelIdentity, tuple[int, Label]] = field(default_factory=dict)
    """Each with the seq at which it came."""
    reactions: dict[str, tuple[str, str] | None] = field(default_factory=dict)
    """The emoji and user by reaction id, or None once it is taken back."""
    is_expanded: bool = False
    version: int = 0

    @property
    def is_form(self) -> bool:
        return any(label[:3] == FORM_LABEL[:3] for label in self.message.labels)

    def add_label(self, label: Label, seq: int) -> None:
        is_plumbing = label[:3] == FORM_LABEL[:3] or list(label[:3]) == self.message.form_handling.get("answer_label")
        if not is_plumbing:
            self.labels.setdefault(label[:3], (seq, label))


class Conversation:
    def __init__(self, group_id: str) -> None:
        self.group_id = group_id
        self.posts: list[Post] = []
        self.by_id: dict[str, Post] = {}
        self.is_loaded = False
        self.has_older = False
        self.last_seq = 0
        self._orphans: deque[Payload] = deque(maxlen=_ORPHANS_KEPT)
        """About messages that are not here, but may be in a page that is on its way."""

    def index_of(self, post: Post) -> int:
        """For one that has been forgotten, the oldest."""
        at = bisect_left(self.posts, post.message.seq, key=_by_seq)
        return min(at, len(self.posts) - 1)

    def fold(self, record: Payload) -> None:
        """A log record, or the live frame for one."""
        self.last_seq = max(self.last_seq, record.get("cause_seq") or record["seq"])
        if record.get("type") not in CHAT_TYPES:
            self._annotate(record)
        elif not (self.has_older and self.posts and record["seq"] < self.posts[0].message.seq):  # leave no hole
            self._add(record)

    def add_page(self, page: Payload) -> None:
        """The newest page, or the one before all that is here."""
        self.has_older = False
        orphans, self._orphans = self._orphans, deque(maxlen=_ORPHANS_KEPT)
        for record in (*page["messages"], *orphans):
            self.fold(record)
        if page["has_more"] and not self.is_loaded:
            self.keep_newest(sum(post.message.seq >= page["messages"][0]["seq"] for post in self.posts))
        self.has_older, self.is_loaded = page["has_more"], True

    def keep_newest(self, count: int) -> None:
        for post in self.posts[:-count]:
            del self.by_id[post.message.id]
            self.has_older = True
        del self.posts[:-count]

    def _add(self, envelope: Payload) -> None:
        if post := self.by_id.get(envelope["id"]):
            post.message.removed |= envelope["removed"]
            post.version += 1
            return
        post = self.by_id[envelope["id"]] = Post(msgspec.convert(envelope, Message))
        for label in post.message.labels:
            post.add_label(label, post.message.seq)
        insort(self.posts, post, key=_by_seq)

    def _annotate(self, record: Payload) -> None:
        target = record.get("target_msg_id") or record.get("target_message_id") or record.get("message_id")
        if not (post := self.by_id.get(target or "")):
            self._orphans.append(record)
            return
        post.version += 1
        if "target_msg_id" in record:
            for label in record["labels"]:
                post.add_label(Label(*map(label.get, Label._fields)), record["seq"])
        elif "message_id" in record:
            post.message.removed = True
        elif "reaction_id" in record or record["removed"]:
            post.reactions[record.get("reaction_id") or record["id"]] = None
        else:
            post.reactions.setdefault(record["id"], (record["emoji"], record["user_id"]))
