"""Who belongs to a group, and who has ever been in it."""

from msgspec import Struct

from meadows.events.records import MemberJoined, MemberLeft


class Roster(Struct, array_like=True):
    members: dict[str, str] = {}
    """Names by user id."""
    seen: dict[str, int] = {}
    """Everyone who has joined or written, numbered from 1."""
    joined_at: dict[str, int] = {}
    """The seq at which each member last came in."""

    def fold(self, record: MemberJoined | MemberLeft) -> None:
        self.members.pop(record.user_id, None)
        self.joined_at.pop(record.user_id, None)
        if isinstance(record, MemberJoined):
            self.members[record.user_id] = record.username
            self.joined_at[record.user_id] = record.seq
