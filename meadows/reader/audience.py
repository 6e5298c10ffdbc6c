"""Who may see a record. This is the whole policy: every read, delivery and push asks it, and so do the handlers.

In an open group the audience is everyone signed in, and in a private one its current members. A message that names
its recipients narrows that to them, and an annotation has the audience of its message. Only an RPC request widens
it, by the one bot that it is addressed to.
"""

from collections.abc import Collection

from msgspec import Struct

from meadows.events.pairing import named_provider
from meadows.events.records import GroupCreated, Record
from meadows.projections.group import Group
from meadows.projections.recipients import BOTS
from meadows.projections.timeline import RESTRICTED
from meadows.protocol import JWTClaims, Message, MessageType

_REQUEST = MessageType.RPC_REQUEST


class Audience(Struct, frozen=True, eq=False, gc=False):
    members: Collection[str] | None = None
    """None in an open group."""
    only: Collection[str] | None = None
    guest: str | None = None

    def includes(self, viewer: str) -> bool:
        if viewer == self.guest:
            return True
        if self.members is not None and viewer not in self.members:
            return False
        return self.only is None or viewer in self.only or (BOTS in self.only and viewer.startswith("bot-"))

    def covers(self, other: "Audience") -> bool:
        """Whether all who are in the other are in this one, so that text may be carried from here to there."""
        if self is EVERYONE:
            return True
        if self.only is None and self.members is other.members:
            candidates: Collection[str] | None = ()
        else:
            candidates = other.members if other.only is None or BOTS in other.only else other.only
        if candidates is None:  # There is no listing everyone who might sign in.
            return False
        return all(map(self.includes, filter(other.includes, (*candidates, *filter(None, [other.guest])))))


EVERYONE = Audience()


def audience_of(group: Group, seq: int = 0, marks: int = 0, record: Record | None = None) -> Audience:
    """Of a record, or without one, of the group as a whole. A request's guest is found only if `record` is given."""
    if not (group.is_private or marks & RESTRICTED):
        return EVERYONE
    only = group.timeline.only(seq) if marks & RESTRICTED else None
    if not group.is_private:
        return Audience(None, only)
    return Audience(group.members, only, guest_of(record) if record else None)


def guest_of(record: Record) -> str | None:
    return named_provider(record) if type(record) is Message and record.type is _REQUEST else None


def may_list(viewer: JWTClaims, created: GroupCreated, *, is_member: bool) -> bool:
    """A moderator who is a person knows of each private group, though not what is said there."""
    if is_member or not created.private:
        return True
    return "moderate" in viewer.permissions and not viewer.is_bot and not created.direct
