"""Who first invited each identity."""

from meadows.events.records import Invited, Record
from meadows.projections.registers import Register


class Invites(Register[str, str]):
    name = "invites"

    def key_of(self, record: Record) -> str | None:
        return record.user_id if isinstance(record, Invited) else None

    def evolve(self, before: str | None, record: Record) -> str | None:
        return before or (record.invited_by if isinstance(record, Invited) else None)
