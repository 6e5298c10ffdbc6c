"""A group with who is listening to it, and how it is described to clients."""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import msgspec

from meadows.protocol import EventName, JWTClaims, limits
from meadows.protocol.labels import room_label
from meadows.reader import GroupFacts
from meadows.routing import frames
from meadows.routing.connection import Connection

_claims_of = attrgetter("claims")


class Member(msgspec.Struct, gc=False):
    user_id: str
    username: str
    online: bool


class Room:
    def __init__(self, group: GroupFacts) -> None:
        self.id = group.id
        self.group = group
        self.label = room_label(group.id)
        self.members = group.members
        self._bots = {each for each in self.members if each.startswith("bot-")}
        self.listeners: dict[Connection, None] = {}
        self.elsewhere: Collection[str] = ()
        self.is_closed = False
        self.has_news_for_bots = self.may_have_people = False
        self._announced = b""
        self._full_list: tuple[list[JWTClaims], msgspec.Raw] | None = None

    @cached_property
    def summary(self) -> bytes:
        created = self.group.created
        return self._summary(name=created.name, description=created.description, created_by=created.created_by)

    @cached_property
    def bare_summary(self) -> bytes:
        return self._summary(name=self.id, description="")

    def recount(self, user_id: str) -> None:
        """For when this identity has joined or left."""
        if user_id.startswith("bot-"):
            (self._bots.add if user_id in self.members else self._bots.discard)(user_id)
        vars(self).pop("summary", None)
        vars(self).pop("bare_summary", None)

    def member_list(self) -> msgspec.Raw:
        """In a large room the earliest listeners fill the list, so each newcomer gets the same one."""
        earliest = list(map(_claims_of, islice(self.listeners, 2 * limits.MEMBERS_LISTED)))
        if self._full_list and self._full_list[0] == earliest:
            return self._full_list[1]
        members = msgspec.Raw(frames.to_json(self._first_members()))
        is_full = len({each.sub for each in earliest}) >= limits.MEMBERS_LISTED
        self._full_list = (earliest, members) if is_full else None
        return members

    def _first_members(self) -> list[Member]:
        listed: dict[str, Member] = {}
        online = (Member(each.claims.sub, each.claims.name, True) for each in self.listeners)
        fewer = min(self.elsewhere, self.members, key=len)
        elsewhere = (
            Member(each, self.members[each], True) for each in fewer if each in self.members and each in self.elsewhere
        )
        offline = (Member(user_id, name, False) for user_id, name in self.members.items())
        for member in chain(online, elsewhere, offline):
            listed.setdefault(member.user_id, member)
            if len(listed) == limits.MEMBERS_LISTED:
                break
        return list(listed.values())

    def members_update(self) -> Iterator[tuple[Collection[Connection], bytes]]:
        """Nothing if nothing that shows has changed, as is usual in a large group.

        Bots are in most groups and draw no list, so they are not told when only another bot has come or gone.
        """
        told: Collection[Connection] = self.listeners
        self.may_have_people = any(not each.claims.is_bot for each in told)
        if not self.has_news_for_bots:
            told = [each for each in told if not each.claims.is_bot]
        self.has_news_for_bots = False
        if told:
            frame = frames.event(EventName.MEMBERS_UPDATED, {"group_id": self.id, "members": self.member_list()})
            unchanged, self._announced = frame == self._announced, frame
            if not (unchanged and len(self.members) > limits.MEMBERS_LISTED):
                yield told, frame

    def _summary(self, **about: Any) -> bytes:
        if self.group.created.private:
            about["private"] = True
        if self.group.created.direct:
            about["direct"] = [{"user_id": user_id, "username": name} for user_id, name in self.members.items()]
        return frames.to_json({"id": self.id, **about, "member_count": len(self.members), "bot_count": len(self._bots)})
