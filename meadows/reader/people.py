"""The identities that the hub knows: by the handle that a mention uses, and as a list for moderators."""

from collections import Counter
from collections.abc import Callable
from heapq import nsmallest
from itertools import islice
from typing import Any

from meadows.projections.state import State
from meadows.protocol import limits
from meadows.protocol.text import folded


class People:
    def __init__(self, state: State) -> None:
        self._state = state
        self._by_handle: dict[str, list[str]] = {}
        self._indexed: tuple[Counter[str] | None, int] = (None, 0)

    def named(self, written: str) -> list[str]:
        """The people whom `@written` means. An exact handle means only its owner."""
        state = self._state
        # Preferences that were migrated may be those of someone who has not been seen since.
        if state.has_seen(exact := f"user-{written}") or exact in state.notifications.values:
            return [exact]
        return self._alike(exact)

    def is_known(self, written: str) -> bool:
        """Also of someone who has been invited and has yet to sign in."""
        return self._state.knows(f"user-{written}") or bool(self.named(written))

    def bot_named(self, written: str) -> str | None:
        """A bot that has been invited or has signed in, whether or not it is connected."""
        exact = f"bot-{written}"
        return exact if self._state.knows(exact) else next(iter(self._alike(exact)), None)

    def _alike(self, wanted: str) -> list[str]:
        state = self._state
        seen, count = self._indexed
        if seen is state.seen and count == len(seen) and folded(wanted) not in self._by_handle:
            return []
        if seen is not state.seen:
            self._by_handle, count = {}, 0
        # The counter never loses a key, so the new ones are at its end.
        for user_id in islice(reversed(state.seen), len(state.seen) - count):
            self._by_handle.setdefault(folded(user_id), []).append(user_id)
        self._indexed = (state.seen, len(state.seen))
        return list(filter(state.has_seen, self._by_handle.get(folded(wanted), ())))

    def listing(self, after: str, is_online: Callable[[str], bool]) -> tuple[list[dict[str, Any]], bool]:
        """A page in the order of user id, and whether more follow."""
        state = self._state
        known = {*(+state.seen), *state.invites.values, *state.revocations.values}
        page = nsmallest(limits.PEOPLE_LISTED + 1, (each for each in known if each > after))
        return [self._entry(each, is_online(each)) for each in page[: limits.PEOPLE_LISTED]], len(
            page
        ) > limits.PEOPLE_LISTED

    def _entry(self, user_id: str, is_online: bool) -> dict[str, Any]:
        state = self._state
        invite, revocation = state.invites.values.get(user_id), state.revocations.values.get(user_id)
        status = "active" if state.has_seen(user_id) else "invited"
        entry = {"user_id": user_id, "name": state.name_of(user_id), "status": status, "online": is_online}
        if invite:
            entry |= {"invited_by": invite.invited_by, "invited_at": invite.timestamp}
        if revocation and not is_online and not (invite and invite.timestamp > revocation.timestamp):
            entry |= {"status": "revoked", "revoked_by": revocation.revoked_by, "revoked_at": revocation.timestamp}
        return entry
