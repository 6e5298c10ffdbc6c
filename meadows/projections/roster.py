"""Who belongs to a group, and who has ever been in it."""

from msgspec import Struct

from meadows.events.records import MemberJoined, MemberLeft


class Roster(Struct, array_like=True):
    members: dict[str, str] = {}
    """Names by user id."""
    seen: set[str] = set()
    """Everyone who has joined or written."""

    def fold(self, record: MemberJoined | MemberLeft) -> None:
        self.members.pop(record.user_id, None)
        if isinstance(record, MemberJoined):
            self.members[record.user_id] = record.username
