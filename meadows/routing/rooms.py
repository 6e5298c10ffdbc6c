"""All rooms, who is online, and which connections listen to which room."""

from collections.abc import Collection, Iterator
from itertools import chain

from meadows.events.records import MemberJoined, MemberLeft
from meadows.protocol import EventName, limits
from meadows.protocol.names import GENERAL
from meadows.reader import EVERYONE, Audience
from meadows.routing import frames
from meadows.routing.connection import Connection, Outboxes
from meadows.routing.list_updates import ListUpdates
from meadows.routing.room import Room


class Rooms(dict[str, Room]):
    def __init__(self, outboxes: Outboxes, list_updates: ListUpdates) -> None:
        super().__init__()
        self.everyone: dict[Connection, None] = {}
        self.online: dict[str, list[Connection]] = {}
        self.elsewhere: dict[str, list[Connection]] = {}
        """Like `online`, for the other hubs of a cluster."""
        self.private: dict[Room, None] = {}
        self._memberships: dict[str, dict[Room, None]] = {}
        self._outboxes = outboxes
        self._list_updates = list_updates

    def open(self, room: Room) -> None:
        self[room.id] = room
        room.elsewhere = self.elsewhere
        if room.group.created.private:
            self.private[room] = None
        for user_id in room.members:
            self._memberships.setdefault(user_id, {})[room] = None
            room.listeners.update(dict.fromkeys(self.online.get(user_id, ())))
        room.may_have_people = bool(room.listeners)

    def close(self, room: Room) -> None:
        del self[room.id]
        self.private.pop(room, None)
        room.is_closed = True
        for user_id in room.members:
            self._memberships.get(user_id, {}).pop(room, None)
        for connection in list(room.listeners):
            self._stop_listening(room, connection)

    def of(self, user_id: str) -> Collection[Room]:
        return self._memberships.get(user_id, ())

    def listeners_in(self, room: Room, audience: Audience) -> Collection[Connection]:
        """Who hears of a record without a subscription. One that names its recipients reaches them joined or not."""
        if audience.only is None:
            return room.listeners
        return [each for each in self._connections_of(audience.only) if audience.includes(each.claims.sub)]

    def all_in(self, room: Room, audience: Audience) -> Collection[Connection]:
        """The same, but also those who can read an open group and have not joined it."""
        return self.everyone if audience is EVERYONE else self.listeners_in(room, audience)

    def is_online(self, user_id: str) -> bool:
        return user_id in self.online or user_id in self.elsewhere

    def arrive(self, connection: Connection) -> None:
        if connection.is_remote:
            self.elsewhere.setdefault(connection.claims.sub, []).append(connection)
            self._announce_all(connection)
        elif connection not in self.everyone:
            self.everyone[connection] = None
            self.online.setdefault(connection.claims.sub, []).append(connection)
            for room in self.of(connection.claims.sub):
                room.listeners[connection] = None
            self._announce_all(connection)

    def depart(self, connection: Connection, *also: Room) -> None:
        user_id = connection.claims.sub
        if connection.is_remote:
            self.elsewhere[user_id].remove(connection)
            if not self.elsewhere[user_id]:
                del self.elsewhere[user_id]
            self._announce_all(connection)
        elif connection in self.everyone:
            del self.everyone[connection]
            self.online[user_id].remove(connection)
            if not self.online[user_id]:
                del self.online[user_id]
            for room in also:
                self._stop_listening(room, connection)
            for room in self.of(user_id):
                room.listeners.pop(connection, None)
            self._outboxes.note(connection)
            self._announce_all(connection)

    def listen(self, room: Room, connection: Connection) -> None:
        room.listeners[connection] = None
        self._announce(room, to_bots_too=not connection.claims.is_bot)

    def change_membership(self, room: Room, record: MemberJoined | MemberLeft) -> None:
        user_id, joined = record.user_id, isinstance(record, MemberJoined)
        room.recount(user_id)
        own = self.online.get(user_id, [])
        for connection in own:
            self._stop_listening(room, connection)
        # The members of a private group must always see who comes in.
        if len(room.members) <= limits.MEMBERS_ANNOUNCED or room.group.created.private:
            name = EventName.USER_JOINED if joined else EventName.USER_LEFT
            frame = frames.event(name, {"user_id": user_id, "group_id": room.id})
            self._outboxes.broadcast_unhurried(room.listeners, frame)
        if joined:
            self._memberships.setdefault(user_id, {})[room] = None
            room.listeners.update(dict.fromkeys(own))
        else:
            self._memberships.get(user_id, {}).pop(room, None)
        self._announce(room, to_bots_too=True)

    def _announce_all(self, connection: Connection) -> None:
        """A bot may be in thousands of groups, most of which no person has open."""
        rooms, is_bot = self.of(connection.claims.sub), connection.claims.is_bot
        for room in [each for each in rooms if each.may_have_people] if is_bot else rooms:
            self._announce(room, to_bots_too=not is_bot)

    def _announce(self, room: Room, *, to_bots_too: bool) -> None:
        if to_bots_too:
            room.has_news_for_bots = room.may_have_people = True
        self._list_updates.post("general" if room.id == GENERAL else "members", room, room.members_update)

    def _connections_of(self, user_ids: Collection[str]) -> Iterator[Connection]:
        return chain.from_iterable(self.online.get(each, ()) for each in dict.fromkeys(user_ids))

    def _stop_listening(self, room: Room, connection: Connection) -> None:
        if connection in room.listeners:
            del room.listeners[connection]
            self._outboxes.note(connection)
            self._announce(room, to_bots_too=not connection.claims.is_bot)
