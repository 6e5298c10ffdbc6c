"""The hooks that have not been deleted, by the hash of their secret."""

from meadows.events.records import HookCreated, HookDeleted, Record
from meadows.projections.registers import Register


class Hooks(Register[str, HookCreated]):
    name = "hooks"

    def key_of(self, record: Record) -> str | None:
        return record.secret_hash if isinstance(record, (HookCreated, HookDeleted)) else None

    def evolve(self, before: HookCreated | None, record: Record) -> HookCreated | None:
        return record if isinstance(record, HookCreated) else None
