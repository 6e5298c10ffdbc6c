"""Who belongs to a group."""

from meadows.events.records import MemberJoined, MemberLeft


class Roster(dict[str, str]):
    """Names by user id."""

    def fold(self, record: MemberJoined | MemberLeft) -> str | None:
        before = self.pop(record.user_id, None)
        if isinstance(record, MemberJoined):
            self[record.user_id] = record.username
        return before

    def unfold(self, record: MemberJoined | MemberLeft, before: str | None) -> None:
        self.pop(record.user_id, None)
        if before is not None:
            self[record.user_id] = before
