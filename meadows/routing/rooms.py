"""Each group with who is listening to it, and the lists of groups and members that clients are sent."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, chain

import msgspec

from meadows.events.records import MemberJoined, MemberLeft
from meadows.protocol import EventName, limits
from meadows.protocol.labels import room_label
from meadows.reader import GroupFacts
from meadows.routing import frames
from meadows.routing.connection import Connection, Outboxes
from meadows.routing.list_updates import ListUpdates


class Room:
    def __init__(self, group: GroupFacts) -> None:
        self.id = group.id
        self.group = group
        self.label = room_label(group.id)
        self.members = group.members
        self.listeners: dict[Connection, None] = {}
        self.is_closed = False
        self._announced = b""

    @cached_property
    def summary(self) -> bytes:
        created = self.group.created
        return self._summary(name=created.name, description=created.description, created_by=created.created_by)

    @cached_property
    def bare_summary(self) -> bytes:
        return self._summary(name=self.id, description="")

    def forget_summaries(self) -> None:
        vars(self).pop("summary", None)
        vars(self).pop("bare_summary", None)

    def _summary(self, **about: str | None) -> bytes:
        return frames.to_json({"id": self.id, **about, "member_count": len(self.members)})

    def member_list(self) -> list["Member"]:
        listed: dict[str, Member] = {}
        online = (Member(each.claims.sub, each.claims.name, True) for each in self.listeners)
        offline = (Member(user_id, name, False) for user_id, name in self.members.items())
        for member in chain(online, offline):
            listed.setdefault(member.user_id, member)
            if len(listed) == limits.MEMBERS_LISTED:
                break
        return list(listed.values())

    def members_frame(self) -> bytes | None:
        """None if nothing that shows has changed, as is usual in a large group."""
        frame = frames.event(EventName.MEMBERS_UPDATED, {"group_id": self.id, "members": self.member_list()})
        unchanged, self._announced = frame == self._announced, frame
        return None if unchanged and len(self.members) > limits.MEMBERS_LISTED else frame


class Member(msgspec.Struct, gc=False):
    user_id: str
    username: str
    online: bool


class Rooms(dict[str, Room]):
    def __init__(self, outboxes: Outboxes, list_updates: ListUpdates) -> None:
        super().__init__()
        self.everyone: dict[Connection, None] = {}
        self.online: dict[str, list[Connection]] = {}
        self._memberships: dict[str, dict[Room, None]] = {}
        self._outboxes = outboxes
        self._list_updates = list_updates

    def open(self, room: Room) -> None:
        self[room.id] = room
        for user_id in room.members:
            self._memberships.setdefault(user_id, {})[room] = None
            room.listeners.update(dict.fromkeys(self.online.get(user_id, ())))

    def close(self, room: Room) -> None:
        del self[room.id]
        room.is_closed = True
        for user_id in room.members:
            self._memberships.get(user_id, {}).pop(room, None)
        for connection in list(room.listeners):
            self._stop_listening(room, connection)

    def of(self, user_id: str) -> Iterator[Room]:
        return iter(self._memberships.get(user_id, ()))

    def listing(self) -> msgspec.Raw:
        """Past a size, groups lose their name and description, or one user's could lock everyone out."""
        rooms = list(self.values())
        summaries = [room.summary for room in rooms]
        detailed = bisect_right(list(accumulate(map(len, summaries))), limits.GROUP_LIST_DETAIL_BYTES)
        return frames.array(summaries[:detailed] + [room.bare_summary for room in rooms[detailed:]])

    def announce_listing(self) -> None:
        self._list_updates.post(
            "groups", self.everyone, lambda: frames.event(EventName.GROUP_LIST, {"groups": self.listing()})
        )

    def arrive(self, connection: Connection) -> None:
        if connection not in self.everyone:
            self.everyone[connection] = None
            self.online.setdefault(connection.claims.sub, []).append(connection)
            for room in self.of(connection.claims.sub):
                self.listen(room, connection)

    def depart(self, connection: Connection, *also: Room) -> None:
        if connection in self.everyone:
            user_id = connection.claims.sub
            del self.everyone[connection]
            self.online[user_id].remove(connection)
            if not self.online[user_id]:
                del self.online[user_id]
            for room in chain(self.of(user_id), also):
                self._stop_listening(room, connection)

    def listen(self, room: Room, connection: Connection) -> None:
        room.listeners[connection] = None
        self._list_updates.post(room, room.listeners, room.members_frame)

    def change_membership(self, room: Room, record: MemberJoined | MemberLeft) -> None:
        user_id, joined = record.user_id, isinstance(record, MemberJoined)
        room.forget_summaries()
        own = self.online.get(user_id, [])
        for connection in own:
            self._stop_listening(room, connection)
        if len(room.members) <= limits.MEMBERS_ANNOUNCED:
            name = EventName.USER_JOINED if joined else EventName.USER_LEFT
            self._outboxes.broadcast(room.listeners, frames.event(name, {"user_id": user_id, "group_id": room.id}))
        if joined:
            self._memberships.setdefault(user_id, {})[room] = None
            room.listeners.update(dict.fromkeys(own))
        else:
            self._memberships.get(user_id, {}).pop(room, None)
        self._list_updates.post(room, room.listeners, room.members_frame)

    def _stop_listening(self, room: Room, connection: Connection) -> None:
        if connection in room.listeners:
            del room.listeners[connection]
            self._outboxes.note(connection)
            self._list_updates.post(room, room.listeners, room.members_frame)
