"""Handles, and whom they mean. A display name proves nothing, so nobody is ever found by one."""

import unicodedata
from urllib.parse import quote, unquote

import regex

from meadows.protocol import Refusal
from meadows.protocol.claims import name_in
from meadows.protocol.refusal import shown
from meadows.protocol.text import folded

_UNWRITABLE = regex.compile(r"[\s,%@\p{C}]")


def is_bot(user_id: str) -> bool:
    return user_id.startswith("bot-")


class People:
    """Everyone whom this client has heard of, bots too. The hub lists all identities only to moderators."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        """By user id."""
        self._by_handle: dict[str, set[str]] = {}

    def learn(self, user_id: str, name: str | None = None) -> None:
        if user_id not in self.names:
            self._by_handle.setdefault(folded(name_in(user_id)), set()).add(user_id)
        self.names[user_id] = name or self.names.get(user_id, name_in(user_id))

    def find(self, written: str) -> str:
        """Takes a handle or a whole user id. One that is not known here is left for the hub to judge."""
        handle = unquote(written.removeprefix("@"))
        if len(meant := self._meant_by(handle)) > 1:
            raise Refusal("ambiguous", f"{shown(handle)} could be {' or '.join(meant)}. Write one of those.")
        return meant[0]

    def handle_of(self, user_id: str) -> str:
        """One word from which `find` gives this identity and no other."""
        handle = name_in(user_id) if self._meant_by(name_in(user_id)) == [user_id] else user_id
        return _UNWRITABLE.sub(lambda found: quote(found[0]), handle)

    def _meant_by(self, handle: str) -> list[str]:
        if handle.startswith(("user-", "bot-")):
            return [handle]
        alike = sorted(self._by_handle.get(folded(handle), ()))
        as_invited = f"user-{unicodedata.normalize('NFC', handle.lower())}"
        return [each for each in alike if name_in(each) == handle] or alike or [as_invited]
