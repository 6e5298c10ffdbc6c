"""What the terminal client knows of the hub, kept up to date from the SDK's events. Nothing here draws."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from meadows.client import MeadowClient, Receipt, Refusal
from meadows.protocol import EventName
from meadows.protocol.names import CHAT_TYPES, GENERAL
from meadows.protocol.positions import Position
from meadows.protocol.refusal import shown
from meadows.tui import catching_up
from meadows.tui.conversation import Conversation, Payload, Post
from meadows.tui.unread import Unread

TYPING_SECONDS = 3.0
_NOT_ROOM_LABELS = {"!=": [{"var": "origin"}, "meadows"]}


class Chat:
    def __init__(
        self, url: str, token: str, group_id: str, changed: Callable[[], None], complain: Callable[[str], None]
    ) -> None:
        self.client = client = MeadowClient(url, token, log=self._show_warning)
        self.user_id, self.name = (client.claims.sub, client.claims.name) if client.claims else ("", "")
        self.mention = re.compile(rf"(?<![\w@/])@{re.escape(self.name)}(?![\w-])", re.IGNORECASE)
        self.conversation = Conversation(group_id)
        self.groups: dict[str, Payload] = {}
        self.joined: set[str] = set()
        self.unread: defaultdict[str, Unread] = defaultdict(Unread)
        self.members: list[Payload] = []
        self.bots: list[Payload] = []
        self.unsent: dict[Receipt[Payload], str] = {}
        self.trouble = f"Connecting to {url}."
        """Why there is no connection."""
        self._typing_until: dict[str, float] = {}
        self._typed_at = 0.0
        self._older_page: Receipt[Payload] | None = None
        self._is_catching_up = False
        self._resume_from: Position | None = None
        """Where the conversation stood when the connection was lost. With none, it is read afresh."""
        self._newest_unread: dict[str, Position] = {}
        """By group, as it was when the connection was lost, until the hub has said whether it still has it."""
        self._reads: set[asyncio.Task[None]] = set()
        self._changed = changed
        self._complain = complain

        handlers: dict[str, Callable[..., None]] = {
            "connect": self._connected,
            "disconnect": self._disconnected,
            EventName.AUTHENTICATED: lambda about: self._signed_in(about["memberships"]),
            EventName.BOT_AUTHENTICATED: lambda about: self._signed_in(about["groups"]),
            EventName.GROUP_LIST: self._listed,
            EventName.GROUP_CREATED: lambda group: self.groups.update({group["id"]: group}),
            EventName.GROUP_DELETED: self._deleted,
            EventName.JOINED_GROUP: self._entered,
            EventName.LEFT_GROUP: self._left,
            EventName.MEMBERS_UPDATED: self._members_updated,
            EventName.BOT_LIST: self._bots_listed,
            EventName.BOT_NOT_FOUND: lambda data: complain(data["message"]),
            EventName.USER_TYPING: self._someone_types,
            EventName.MESSAGE: self._heard,
            EventName.LABEL_ASSIGNED: lambda frame: self._fold({**frame, "event": "label_assigned"}),
            EventName.MESSAGE_REMOVED: self._removed,
            EventName.REACTION_ADDED: self._fold,
            EventName.REACTION_TOGGLED: self._fold,
            EventName.REACTION_REMOVED: self._fold,
        }
        for event, handler in handlers.items():
            client.on(event, partial(self._handle, handler), inline=True)

    @property
    def group_id(self) -> str:
        return self.conversation.group_id

    @property
    def typing(self) -> list[str]:
        return [name for name, until in self._typing_until.items() if until > time.monotonic()]

    async def run(self) -> None:
        """Until cancelled. Raises Refusal if the hub turns the token down."""
        try:
            await self.client.connect()
            await self.client.wait()
        finally:
            self._cancel_reads()

    def open(self, group_id: str) -> None:
        """Joins it if need be."""
        if group_id not in self.groups:
            raise Refusal("unknown_group", f"There is no group {shown(group_id)}. Make it with /create.")
        self.conversation, self.members, self._typing_until = Conversation(group_id), [], {}
        self._older_page = self._resume_from = None
        self._is_catching_up = False
        self.unread.pop(group_id, None)
        # Subscribing comes before joining, so that each label is either in the page or comes live.
        self.client.register_label_subscription("labels", _NOT_ROOM_LABELS, group_id=group_id)
        self.request(EventName.JOIN_GROUP, group_id=group_id)
        self._changed()

    def create(self, name: str) -> None:
        receipt = self.request(EventName.CREATE_GROUP, group_id=name, name=name)
        receipt.when_done(lambda _: None if receipt.error else self.open(receipt.value["group_id"]))

    def send(self, text: str, quoted: Post | None) -> Receipt[Payload]:
        """With no connection, it waits in the client's outbox."""
        receipt = self.client.send(text, self.group_id, quoted.message.id if quoted else None)
        self.unsent[receipt] = text
        self._watch(receipt)
        return receipt

    def request(self, event: str, **payload: Any) -> Receipt[Payload]:
        return self._watch(self.client.post(event, payload))

    def announce_typing(self) -> None:
        if self.client.connected and (now := time.monotonic()) > self._typed_at + TYPING_SECONDS / 2:
            self._typed_at = now
            self.client.post(EventName.TYPING, {"group_id": self.group_id})

    def fetch_older(self) -> None:
        conversation = self.conversation
        if self._older_page or not (conversation.has_older and conversation.posts and self.client.connected):
            return
        oldest = conversation.posts[0]

        def arrived(page: Receipt[Payload]) -> None:
            self._older_page = None
            if not page.error and conversation.posts[0] is oldest:
                conversation.add_page(page.value)

        self._older_page = self.client.fetch(EventName.FETCH_HISTORY, group_id=self.group_id, before=oldest.message.seq)
        self._watch(self._older_page).when_done(arrived)

    def _watch(self, receipt: Receipt[Payload]) -> Receipt[Payload]:
        def finished(_: object) -> None:
            if getattr(receipt.error, "code", "") != "closed":  # What is unsent at exit is kept, to be printed.
                self.unsent.pop(receipt, None)
                if receipt.error:
                    self._complain(str(receipt.error))
                self._changed()

        receipt.watched = True
        receipt.when_done(finished)
        return receipt

    def _handle(self, handler: Callable[..., None], *payload: Payload) -> None:
        handler(*payload)
        self._changed()

    def _show_warning(self, message: str, level: str) -> None:
        if level not in ("WARNING", "ERROR"):
            return
        if self.client.connected:
            self._complain(message)
        else:
            self.trouble = message
            self._changed()

    def _signed_in(self, memberships: list[str]) -> None:
        self.joined = set(memberships)

    def _connected(self) -> None:
        if self._resume_from is None and self.group_id in self.groups:
            self.open(self.group_id)
        elif self.group_id not in self.joined:
            self._fall_back(f"There is no group {shown(self.group_id)} for you to open.")
        elif self._resume_from is not None:
            self.request(EventName.JOIN_GROUP, group_id=self.group_id)
            self._start_read(self._catch_up, self.conversation, self._resume_from)
        for group_id in self.unread.keys() - self.joined:
            del self.unread[group_id]
        for group_id in self._newest_unread:
            self._start_read(self._check_unread, group_id)

    def _disconnected(self) -> None:
        self._cancel_reads()
        # A conversation that was still catching up may have holes, or records from two histories.
        is_whole = self.conversation.is_loaded and not self._is_catching_up
        self._resume_from, self._is_catching_up = self.conversation.position if is_whole else None, True
        newest = {group_id: unread.messages[-1] for group_id, unread in self.unread.items() if unread.messages}
        self._newest_unread = newest | self._newest_unread

    async def _catch_up(self, conversation: Conversation, position: Position) -> None:
        if await catching_up.rewound_to(self.client, conversation.group_id, position) is None:
            await catching_up.fold_missed(self.client, conversation, position.seq, self._changed)
            await catching_up.refresh_quotes(self.client, conversation)
        elif conversation is self.conversation:
            self.open(self.group_id)
        self._is_catching_up = False

    async def _check_unread(self, group_id: str) -> None:
        position = self._newest_unread[group_id]
        seq = await catching_up.rewound_to(self.client, group_id, position) if group_id in self.joined else None
        if seq is not None:
            self.unread[group_id].rewind(seq, position.timestamp)
        del self._newest_unread[group_id]

    def _start_read(self, read: Callable[..., Coroutine[None, None, None]], *arguments: object) -> None:
        async def run() -> None:
            with suppress(Refusal):  # The group is gone, and an event of its own says so.
                await read(*arguments)
            self._changed()

        self._reads.add(task := asyncio.create_task(run()))
        task.add_done_callback(self._reads.discard)

    def _cancel_reads(self) -> None:
        for task in self._reads:
            task.cancel()

    def _fall_back(self, why: str | None = None) -> None:
        if why:
            self._complain(why)
        if self.group_id != GENERAL and GENERAL in self.groups:
            self.open(GENERAL)

    def _listed(self, listing: Payload) -> None:
        self.groups = {group["id"]: group for group in listing["groups"]}

    def _bots_listed(self, listing: Payload) -> None:
        self.bots = listing["bots"]

    def _entered(self, page: Payload) -> None:
        self.joined.add(page["group_id"])
        if page["group_id"] == self.group_id:
            self.members = page["members"]
            # Signing in brings a page too, but `open` is about to replace the conversation that it would fill.
            if self.client.connected and not self.conversation.is_loaded:
                self.conversation.add_page(page)

    def _left(self, about: Payload, why: str | None = None) -> None:
        self.joined.discard(about["group_id"])
        self.unread.pop(about["group_id"], None)
        if about["group_id"] == self.group_id:
            self._fall_back(why)

    def _deleted(self, about: Payload) -> None:
        self.groups.pop(about["group_id"], None)
        self._left(about, f"The group {about['group_id']} was deleted.")
        self._start_read(catching_up.refresh_quotes, self.client, self.conversation)

    def _members_updated(self, update: Payload) -> None:
        self.joined.add(update["group_id"])  # Only members are told, so this shows a join on another device.
        if update["group_id"] == self.group_id:
            self.members = update["members"]

    def _someone_types(self, who: Payload) -> None:
        if who["group_id"] == self.group_id and who["user_id"] != self.user_id:
            self._typing_until[who["username"]] = time.monotonic() + TYPING_SECONDS

    def _heard(self, message: Payload) -> None:
        group_id = message["group_id"]
        if message["type"] not in CHAT_TYPES:
            return
        if group_id == self.group_id:
            self._typing_until.pop(message.get("username", ""), None)
            self.conversation.fold(message)
        elif message["user_id"] != self.user_id and not message["removed"]:
            is_reply = message.get("quoted_message", {}).get("user_id") == self.user_id
            is_mention = bool(is_reply or message["is_everyone"] or self.mention.search(message["content"]))
            self.unread[group_id].add(Position(message["seq"], message["timestamp"]), is_mention=is_mention)

    def _removed(self, frame: Payload) -> None:
        if frame["group_id"] == self.group_id:
            self.conversation.fold({**frame, "event": "message_removed"})
        else:
            self.conversation.remove(frame["message_id"])  # It may be quoted here.

    def _fold(self, frame: Payload) -> None:
        if frame["group_id"] == self.group_id:
            self.conversation.fold(frame)
