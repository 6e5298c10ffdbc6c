"""What each committed record sets off."""

from collections.abc import Callable, Collection

import msgspec

from meadows.events.records import (
    CommandDone,
    FormClosed,
    FormResult,
    GroupCreated,
    GroupDeleted,
    LabelsAssigned,
    LabelsSuperseded,
    MemberJoined,
    MemberLeft,
    MessageEdited,
    MessageRemoved,
    ReactionRemoved,
)
from meadows.events.stale import Stale
from meadows.protocol import EventName, Message, MessageType
from meadows.protocol.names import CHAT_TYPES, GENERAL
from meadows.protocol.room_events import caused_by, event_of_envelope, events_of_taking_back, room_events
from meadows.reader import EVERYONE, Readers, Served
from meadows.routing import frames
from meadows.routing.allowance import Allowances
from meadows.routing.bots import Bots
from meadows.routing.calls import Calls
from meadows.routing.causes import Causes
from meadows.routing.connection import Connection, Outboxes
from meadows.routing.group_lists import GroupLists
from meadows.routing.inboxes import Inboxes
from meadows.routing.list_updates import ListUpdates
from meadows.routing.patterns import Patterns
from meadows.routing.providers import Providers
from meadows.routing.room import Room
from meadows.routing.rooms import Rooms
from meadows.routing.streams import Streams
from meadows.routing.subscribers import Subscribers

_BOT, _REQUEST, _RESPONSE = MessageType.BOT, MessageType.RPC_REQUEST, MessageType.RPC_RESPONSE


class Router:
    def __init__(self, readers: Readers, providers: Providers, on_stale: Callable[[Stale], None]) -> None:
        self.outboxes = Outboxes()
        self.list_updates = ListUpdates(self.outboxes)
        self.rooms = Rooms(self.outboxes, self.list_updates)
        self.group_lists = GroupLists(self.rooms, self.list_updates)
        self.subscribers = Subscribers(self.rooms, on_stale)
        self.patterns = Patterns()
        self.bots = Bots(readers.people)
        self.causes = Causes()
        self.inboxes = Inboxes(readers, self.rooms, self.bots, self.causes)
        self.streams = Streams(self.rooms)
        self.calls = Calls()
        self.allowances = Allowances()
        self.chat_watchers: list[Callable[[Served, Message, Connection | None], None]] = []
        """They are told of each chat message that may concern someone in particular."""
        self.tell_elsewhere: Callable[[str, str, bytes], None] = lambda user_id, group_id, frame: None
        """Sends a frame about a group to an identity's connections on other hubs."""
        self._readers = readers
        self._providers = providers

    def route(self, served: Served, sender: Connection | None) -> int | None:
        """For an RPC request, returns how many of its provider's connections it reached."""
        record = served.record
        if type(record) is not Message:
            if type(record) is GroupCreated:
                self.rooms.open(Room(served.group))
            elif type(record) is LabelsAssigned:
                self.subscribers.route(self.rooms[served.group_id], served)
            else:
                self._route_event(self.rooms[served.group_id], served)
            return None
        room = self.rooms[served.group_id]
        if record.type in CHAT_TYPES:
            self._route_chat(room, served, record, sender)
        elif record.type is _REQUEST:
            return self._route_request(room, served, record, sender)
        elif record.type is _RESPONSE:
            self._route_response(room, served, record)
        elif event := event_of_envelope(record.type):
            frame = frames.new_message(served.line, frames.prefix(event))
            self.outboxes.broadcast(self.rooms.listeners_in(room, served.audience), frame)
        else:
            self._prompt(self.subscribers.route(room, served) or (), record)
            self.inboxes.note_answer(record)
        return None

    def provider_of(self, request_id: str) -> str | None:
        """For a call that is no longer open, as after a restart, it is whoever would be chosen now."""
        if (call := self.calls.open.get(request_id)) and call.provider:
            return call.provider
        served = self._readers.served(request_id)
        if not (served and isinstance(request := served.record, Message) and request.type is _REQUEST):
            return None
        return self._providers.choose(request, *self.subscribers.matching(self.rooms[served.group_id], served))[0]

    def take_up_groups(self) -> None:
        """Give each group a room, at the start and after logs have been read again."""
        groups = {group.id: group for group in self._readers.groups()}
        routed_through = {room.id: room.group.last_seq for room in self.rooms.values()}
        for room in [room for room in self.rooms.values() if groups.get(room.id) is not room.group]:
            self.rooms.close(room)
        has_unrouted = False
        for group in [group for group in groups.values() if group.id not in self.rooms]:
            self.rooms.open(room := Room(group))
            if self.rooms.everyone:
                seq = routed_through.get(group.id, 0)
                has_unrouted |= self._readers.has_routable_after(group.id, seq)
                for removal in self._readers.removals_after(group.id, seq) if seq else ():
                    self._route_event(room, removal)
        if routed_through.keys() != groups.keys():
            self.group_lists.announce()
        # After a lost connection every client resumes by position, and so gets the records that were never routed.
        for connection in list(self.rooms.everyone) if has_unrouted else ():
            if self.subscribers.by_connection.get(connection) or routed_through.keys() == groups.keys():
                connection.end()

    def close(self) -> None:
        self.list_updates.close()
        self.inboxes.close()

    def tell(self, connections: Collection[Connection], name: str, payload: object) -> None:
        self.outboxes.broadcast(connections, frames.event(name, payload))

    def announce_group(self, group_id: str) -> None:
        """Once its founders have joined."""
        room = self.rooms[group_id]
        self.tell(self.group_lists.knowing_of(room), EventName.GROUP_CREATED, msgspec.Raw(room.summary))
        self.group_lists.announce(room)

    def announce_bots(self) -> None:
        def update() -> list[tuple[Collection[Connection], bytes]]:
            return [(self.rooms.everyone, frames.event(EventName.BOT_LIST, {"bots": self.bots.listing()}))]

        self.list_updates.post("bots", None, update)

    def forget(self, connection: Connection) -> None:
        # A connection listens to general even if its joining could not be stored.
        self.rooms.depart(connection, *filter(None, [self.rooms.get(GENERAL)]))
        self.subscribers.remove_all(connection)
        self.patterns.remove_all(connection)
        self.streams.break_all(connection)
        was_last = self.bots.unregister(connection)
        self.inboxes.take_back(connection)
        if was_last:
            self.tell(self.rooms.everyone, EventName.BOT_UNREGISTERED, {"bot_name": connection.claims.name})
            self.announce_bots()

    def _route_chat(self, room: Room, served: Served, message: Message, sender: Connection | None) -> None:
        listeners: Collection[Connection] = room.listeners
        if served.audience is not EVERYONE:
            listeners = self.rooms.listeners_in(room, served.audience)
        elif sender is not None and sender not in listeners and sender in self.rooms.everyone:
            listeners = [*listeners, sender]  # Posting needs no membership, and the sender gets its message back.
        reached = self.subscribers.route(room, served, listeners) if self.subscribers.matchers else None
        if reached is None:
            self.outboxes.broadcast(listeners, frames.new_message(served.line))
        if self.streams.open:
            self.streams.end(message.id)
        if message.mentions or room.group.created.direct:
            self.inboxes.route(served, message, sender)
        if self.patterns.by_bot:
            reached = {*self.patterns.route(served, message), *(reached or ())}
        # Bots that post readings and listen to each other's are not answering each other.
        if reached and message.type is not _BOT:
            self._prompt(reached, message)
        if message.mentions or message.quoted_message or served.audience is not EVERYONE:
            for watch in self.chat_watchers:
                watch(served, message, sender)

    def _prompt(self, reached: Collection[Connection], message: Message) -> None:
        for connection in reached:
            if connection.claims.is_bot:
                self.causes.prompt(connection, message)

    def _route_request(self, room: Room, served: Served, request: Message, sender: Connection | None) -> int:
        hits, match = self.subscribers.matching(room, served)
        provider, offers = self._providers.choose(request, hits, match)
        own, rivals = set(), {}
        for each in offers:
            if each.connection.claims.sub == provider:
                own.add(each.connection)
            else:
                rivals[each.connection] = {"provider": provider}
        serving = own & self.subscribers.send(room, served, hits, match, (), rivals)
        for connection in serving:
            connection.answers_owed += 1
            connection.last_request_id = request.id
        if provider and serving and served.audience is EVERYONE and sender and not sender.is_remote:
            self._providers.note_served(request, provider)
        if sender:
            self.calls.begin(request, sender, provider, is_private=served.audience is not EVERYONE)
        return len(serving)

    def _route_response(self, room: Room, served: Served, response: Message) -> None:
        caller = self.calls.settle(response.reply_to)
        waiting = [caller] if caller and served.audience.includes(caller.claims.sub) else []
        if self.subscribers.route(room, served, waiting) is None and waiting:
            waiting[0].send(frames.new_message(served.line))

    def _route_event(self, room: Room, served: Served) -> None:
        match record := served.record:
            case ReactionRemoved() if reaction := served.subject():
                for name in events_of_taking_back(record.toggled):
                    frame = frames.extended(frames.prefix(name), reaction.line, caused_by(record.seq, record.timestamp))
                    self.outboxes.broadcast(self.rooms.listeners_in(room, served.audience), frame)
            case MemberJoined() | MemberLeft():
                self._route_membership(room, record)
            case MessageRemoved() | MessageEdited() | FormClosed() | LabelsSuperseded():
                # Not only the room: anyone may have it on screen, from a page, a search or another group's quote.
                for name, payload in room_events(msgspec.to_builtins(record), room.id):
                    self.tell(self.rooms.all_in(room, served.audience), name, payload)
            case FormResult():
                for name, payload in room_events(msgspec.to_builtins(record), room.id):
                    self.tell(self.rooms.listeners_in(room, served.audience), name, payload)
            case CommandDone():
                self.inboxes.note_done(record.user_id, record.message_id)
            case GroupDeleted():
                self.rooms.close(room)
                self.subscribers.stop_waiting_for(room)
                self.tell(self.group_lists.knowing_of(room), EventName.GROUP_DELETED, {"group_id": room.id})
                self.group_lists.announce(room)

    def _route_membership(self, room: Room, record: MemberJoined | MemberLeft) -> None:
        self.rooms.change_membership(room, record)
        is_private = room.group.created.private
        by_another = record.added_by if isinstance(record, MemberJoined) else record.removed_by
        for connection in self.rooms.online.get(record.user_id, ()):
            if isinstance(record, MemberLeft):
                removed_by = {"removed_by": by_another} if by_another else {}
                connection.emit(EventName.LEFT_GROUP, {"group_id": room.id, **removed_by})
            if by_another or (is_private and isinstance(record, MemberLeft)):
                connection.emit(EventName.GROUP_LIST, {"groups": self.group_lists.of(connection.claims)})
            if isinstance(record, MemberJoined) and by_another:
                position = {"last_seq": record.seq, "timestamp": record.timestamp}
                connection.emit(EventName.MEMBER_ADDED, {"group_id": room.id, "added_by": by_another, **position})
            if is_private and isinstance(record, MemberJoined):
                self.subscribers.let_into(room, connection)
            elif is_private:
                self.subscribers.stop_waiting_for(room, connection)
