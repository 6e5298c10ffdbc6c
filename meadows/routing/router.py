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
)
from meadows.events.stale import Stale
from meadows.protocol import EventName, Message, MessageType
from meadows.protocol.names import CHAT_TYPES, GENERAL
from meadows.protocol.room_events import caused_by, event_of_envelope, events_of_taking_back, room_events
from meadows.reader import Readers, Served
from meadows.routing import frames, loops
from meadows.routing.allowance import Allowance
from meadows.routing.bots import Bots
from meadows.routing.calls import Calls
from meadows.routing.connection import Connection, Outboxes
from meadows.routing.list_updates import ListUpdates
from meadows.routing.patterns import Patterns
from meadows.routing.rooms import Room, Rooms
from meadows.routing.subscribers import Subscribers

_REQUEST, _RESPONSE = MessageType.RPC_REQUEST, MessageType.RPC_RESPONSE


class Router:
    def __init__(self, readers: Readers, on_stale: Callable[[Stale], None]) -> None:
        self.outboxes = Outboxes()
        self.list_updates = ListUpdates(self.outboxes)
        self.rooms = Rooms(self.outboxes, self.list_updates)
        self.subscribers = Subscribers(self.rooms, on_stale)
        self.patterns = Patterns()
        self.bots = Bots(readers.has_seen)
        self.calls = Calls()
        self.allowances: defaultdict[str, Allowance] = defaultdict(Allowance)
        """By identity, so that reconnecting does not refill one."""
        self.chat_watchers: list[Callable[[Room, Message], None]] = []
        self._readers = readers

    def route(self, served: Served, sender: Connection | None) -> int | None:
        """For an RPC request, returns how many other connections it reached."""
        record = served.record
        if type(record) is GroupCreated:
            self.rooms.open(Room(served.group))
        room = self.rooms[served.group_id]
        if type(record) is LabelsAssigned:
            self.subscribers.route(room, served)
        elif type(record) is not Message:
            self._route_event(room, served)
        elif record.type in CHAT_TYPES:
            self._route_chat(room, served, record, sender)
        elif record.type is _REQUEST:
            reached = (self.subscribers.route(room, served) or set()) - {sender}
            if sender:
                self.calls.begin(record, sender, heard=bool(reached))
            return len(reached)
        elif event := event_of_envelope(record.type):
            self.tell_room(room, event, msgspec.Raw(served.line))
        else:
            call = self.calls.finish(record.reply_to) if record.type is _RESPONSE else None
            if self.subscribers.route(room, served, [call.caller] if call else ()) is None and call:
                call.caller.send(frames.message(served.line))
        return None

    def take_up_groups(self) -> None:
        """Give each group a room, at the start and after logs have been read again."""
        groups = {group.id: group for group in self._readers.groups()}
        routed_through = {room.id: room.group.last_seq for room in self.rooms.values()}
        for room in [room for room in self.rooms.values() if groups.get(room.id) is not room.group]:
            self.rooms.close(room)
        for group in groups.values():
            if group.id not in self.rooms:
                self.rooms.open(Room(group))
        if routed_through != {group.id: group.last_seq for group in groups.values()}:
            self.rooms.announce_listing()
            # Some records have never been routed. These subscribers get them by resuming from their positions.
            for subscription in self.subscribers:
                if subscription.is_over_history:
                    subscription.connection.end()

    def tell_room(self, room: Room, name: str, payload: object) -> None:
        self.outboxes.broadcast(room.listeners, frames.event(name, payload))

    def tell_everyone(self, name: str, payload: object) -> None:
        self.outboxes.broadcast(self.rooms.everyone, frames.event(name, payload))

    def announce_bots(self) -> None:
        self.list_updates.post(
            "bots",
            self.rooms.everyone,
            lambda: frames.event(EventName.BOT_LIST, {"bots": self.bots.listing()}),
        )

    def forget(self, connection: Connection) -> None:
        # A connection listens to general even if its joining could not be stored.
        self.rooms.depart(connection, *filter(None, [self.rooms.get(GENERAL)]))
        self.subscribers.remove_all(connection)
        self.patterns.remove_all(connection)
        if self.bots.unregister(connection):
            self.tell_everyone(EventName.BOT_UNREGISTERED, {"bot_name": connection.claims.name})
            self.announce_bots()

    def _route_chat(self, room: Room, served: Served, message: Message, sender: Connection | None) -> None:
        listeners, line = room.listeners, served.line
        # Posting needs no membership, and the sender gets its own message back all the same.
        outsider = sender is not None and sender not in listeners and sender in self.rooms.everyone
        audience = [*listeners, sender] if sender and outsider else listeners
        reached = self.subscribers.route(room, served, audience) if self.subscribers.matchers else None
        if reached is None:
            self.outboxes.broadcast(audience, frames.message(line))
        if "@" in message.content and (bot := self.bots.route(room, message, line, sender)):
            reached = {bot, *(reached or ())}
        if self.patterns.by_bot:
            reached = {*self.patterns.route(message), *(reached or ())}
        if reached and sender:
            loops.pass_on(sender, reached)
        for watch in self.chat_watchers:
            watch(room, message)

    def _route_event(self, room: Room, served: Served) -> None:
        match record := served.record:
            case MemberJoined() | MemberLeft():
                self.rooms.change_membership(room, record)
            case MessageRemoved():
                # Not only the room: anyone may have the text on screen, from a page or in another group's quote.
                for name, payload in room_events(msgspec.to_builtins(record), room.id):
                    self.tell_everyone(name, payload)
            case ReactionRemoved() if reaction := served.subject():
                envelope = msgspec.Raw(frames.extended(reaction.line, caused_by(record.seq, record.timestamp)))
                for name in events_of_taking_back(record.toggled):
                    self.tell_room(room, name, envelope)
            case GroupDeleted():
                self.rooms.close(room)
                for subscription in self.subscribers.windowed:
                    if subscription.window:  # Nobody can acknowledge these records any more.
                        subscription.window.acknowledge(room.id, record.seq)
                self.tell_everyone(EventName.GROUP_DELETED, {"group_id": room.id})
                self.rooms.announce_listing()
