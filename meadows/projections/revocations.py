"""The latest revocation of each identity's tokens."""

from meadows.events.records import Record, TokensRevoked
from meadows.projections.registers import Register


class Revocations(Register[str, TokensRevoked]):
    name = "revocations"

    def key_of(self, record: Record) -> str | None:
        return record.user_id if isinstance(record, TokensRevoked) else None

    def evolve(self, before: TokensRevoked | None, record: Record) -> TokensRevoked | None:
        if not isinstance(record, TokensRevoked):
            return before
        return before if before and before.issued_until > record.issued_until and not record.corrects else record
