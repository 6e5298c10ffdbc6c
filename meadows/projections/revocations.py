"""The latest revocation of each identity's tokens."""

from msgspec.structs import replace

from meadows.events.records import Record, TokensRevoked
from meadows.projections.registers import Register


class Revocations(Register[str, TokensRevoked]):
    name = "revocations"

    def key_of(self, record: Record) -> str | None:
        return record.user_id if isinstance(record, TokensRevoked) else None

    def evolve(self, before: TokensRevoked | None, record: Record) -> TokensRevoked | None:
        if not isinstance(record, TokensRevoked):
            return before
        if before is None or record.corrects:
            return record
        until = max(before.issued_until, record.issued_until)
        still_later = (each for each in (*before.also_issued_at, *record.also_issued_at) if each > until)
        return replace(record, issued_until=until, also_issued_at=tuple(still_later))
