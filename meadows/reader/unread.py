"""What one viewer has not read in a group. It comes from the index: only an edited mention is read from the log."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, takewhile

from msgspec import Struct

from meadows.events.mentioning import mentions_of
from meadows.projections import concerns
from meadows.projections.group import Group
from meadows.projections.timeline import EDITED, MESSAGE, REMOVED, Place, kinds
from meadows.protocol import limits
from meadows.protocol.claims import name_in
from meadows.protocol.mentions import Mention
from meadows.protocol.positions import Position
from meadows.reader.selecting import Sees

_CHAT = kinds(MESSAGE)
_LOOKED_AT = 10 * limits.UNREAD_COUNTED
"""Bounds the work behind a long stretch of messages that do not count."""


class Unread(Struct, gc=False):
    group_id: str
    seq: int
    """The group has been read up to here."""
    last_seq: int
    count: int
    mentions: list[int]
    """The seqs of the unread messages that concern the viewer, oldest first."""


def unread_in(group: Group, viewer: str, position: Position | None, sees: Sees) -> Unread:
    timeline, own, is_member = group.timeline, group.number_of(viewer), viewer in group.members

    def latest() -> Iterator[Place]:
        return islice(timeline.before(group.last_seq + 1, _CHAT), _LOOKED_AT)

    def news(places: Iterable[Place]) -> list[int]:
        standing = (each for each in places if not each.marks & REMOVED and timeline.author(each.seq) != own)
        return list(islice((each.seq for each in standing if sees(each)), limits.UNREAD_COUNTED))

    def filed(key: int, floor: int, is_meant: Callable[[Mention], bool] | None = None) -> list[int]:
        """With `is_meant`, an edited message counts only if it still has such a mention."""
        places = map(timeline.place, islice(group.concerns.after(key, floor), _LOOKED_AT))
        return news(each for each in places if not (is_meant and each.marks & EDITED) or still(each, is_meant))

    def still(place: Place, is_meant: Callable[[Mention], bool]) -> bool:
        return any(map(is_meant, mentions_of(group.as_edited(group.message(place)))))

    if position:
        read = since_joining = group.resume(position)
    else:  # Whoever wrote had read up to there, and what came before they joined is no news.
        read = next((each.seq for each in latest() if timeline.author(each.seq) == own), 0) if own else 0
        since_joining = max(read, group.joined_at(viewer))
    unread = news(takewhile(lambda each: each.seq > since_joining, latest())) if is_member else []
    mentions = {
        *filed(concerns.of_handle(name_in(viewer)), read, lambda each: each.is_of(viewer)),
        *filed(concerns.of_recipient(viewer), read),
        *(filed(concerns.of_author(own), read) if own else ()),
        *(filed(concerns.OF_EVERYONE, max(read, group.joined_at(viewer)), _is_of_everyone) if is_member else ()),
        *(unread if group.created.direct else ()),
    }
    newest = sorted(mentions)[-limits.UNREAD_COUNTED :]
    count = min(len({*unread, *newest}), limits.UNREAD_COUNTED)
    return Unread(group.id, since_joining, group.last_seq, count, newest)


def _is_of_everyone(mention: Mention) -> bool:
    return mention.is_of_everyone
