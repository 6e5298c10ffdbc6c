"""The bots that have served each service, the earliest first."""

from meadows.events.records import Record, ServiceServed
from meadows.projections.registers import Register


class Services(Register[str, tuple[str, ...]]):
    name = "services"

    def key_of(self, record: Record) -> str | None:
        return record.service if isinstance(record, ServiceServed) else None

    def evolve(self, before: tuple[str, ...] | None, record: Record) -> tuple[str, ...] | None:
        if not isinstance(record, ServiceServed) or record.user_id in (before or ()):
            return before
        return (*(before or ()), record.user_id)
