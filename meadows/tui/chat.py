"""What the terminal client knows of the hub, kept up to date from the SDK's events. Nothing here draws."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from meadows.client import MeadowClient, Payload, Receipt, Refusal
from meadows.protocol import EventName, Message
from meadows.protocol.mentions import mentions_on
from meadows.protocol.names import CHAT_TYPES, GENERAL
from meadows.protocol.positions import Position
from meadows.protocol.refusal import shown
from meadows.tui.conversation import Conversation
from meadows.tui.directory import Directory
from meadows.tui.naming import handles
from meadows.tui.notices import Notices
from meadows.tui.paging import Paging
from meadows.tui.posts import Post
from meadows.tui.requests import Requests
from meadows.tui.unread import ReadPositions

TYPING_SECONDS = 3.0
_NOT_ROOM_LABELS = {"!=": [{"var": "origin"}, "meadows"]}


class Chat:
    def __init__(
        self,
        url: str,
        token: str,
        group_id: str,
        changed: Callable[[], None],
        complain: Callable[[str], None],
        inform: Callable[[str], None],
    ) -> None:
        self.client = client = MeadowClient(url, token, log=self._show_warning)
        self.user_id = client.id
        self.directory = directory = Directory(self.user_id)
        self.conversation = Conversation(group_id)
        self.is_private = False
        """Of the group on screen. It outlasts the group's entry in the directory."""
        self.shut_out_reason = ""
        """Why the user is no longer in the private group on screen."""
        self.notices = Notices()
        self.requests = Requests(changed, complain)
        self.read_positions = ReadPositions(client, self.requests, group_id)
        self.paging = Paging(client, self.requests, self.conversation)
        self.offline_reason = f"Connecting to {url}."
        """Why there is no connection."""
        self._typing_until: dict[str, float] = {}
        self._typed_at = 0.0
        self._opening: Receipt[Payload] | None = None
        self._changed = changed
        self._complain = complain
        self._inform = inform

        handlers: dict[str, Callable[..., None]] = {
            "connect": self._connected,
            "disconnect": self._disconnected,
            "rewound": self._rewound,
            EventName.AUTHENTICATED: lambda about: directory.signed_in(about["memberships"]),
            EventName.BOT_AUTHENTICATED: lambda about: directory.signed_in(about["groups"]),
            EventName.GROUP_LIST: directory.listed,
            EventName.GROUP_CREATED: directory.created,
            EventName.GROUP_DELETED: self._deleted,
            EventName.JOINED_GROUP: self._entered,
            EventName.LEFT_GROUP: self._left,
            EventName.MEMBER_ADDED: self._added,
            EventName.USER_JOINED: self._someone_joined,
            EventName.MEMBERS_UPDATED: directory.members_listed,
            EventName.BOT_LIST: directory.bots_listed,
            EventName.BOT_NOT_FOUND: lambda data: complain(data["message"]),
            EventName.BOT_STATUS: self._bot_status,
            EventName.USER_TYPING: self._someone_types,
            EventName.MESSAGE: self._heard,
            EventName.LABEL_ASSIGNED: partial(self._fold, event="label_assigned"),
            EventName.MESSAGE_EDITED: self._edited,
            EventName.UNREAD: self.read_positions.take,
            EventName.MENTIONED: self._mentioned,
            EventName.LABELS_SUPERSEDED: partial(self._fold, event="labels_superseded"),
            EventName.FORM_CLOSED: partial(self._fold, event="form_closed"),
            EventName.MESSAGE_STREAMING: self._streaming,
            EventName.STREAM_BROKEN: self._stream_broken,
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
        return [user_id for user_id, until in self._typing_until.items() if until > time.monotonic()]

    async def run(self) -> None:
        """Until cancelled. Raises Refusal if the hub turns the token down."""
        await self.client.connect()
        await self.client.wait()

    def open(self, group_id: str, at: Message | None = None) -> None:
        """At that message, or else at the newest. It joins an open group if need be, but never a private one."""
        if group_id not in self.directory.groups:
            raise Refusal("unknown_group", f"There is no group {shown(group_id)}. Make it with /create.")
        if not self.directory.can_read(group_id):
            raise Refusal("private", f"{group_id} is private. /join {group_id} takes you in, and its members see that.")
        self._begin(group_id, sought=at)
        self.is_private = self.directory.is_private(group_id)
        # Subscribing comes before joining, so that each label is either in the page or comes live.
        self.client.register_label_subscription("labels", _NOT_ROOM_LABELS, group_id=group_id)
        if self.client.connected:  # A join that waited in the outbox could undo a moderator's removal.
            self.request(EventName.JOIN_GROUP, group_id=group_id)
        self._changed()

    def join(self, group_id: str) -> None:
        if self.directory.is_private(group_id) and group_id not in self.directory.joined:
            self.open_after(EventName.JOIN_GROUP, then=group_id, group_id=group_id)
        else:
            self.open(group_id)

    def open_after(self, event: str, then: str | None = None, **payload: Any) -> None:
        """Sends the event, and opens the group `then`, or else the one that the hub's answer names."""

        def answered(ack: Payload | None) -> None:
            if receipt is self._opening:
                self._opening = None
                if ack and self.directory.can_read(group_id := then or ack["group_id"]):
                    self.open(group_id)

        self._opening = receipt = self.client.post(event, payload)
        self.requests.follow(receipt, answered)

    def send(self, text: str, to: list[str], quoted: Post | None) -> Receipt[Payload]:
        """With no connection, it waits in the client's outbox."""
        if self._opening:  # The text is meant for the group that is coming, which may be more private than this one.
            raise Refusal("opening", "Not sent: another conversation is about to open. Press Enter when it has.")
        if self.shut_out_reason:
            raise Refusal("shut_out", f"Not sent. {self.shut_out_reason}")
        if self.is_private and (outsiders := [each for each in to if self.directory.lacks(self.group_id, each)]):
            raise Refusal("not_a_member", f"Not sent: {self._handles(*outsiders)} cannot see this group. Try /dm.")
        return self.client.send(text, self.group_id, quoted.message.id if quoted else None, to=to or None)

    def request(self, event: str, **payload: Any) -> None:
        self.requests.follow(self.client.post(event, payload))

    def announce_typing(self) -> None:
        if self.client.connected and (now := time.monotonic()) > self._typed_at + TYPING_SECONDS / 2:
            self._typed_at = now
            self.client.post(EventName.TYPING, {"group_id": self.group_id})

    def _begin(self, group_id: str, shut_out: str = "", sought: Message | None = None) -> None:
        self.conversation, self.shut_out_reason, self._typing_until = Conversation(group_id, sought), shut_out, {}
        self.paging = Paging(self.client, self.requests, self.conversation)
        self.read_positions.look_at(group_id)

    def _handles(self, *user_ids: str) -> str:
        return handles(user_ids, self.directory.people)

    def _handle(self, handler: Callable[..., None], *payload: Payload) -> None:
        handler(*payload)
        self._changed()

    def _show_warning(self, message: str, level: str) -> None:
        if level not in ("WARNING", "ERROR"):
            return
        if self.client.connected:
            self._complain(message)
        else:
            self.offline_reason = message
            self._changed()

    def _connected(self) -> None:
        directory, is_member = self.directory, self.group_id in self.directory.joined
        may_enter = is_member or (directory.can_read(self.group_id) and not self.is_private)
        if may_enter and not self.conversation.is_loaded:
            self.open(self.group_id)
        elif is_member:
            self.request(EventName.JOIN_GROUP, group_id=self.group_id)  # The answer says who is here now.
            self.requests.follow(self._refresh_quotes(self.conversation))
        elif self.is_private:
            self._lose_group(self.shut_out_reason or f"You are no longer in {self.group_id}.")
        else:
            self._lose_group(f"There is no group {shown(self.group_id)} for you to open.")
        self.read_positions.count_afresh()

    def _disconnected(self) -> None:
        self.notices.forget_waiting()
        for post in self.conversation.posts:
            post.break_off()

    def _rewound(self, to: Payload) -> None:
        if to["group_id"] == self.group_id:
            self._begin(self.group_id)

    async def _refresh_quotes(self, conversation: Conversation) -> None:
        """A quoted message may be in another group, so this group's history need not show that it has changed."""
        with suppress(Refusal):  # The group is gone, and an event of its own says so.
            for record in await self.client.fetch_messages(conversation.quoting_elsewhere(), conversation.group_id):
                conversation.fold(record)

    def _lose_group(self, why: str) -> None:
        """From a private group there is no falling back, or what is being typed would go to everyone."""
        if self.is_private:
            self._begin(self.group_id, shut_out=why)
            self.directory.left(self.group_id)
            self.client.unregister_label_subscription("labels")
            return
        self._inform(why)
        if self.group_id != GENERAL and GENERAL in self.directory.groups:
            self.open(GENERAL)

    def _entered(self, page: Payload) -> None:
        self.directory.members_listed(page)
        # Signing in brings a page too, but `open` is about to replace the conversation that it would fill.
        if page["group_id"] == self.group_id and self.client.connected and not self.conversation.is_loaded:
            if self.conversation.sought:
                self.paging.around_the_hit()
            else:
                self.conversation.add_page(page)
                self.read_positions.saw(Position(page["last_seq"], page["timestamp"]))

    def _added(self, about: Payload) -> None:
        self.directory.joined.add(group_id := about["group_id"])
        self._inform(f"{self._handles(about['added_by'])} added you to {group_id}.")
        if group_id == self.group_id:
            self.open(group_id)

    def _someone_joined(self, who: Payload) -> None:
        if self.directory.is_private(who["group_id"]):
            self._inform(f"{self._handles(who['user_id'])} is now in {who['group_id']}, and can read all of it.")

    def _left(self, about: Payload) -> None:
        who = f"{self._handles(about['removed_by'])} removed you from" if "removed_by" in about else "You left"
        self._drop(about["group_id"], f"{who} {about['group_id']}.")

    def _deleted(self, about: Payload) -> None:
        self.directory.groups.pop(about["group_id"], None)
        self._drop(about["group_id"], f"The group {about['group_id']} was deleted.")

    def _drop(self, group_id: str, why: str) -> None:
        was_member = group_id in self.directory.joined
        self.directory.left(group_id)
        self.read_positions.unread.pop(group_id, None)
        if group_id == self.group_id:
            self._lose_group(why)
        elif was_member:
            self._inform(why)
        self.requests.follow(self._refresh_quotes(self.conversation))

    def _someone_types(self, who: Payload) -> None:
        if who["group_id"] == self.group_id and who["user_id"] != self.user_id:
            self.directory.people.learn(who["user_id"], who["username"])
            self._typing_until[who["user_id"]] = time.monotonic() + TYPING_SECONDS

    def _heard(self, message: Payload) -> None:
        group_id = message["group_id"]
        if message["type"] not in CHAT_TYPES:
            return
        self.directory.people.learn(message["user_id"], message.get("username"))
        if group_id == self.group_id:
            self._typing_until.pop(message["user_id"], None)
            self.conversation.fold(message)
            if not self.conversation.newer_than:
                self.read_positions.saw(Position(message["seq"], message["timestamp"]))
        elif message["user_id"] != self.user_id and not message["removed"]:
            self.read_positions.unread[group_id].add(message["seq"], is_mention=self._is_for_user(message))

    def _is_for_user(self, message: Payload) -> bool:
        return bool(
            "to" in message
            or self.directory.partner_in(message["group_id"])
            or message.get("quoted_message", {}).get("user_id") == self.user_id
            or message["is_everyone"]
            or any(each.is_of(self.user_id) for each in mentions_on(message))
        )

    def _mentioned(self, about: Payload) -> None:
        self.read_positions.unread[about["group_id"]].add(about["seq"], is_mention=True)

    def _edited(self, frame: Payload) -> None:
        self._fold(frame, event="message_edited")
        if self.read_positions.unread[frame["group_id"]].mentions:
            self.read_positions.recount(frame["group_id"])

    def _removed(self, frame: Payload) -> None:
        self.read_positions.recount(frame["group_id"])
        if frame["group_id"] == self.group_id:
            self.conversation.fold({**frame, "event": "message_removed"})
        else:
            self.conversation.remove(frame["message_id"])  # It may be quoted here.

    def _streaming(self, piece: Payload) -> None:
        if piece["group_id"] == self.group_id:
            self._typing_until.pop(piece["user_id"], None)
            self.conversation.add_piece(piece, datetime.now(UTC).isoformat())

    def _stream_broken(self, about: Payload) -> None:
        if post := self.conversation.by_id.get(about["id"]):
            post.break_off()

    def _bot_status(self, notice: Payload) -> None:
        is_in_sight = any(post.message.id == notice["message_id"] for post in self.conversation.posts[-1:])
        if self.notices.hear(notice) and not is_in_sight:
            is_direct = self.directory.partner_in(notice["group_id"])
            self._complain(notice["message"] if is_direct else f"In {notice['group_id']}: {notice['message']}")

    def _fold(self, frame: Payload, **kind: str) -> None:
        if frame["group_id"] == self.group_id:
            self.conversation.fold({**frame, **kind})
