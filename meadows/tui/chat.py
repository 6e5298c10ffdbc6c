"""What the terminal client knows of the hub, kept up to date from the SDK's events. Nothing here draws."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from meadows.client import MeadowClient, Receipt, Refusal
from meadows.protocol import EventName
from meadows.protocol.names import CHAT_TYPES, GENERAL
from meadows.protocol.refusal import shown
from meadows.tui.conversation import Conversation, Payload, Post

TYPING_SECONDS = 3.0
_NOT_ROOM_LABELS = {"!=": [{"var": "origin"}, "meadows"]}


class Chat:
    def __init__(
        self, url: str, token: str, group_id: str, changed: Callable[[], None], complain: Callable[[str], None]
    ) -> None:
        self.client = client = MeadowClient(url, token, log=self._note)
        self.user_id, self.name = (client.claims.sub, client.claims.name) if client.claims else ("", "")
        self.mention = re.compile(rf"(?<![\w@/])@{re.escape(self.name)}(?![\w-])", re.IGNORECASE)
        self.conversation = Conversation(group_id)
        self.groups: dict[str, Payload] = {}
        self.joined: set[str] = set()
        self.unread: Counter[str] = Counter()
        self.mentioned_in: set[str] = set()
        self.members: list[Payload] = []
        self.bots: list[Payload] = []
        self.unsent: dict[Receipt[Payload], str] = {}
        self.trouble = f"Connecting to {url}."
        """Why there is no connection."""
        self._typing_until: dict[str, float] = {}
        self._typed_at = 0.0
        self._fetching: Receipt[Payload] | None = None
        self._missed_after: int | None = None
        self._catching_up: asyncio.Task[None] | None = None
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
            EventName.LABEL_ASSIGNED: self._fold,
            EventName.MESSAGE_REMOVED: self._fold,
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
            self._stop_catching_up()

    def open(self, group_id: str) -> None:
        """Joins it if need be."""
        if group_id not in self.groups:
            raise Refusal("unknown_group", f"There is no group {shown(group_id)}. Make it with /create.")
        self._stop_catching_up()
        self.conversation, self.members, self._typing_until = Conversation(group_id), [], {}
        self._fetching = self._missed_after = None
        self.unread.pop(group_id, None)
        self.mentioned_in.discard(group_id)
        # In this order, each label is in the page or comes live.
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
        if self._fetching or not (conversation.has_older and conversation.posts and self.client.connected):
            return
        oldest = conversation.posts[0]

        def arrived(page: Receipt[Payload]) -> None:
            self._fetching = None
            if not page.error and conversation.posts[0] is oldest:
                conversation.add_page(page.value)

        self._fetching = self.client.fetch(EventName.FETCH_HISTORY, group_id=self.group_id, before=oldest.message.seq)
        self._watch(self._fetching).when_done(arrived)

    def _watch(self, receipt: Receipt[Payload]) -> Receipt[Payload]:
        def finished(_: object) -> None:
            if getattr(receipt.error, "code", "") != "closed":  # what is unsent at exit is printed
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

    def _note(self, message: str, level: str) -> None:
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
        if self._missed_after is None and self.group_id in self.groups:
            self.open(self.group_id)
        elif self.group_id not in self.joined:
            self._fall_back(f"There is no group {shown(self.group_id)} for you to open.")
        elif self._missed_after is not None:
            self.request(EventName.JOIN_GROUP, group_id=self.group_id)
            self._catching_up = asyncio.create_task(self._catch_up(self._missed_after))

    def _disconnected(self) -> None:
        self._stop_catching_up()
        if self._missed_after is None and self.conversation.is_loaded:
            self._missed_after = self.conversation.last_seq

    async def _catch_up(self, after: int) -> None:
        """The client itself resumes messages and reactions, but not labels."""
        with suppress(Refusal):  # the group is gone, which has its own event
            async for record in self.client.history(self.group_id, after=after):
                self._handle(self.conversation.fold, record)
            self._missed_after = None

    def _stop_catching_up(self) -> None:
        if self._catching_up:
            self._catching_up.cancel()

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
            if page["last_seq"] < self.conversation.last_seq:  # the hub was restored from a backup
                self.conversation = Conversation(self.group_id)
            if not self.conversation.is_loaded:
                self.conversation.add_page(page)

    def _left(self, about: Payload, why: str | None = None) -> None:
        self.joined.discard(about["group_id"])
        self.unread.pop(about["group_id"], None)
        self.mentioned_in.discard(about["group_id"])
        if about["group_id"] == self.group_id:
            self._fall_back(why)

    def _deleted(self, about: Payload) -> None:
        self.groups.pop(about["group_id"], None)
        self._left(about, f"The group {about['group_id']} was deleted.")

    def _members_updated(self, update: Payload) -> None:
        self.joined.add(update["group_id"])  # only members are told, and one may have joined from another device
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
        elif message["user_id"] != self.user_id:
            self.unread[group_id] += 1
            is_reply = message.get("quoted_message", {}).get("user_id") == self.user_id
            if is_reply or message["is_everyone"] or self.mention.search(message["content"]):
                self.mentioned_in.add(group_id)

    def _fold(self, frame: Payload) -> None:
        if frame["group_id"] == self.group_id:
            self.conversation.fold(frame)
