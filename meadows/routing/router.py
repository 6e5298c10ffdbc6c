"""What each committed record sets off."""

from collections import defaultdict
from collections.abc import Callable

import msgspec

from meadows.events.records import (
    GroupCreated,
    GroupDeleted,
    LabelsAssigned,
    MemberJoined,
    MemberLeft,
    MessageRemoved,
    ReactionRemoved,
    Record,
)
from meadows.projections import pages
from meadows.projections.group import Group
from meadows.projections.roster import Roster
from meadows.projections.state import State
from meadows.protocol import EventName, Message, MessageType
from meadows.protocol.names import CHAT_TYPES, GENERAL
from meadows.routing import frames, loops
from meadows.routing.allowance import Allowance
from meadows.routing.bots import Bots
from meadows.routing.bulletins import Bulletins
from meadows.routing.calls import Calls
from meadows.routing.connection import Connection, Postbox
from meadows.routing.patterns import Patterns
from meadows.routing.rooms import Room, Rooms
from meadows.routing.subscribers import Subscribers


class Router:
    def __init__(self, state: State) -> None:
        self.postbox = Postbox()
        self.bulletins = Bulletins(self.postbox)
        self.rooms = Rooms(self.postbox, self.bulletins)
        self.subscribers = Subscribers(self.rooms)
        self.patterns = Patterns()
        self.bots = Bots(state.has_seen)
        self.calls = Calls()
        self.allowances: defaultdict[str, Allowance] = defaultdict(Allowance)
        """By identity, so that reconnecting does not refill one."""
        self.chat_watchers: list[Callable[[Room, Message], None]] = []
        for group in state.groups.values():
            if not group.deleted:
                self.rooms.open(Room(group, group.stream.last_seq, Roster(group.members)))

    def route(self, group: Group, record: Record, line: bytes, sender: Connection | None) -> int | None:
        """For an RPC request, returns how many other connections it reached."""
        if type(record) is GroupCreated:
            self.rooms.open(Room(group, record.seq, Roster()))
        room = self.rooms[group.id]
        room.last_seq = record.seq
        if type(record) is not Message:
            self._route_event(room, record, line)
        elif record.type in CHAT_TYPES:
            self._route_chat(room, record, line, sender)
        elif record.type is MessageType.RPC_REQUEST:
            reached = (self.subscribers.route(room, record, line) or set()) - {sender}
            if sender:
                self.calls.begin(record, sender, heard=bool(reached))
            return len(reached)
        elif record.type is MessageType.REACTION:
            self.tell_room(room, EventName.REACTION_ADDED, msgspec.Raw(line))
        else:
            call = self.calls.finish(record.reply_to) if record.type is MessageType.RPC_RESPONSE else None
            if self.subscribers.route(room, record, line, [call.caller] if call else ()) is None and call:
                call.caller.send(frames.message(line))
        return None

    def tell_room(self, room: Room, name: str, payload: object) -> None:
        self.postbox.broadcast(room.listeners, frames.event(name, payload))

    def tell_everyone(self, name: str, payload: object) -> None:
        self.postbox.broadcast(self.rooms.everyone, frames.event(name, payload))

    def announce_bots(self) -> None:
        self.bulletins.post(
            "bots",
            self.rooms.everyone,
            lambda: frames.event(EventName.BOT_LIST, {"bots": self.bots.listing()}),
        )

    def forget(self, connection: Connection) -> None:
        # One whose joining could not be stored still listens to general.
        self.rooms.depart(connection, *filter(None, [self.rooms.get(GENERAL)]))
        for name in list(connection.subscriptions):
            self.subscribers.remove(connection, name)
        self.patterns.remove_all(connection)
        if self.bots.unregister(connection):
            self.tell_everyone(EventName.BOT_UNREGISTERED, {"bot_name": connection.claims.name})
            self.announce_bots()

    def _route_chat(self, room: Room, message: Message, line: bytes, sender: Connection | None) -> None:
        listeners = room.listeners
        # Posting needs no membership, and the sender gets its own message back all the same.
        outsider = sender is not None and sender not in listeners and sender in self.rooms.everyone
        audience = [*listeners, sender] if sender and outsider else listeners
        reached = self.subscribers.route(room, message, line, audience) if self.subscribers.matchers else None
        if reached is None:
            self.postbox.broadcast(audience, frames.message(line))
        if "@" in message.content and (bot := self.bots.route(room, message, line, sender)):
            reached = {bot, *(reached or ())}
        if self.patterns.by_bot:
            reached = {*self.patterns.route(message), *(reached or ())}
        if reached and sender:
            loops.pass_on(sender, reached)
        for watch in self.chat_watchers:
            watch(room, message)

    def _route_event(self, room: Room, record: Record, line: bytes) -> None:
        match record:
            case LabelsAssigned():
                self.subscribers.route(room, record, line)
            case MemberJoined() | MemberLeft():
                self.rooms.change_membership(room, record)
            case MessageRemoved():
                payload = {"message_id": record.message_id, "group_id": room.id, "seq": record.seq}
                self.tell_room(room, EventName.MESSAGE_REMOVED, payload)
            case ReactionRemoved():
                reaction = pages.as_removed(room.group.stream.line(room.group.seq_of(record.reaction_id)))
                envelope = msgspec.Raw(frames.extended(reaction, {"cause_seq": record.seq}))
                removed = (EventName.REACTION_REMOVED, EventName.REACTION_REMOVED_EVENT)
                for name in (EventName.REACTION_TOGGLED,) if record.toggled else removed:
                    self.tell_room(room, name, envelope)
            case GroupDeleted():
                self.rooms.close(room)
                for subscription in self.subscribers.windowed:
                    if subscription.window:  # nobody can acknowledge these records any more
                        subscription.window.acknowledge(room.id, record.seq)
                self.tell_everyone(EventName.GROUP_DELETED, {"group_id": room.id})
                self.rooms.announce_listing()
