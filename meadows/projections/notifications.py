"""Each person's ntfy preferences."""

from meadows.events.records import NtfyPrefsSaved, Record
from meadows.projections.registers import Register


class Notifications(Register[str, NtfyPrefsSaved]):
    name = "notifications"

    def key_of(self, record: Record) -> str | None:
        return record.user_id if isinstance(record, NtfyPrefsSaved) else None

    def evolve(self, before: NtfyPrefsSaved | None, record: Record) -> NtfyPrefsSaved | None:
        return record if isinstance(record, NtfyPrefsSaved) else before
