"""Who belongs to a group, and who has ever been in it."""

from msgspec import Struct

from meadows.events.records import MemberJoined, MemberLeft


class Roster(Struct, array_like=True):
    members: dict[str, str] = {}
    """Names by user id."""
    seen: set[str] = set()
    """Everyone who has joined or written."""
    joined_at: dict[str, int] = {}
    """In a private group, the seq at which each member last came in."""

    def fold(self, record: MemberJoined | MemberLeft, *, is_private: bool) -> None:
        self.members.pop(record.user_id, None)
        self.joined_at.pop(record.user_id, None)
        if isinstance(record, MemberJoined):
            self.members[record.user_id] = record.username
            if is_private:
                self.joined_at[record.user_id] = record.seq
