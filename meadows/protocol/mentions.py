"""The mentions that the hub puts on a message. `events/mentioning.py` finds them."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, convert

from meadows.protocol.claims import name_in
from meadows.protocol.text import folded, rest_of

AT_SIGNS = ("@", "\N{FULLWIDTH COMMERCIAL AT}")
EVERYONE_HANDLES = ("everyone", "all")

# The colon and the comma, also in their Chinese, Japanese and Arabic forms. A letter follows in scripts without spaces.
_AFTER_A_NAME = re.compile(r"[:,\uff1a\uff0c\u3001\u060c]|(?=[^\W_]|\s|$)")


class Mention(Struct, frozen=True, gc=False):
    handle: str
    """As it was written."""
    start: int
    end: int
    """These count the content's code points, and take in the at sign."""

    @property
    def is_of_everyone(self) -> bool:
        return folded(self.handle) in EVERYONE_HANDLES

    def is_of(self, user_id: str) -> bool:
        return folded(self.handle) == folded(name_in(user_id))

    def said_to(self, content: str) -> str | None:
        """What follows, if the content begins by addressing this name. `@ada's idea` only speaks of her."""
        if content[: self.start].strip() or not (gap := _AFTER_A_NAME.match(content, self.end)):
            return None
        return rest_of(content, gap.end())


def mentions_on(frame: Mapping[str, Any]) -> tuple[Mention, ...]:
    """Of an envelope or an edit."""
    return convert(frame.get("mentions", ()), tuple[Mention, ...])
