"""From a name as people write it to a handle that cannot be mistaken for anyone else's.

PRECIS (RFC 8265 and 8266) says which characters a name may have, and Unicode's confusables (UTS 39) which look alike.
Both libraries are imported when first needed, since only an invite uses them.
"""

import secrets
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import count

from meadows.protocol import Refusal
from meadows.protocol.claims import name_in
from meadows.protocol.mentions import EVERYONE_HANDLES
from meadows.protocol.refusal import shown

_RESERVED = (*EVERYONE_HANDLES, "shell", "moderator")
"""The hub's own commands sign in as the last two."""
_NAME_CHARS = 64
_STEM_CHARS = 48


def display_name(written: str) -> str:
    from precis_i18n import get_profile

    try:
        name = get_profile("NicknameCasePreserved").enforce(" ".join(written[: 4 * _NAME_CHARS].split()))
    except UnicodeError:
        name = ""
    if not 0 < len(name) <= _NAME_CHARS:
        raise Refusal("invalid_name", f"{shown(written)} cannot be a name. Use 1 to {_NAME_CHARS} visible characters.")
    return str(name)


def stem_of(name: str) -> str:
    """`Mary Jane` gives `mary-jane`, and `O'Brien` gives `obrien`."""
    kept = (each for each in name if each in " ._-" or unicodedata.category(each)[0] in "LMN")
    stem = unicodedata.normalize("NFC", "-".join("".join(kept).lower().split()))[:_STEM_CHARS].strip("._-")
    if not stem or unicodedata.category(stem[0])[0] == "M":
        raise Refusal("invalid_name", f"{shown(name)} has no letter or digit to make a handle from. Add some.")
    return stem


class Handles:
    """Those that are in use, by people and bots alike, since one `@` serves both."""

    def __init__(self, user_ids: Iterable[str]) -> None:
        self._taken = {look for each in (*map(name_in, user_ids), *_RESERVED) for look in _looks_of(each)}

    def is_taken(self, handle: str) -> bool:
        return not self._taken.isdisjoint(_looks_of(handle))

    def first_free(self, stem: str) -> str:
        numbered = (f"{stem}{number}" if number > 1 else stem for number in count(1))
        return next(each for each in numbered if not self.is_taken(each))

    def unforeseeable(self, stem: str) -> str:
        """One that nobody can have had in mind for someone else."""
        return self.first_free(f"{stem}-{1_000 + secrets.randbelow(9_000)}")


@cache
def _looks_of(handle: str) -> tuple[str, str]:
    """A capital and its small letter look like different things, so both are kept."""
    plain = unicodedata.normalize("NFKD", handle)
    return _skeleton(plain), _skeleton(plain.casefold())


def _skeleton(text: str) -> str:
    return unicodedata.normalize("NFKD", "".join(map(_prototype, text)).casefold())


@cache
def _prototype(character: str) -> str:
    """The library lists all look-alikes under their prototype, and only the prototype under each of those."""
    from confusable_homoglyphs.confusables import confusables_data as table

    # It wraps right-to-left letters in a mark that keeps its own file readable.
    key = character if character in table else f"\u200e{character}\u200e"
    if len(alike := table.get(key, ())) != 1:
        return character
    other: str = alike[0]["c"]
    return (other if len(table.get(other, ())) > 1 else min(key, other)).strip("\u200e")
