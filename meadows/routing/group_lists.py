"""The list of groups, which is the same for everyone but for the private groups that each may know of."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import accumulate

import msgspec

from meadows.protocol import EventName, JWTClaims, limits
from meadows.reader import may_list
from meadows.routing import frames
from meadows.routing.connection import Connection
from meadows.routing.list_updates import ListUpdates
from meadows.routing.room import Room
from meadows.routing.rooms import Rooms


class GroupLists:
    def __init__(self, rooms: Rooms, list_updates: ListUpdates) -> None:
        self._rooms = rooms
        self._list_updates = list_updates

    def of(self, viewer: JWTClaims) -> msgspec.Raw:
        return _listing([*self._open(), *self._private(viewer)])

    def knowing_of(self, room: Room) -> Collection[Connection]:
        created, everyone = room.group.created, self._rooms.everyone
        if not created.private:
            return everyone
        return [each for each in everyone if may_list(each.claims, created, is_member=each.claims.sub in room.members)]

    def announce(self, room: Room | None = None) -> None:
        """That a private group has changed is told only to those who know of it."""
        if room and room.group.created.private:
            for connection in self.knowing_of(room):
                self._list_updates.post("own groups", connection, partial(self._updates, [connection]))
        else:
            self._list_updates.post("groups", None, lambda: self._updates(self._rooms.everyone))

    def _updates(self, connections: Iterable[Connection]) -> Iterator[tuple[Collection[Connection], bytes]]:
        by_private: dict[tuple[Room, ...], list[Connection]] = {}
        for connection in connections:
            by_private.setdefault(self._private(connection.claims), []).append(connection)
        open_rooms = self._open()
        for private, alike in by_private.items():
            yield alike, frames.event(EventName.GROUP_LIST, {"groups": _listing([*open_rooms, *private])})

    def _open(self) -> list[Room]:
        return [room for room in self._rooms.values() if not room.group.created.private]

    def _private(self, viewer: JWTClaims) -> tuple[Room, ...]:
        # Without a permission, nobody knows of more than their own groups.
        private, own = self._rooms.private, self._rooms.of(viewer.sub)
        rooms = private if viewer.permissions or len(private) < len(own) else own
        return tuple(
            each for each in rooms if each in private and may_list(viewer, each.group.created, is_member=each in own)
        )


def _listing(rooms: list[Room]) -> msgspec.Raw:
    """Past a size, groups lose their name and description, or one user's could lock everyone out."""
    summaries = [room.summary for room in rooms]
    detailed = bisect_right(list(accumulate(map(len, summaries))), limits.GROUP_LIST_DETAIL_BYTES)
    return frames.array(summaries[:detailed] + [room.bare_summary for room in rooms[detailed:]])
