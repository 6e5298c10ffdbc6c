"""The messages of one group as the screen shows them.

Records come live, in pages and again after a reconnect, in no fixed order among those three. So folding one twice
changes nothing, and nothing is ever undone: a removal or an edit stays, whatever an older page says. When the hub's
history turns out to be another than the one folded here, the chat begins a new conversation.
"""

from bisect import bisect_left, insort
from collections import defaultdict, deque
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from meadows.client import Payload
from meadows.protocol import Label, Message
from meadows.protocol.labels import AppliedLabel
from meadows.protocol.mentions import mentions_on
from meadows.protocol.names import CHAT_TYPES
from meadows.tui.posts import PlacedLabel, Post, Stream

_EARLY_RECORDS_KEPT = 2_000
_REMOVALS_KEPT = 2_000
_TARGET_KEYS = {
    "label_assigned": "target_msg_id",
    "labels_superseded": "target_msg_id",
    "message_removed": "message_id",
    "message_edited": "message_id",
    "form_closed": "message_id",
    "reaction": "target_message_id",
    "reaction_removed": "target_message_id",
}
"""For each kind of record that annotates a message, the key that holds the message's id."""
_by_place = attrgetter("place")


class Conversation:
    def __init__(self, group_id: str, sought: Message | None = None) -> None:
        self.group_id = group_id
        self.sought = sought
        """The hit of a search that it begins at, until that has been shown."""
        self.newer_than = sought.seq - 1 if sought else 0
        """The `after` with which to fetch newer messages, or 0 if it reaches to the present."""
        self.posts: list[Post] = []
        self.by_id: dict[str, Post] = {}
        self.is_loaded = False
        self.older_than = sought.seq if sought else 0
        """The `before` with which to fetch older messages, or 0 if there are none."""
        self._early: deque[Payload] = deque(maxlen=_EARLY_RECORDS_KEPT)
        """Records that have no place here yet, but may once a page that is on its way has come."""
        self._removed_ids: dict[str, None] = {}
        """The latest removals in any group, oldest first. A page that was read before one still has the text."""
        self._quoting: defaultdict[str, set[Post]] = defaultdict(set)
        """By the id of the quoted message."""

    def index_of(self, post: Post) -> int:
        """A post that has been forgotten gets the index of the oldest one."""
        at = bisect_left(self.posts, post.place, key=_by_place)
        return min(at, len(self.posts) - 1)

    def fold(self, record: Payload) -> None:
        """Takes a record of this group, as a page has it. One of an unknown kind is ignored."""
        if record.get("address"):  # Such a label says where a call or an answer goes, and states nothing.
            return
        if "event" not in record and record.get("type") in CHAT_TYPES:
            if 0 < self.newer_than < record["seq"]:
                self._early.append(record)
            elif record["seq"] >= self.older_than:  # Messages may be missing between an older one and these.
                self._add(record)
        elif (kind := record.get("event") or record.get("type")) in _TARGET_KEYS:
            self._annotate(kind, record)

    def add_page(self, page: Payload) -> None:
        """Takes the newest page, or the one before all that is here. It may be empty and still not be the last."""
        self._begin_at(page.get("next", 0))
        self._take(page["messages"])

    def add_newer(self, records: list[Payload], newer_than: int) -> None:
        self.newer_than = newer_than
        self._take(records)

    def add_piece(self, piece: Payload, now: str) -> None:
        """Takes a `message_streaming` frame."""
        if not self.is_loaded or self.newer_than:  # There is no telling yet where it goes.
            return
        if not (post := self.by_id.get(piece["id"])):
            kind = "bot" if "bot_name" in piece else "user"
            message = msgspec.convert({**piece, "uuid": "", "type": kind, "content": "", "timestamp": now}, Message)
            seq, count = self.posts[-1].place if self.posts else (self.older_than, 0)
            post = self.by_id[message.id] = Post(message, (seq, count + 1), Stream.WRITING)
            self.posts.append(post)
        if not post.is_stored:
            post.add_piece(piece["text"], piece["offset"])

    def remove(self, message_id: str) -> None:
        """Drops a message's text, here and in quotes of it. The message may be of any group."""
        self._removed_ids[message_id] = None
        if len(self._removed_ids) > _REMOVALS_KEPT:
            del self._removed_ids[next(iter(self._removed_ids))]
        if post := self.by_id.get(message_id):
            post.remove()
        for quoting in self._quoting.pop(message_id, ()):
            if quote := quoting.message.quoted_message:
                quoting.set_quote(replace(quote, content="", removed=True))

    def quoting_elsewhere(self) -> list[str]:
        """The ids of the messages that show text from one that is not here."""
        quotes = ((post.message.id, post.message.quoted_message) for post in self.posts)
        return [message_id for message_id, quote in quotes if quote and quote.content and quote.id not in self.by_id]

    def keep_newest(self, count: int) -> None:
        self._begin_at(self.posts[-count].place[0])

    def _take(self, records: list[Payload]) -> None:
        early, self._early = self._early, deque(maxlen=_EARLY_RECORDS_KEPT)
        for record in (*records, *early):
            self.fold(record)
        self.is_loaded = True

    def _begin_at(self, seq: int) -> None:
        self.older_than = seq
        if not (count := bisect_left(self.posts, (seq, 0), key=_by_place)):
            return
        for post in self.posts[:count]:
            del self.by_id[post.message.id]
        del self.posts[:count]
        self._quoting.clear()
        for post in self.posts:
            if quote := post.message.quoted_message:
                self._quoting[quote.id].add(post)

    def _add(self, envelope: Payload) -> None:
        message = msgspec.convert(envelope, Message)
        if (post := self.by_id.get(message.id)) and post.is_stored:
            post.edit(message.content, message.mentions or (), message.metadata, message.edited_at or "")
            if message.closed:
                post.close()
        else:
            post = self._insert(message, streamed=post)
        if message.removed or message.id in self._removed_ids:
            self.remove(message.id)
        elif (quote := message.quoted_message) and not post.message.removed:
            self._quoting[quote.id].add(post)
            if quote.id in self._removed_ids:
                self.remove(quote.id)
            elif (shown := post.message.quoted_message) and shown.content and shown != quote:
                post.set_quote(quote)
            if (quoted := self.by_id.get(quote.id)) and quoted.message.edited_at:
                self._requote(quote.id, quoted.message.content)

    def _insert(self, message: Message, streamed: Post | None) -> Post:
        """A streamed post stays the same one, since it may be selected or being read."""
        if post := streamed:
            self.posts.remove(post)
            post.message, post.place, post.stream = message, (message.seq, 0), Stream.FINISHED
            post.version += 1
        else:
            post = self.by_id[message.id] = Post(message, (message.seq, 0))
        for label in message.labels:
            post.add_label(PlacedLabel(message.seq, label, message.user_id))
        insort(self.posts, post, key=_by_place)
        return post

    def _requote(self, message_id: str, content: str) -> None:
        """A quote without text stays so: the message is gone, or is not for all who see the quote."""
        for quoting in self._quoting.get(message_id, ()):
            if (quote := quoting.message.quoted_message) and quote.content and quote.content != content:
                quoting.set_quote(replace(quote, content=content))

    def _annotate(self, kind: str, record: Payload) -> None:
        target_id = record[_TARGET_KEYS[kind]]
        if kind == "message_removed":
            self.remove(target_id)
            return
        post = self.by_id.get(target_id)
        if kind == "message_edited":
            if post:
                metadata = record.get("metadata", post.message.metadata)
                post.edit(record["content"], mentions_on(record), metadata, record["timestamp"])
            self._requote(target_id, post.message.content if post else record["content"])
        if not post:
            self._early.append(record)
            return
        post.version += 1
        if kind == "label_assigned":
            for label in record["labels"]:
                post.add_label(PlacedLabel(record["seq"], Label(*map(label.get, Label._fields)), record["applied_by"]))
        elif kind == "labels_superseded":
            for applied in msgspec.convert(record["labels"], list[AppliedLabel]):
                post.supersede(applied)
        elif kind == "form_closed":
            post.close()
        elif kind == "reaction_removed":
            post.reactions[record["reaction_id"]] = None
        elif kind == "reaction" and record["removed"]:
            post.reactions[record["id"]] = None
        elif kind == "reaction":
            post.reactions.setdefault(record["id"], (record["emoji"], record["user_id"]))
