"""Who invited each identity, and with what."""

from typing import NamedTuple

from meadows.events.records import Invited, Record
from meadows.projections.registers import Register


class Invitation(NamedTuple):
    invited_by: str
    """Who did so first. A new link does not change whose guest someone is."""
    limited: bool
    name: str
    permissions: list[str]
    timestamp: str
    """Of the latest link."""


class Invites(Register[str, Invitation]):
    name = "invites"

    def key_of(self, record: Record) -> str | None:
        return record.user_id if isinstance(record, Invited) else None

    def evolve(self, before: Invitation | None, record: Record) -> Invitation | None:
        if not isinstance(record, Invited):
            return before
        if before:
            limited = before.limited or record.limited
            return before._replace(limited=limited, permissions=record.permissions, timestamp=record.timestamp)
        return Invitation(record.invited_by, record.limited, record.name, record.permissions, record.timestamp)
