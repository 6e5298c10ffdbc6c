"""Choosing the records of a page, a fetch or a trace. Only the index is looked at here."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from meadows.projections.group import Group
from meadows.projections.timeline import LABELS, MESSAGE, REACTION, REMOVAL, REMOVED, UNLISTED, Place, kinds
from meadows.protocol import limits

_FURTHEST_LOOK = 20_000
"""More records than any page can hold. It bounds the work of one read."""


class Selection(NamedTuple):
    families: list[list[Place]]
    """Records that go out together or not at all, the most wanted first. A message leads its annotations."""
    has_more: bool
    room: int
    """The bytes that the result may take."""


def before(group: Group, seq: int, limit: int, *, unlisted_too: bool) -> Selection:
    """The last messages before a seq, with their labels and the reactions that stand."""
    messages = group.timeline.before(seq, kinds(MESSAGE, unlisted_too=unlisted_too))
    selection = _within((_family(group, each) for each in islice(messages, limit)), limits.PAGE_BYTES)
    return selection._replace(has_more=selection.has_more or next(messages, None) is not None)


def after(group: Group, seq: int, through: int, limit: int, *, unlisted_too: bool) -> Selection:
    """What happened after a seq, in order. A reaction that both came and went in that time is left out."""
    families: list[list[Place]] = []
    room = limits.PAGE_BYTES
    wanted = kinds(MESSAGE, LABELS, REACTION, REMOVAL, unlisted_too=unlisted_too)
    for looked_at, place in enumerate(group.timeline.after(seq, wanted)):
        if place.seq > through:
            break
        if looked_at < _FURTHEST_LOOK and _came_and_went(group, place, seq):
            continue
        limit -= place.is_message
        room -= place.end - place.start
        if limit < 0 or ((room < 0 or looked_at > _FURTHEST_LOOK) and families):
            return Selection(families, True, limits.PAGE_BYTES)
        families.append([place])
    return Selection(families, False, limits.PAGE_BYTES)


def with_labels(group: Group, message_ids: Iterable[str]) -> Selection:
    found = {place.seq: place for place in map(group.place_of, message_ids) if place}
    seqs = (each for seq in sorted(found) for each in (seq, *group.annotations.labels(seq)))
    return _within(([group.timeline.place(seq)] for seq in seqs), limits.FETCH_BYTES)


def trace(group: Group, message: Place, parent: Place | None) -> Selection:
    """A message, what it answers or quotes, and all that followed from it."""

    def related() -> Iterator[Place]:
        if parent:
            yield parent
        unvisited = [message.seq]
        for seq in unvisited:
            yield from _family(group, group.timeline.place(seq))
            if removal := group.annotations.removal(seq):
                yield group.timeline.place(removal)
            unvisited += group.annotations.followers(seq)[:_FURTHEST_LOOK]

    return _within(([place] for place in related()), limits.FETCH_BYTES)


def thread(group: Group, through: int, limit: int) -> Selection:
    """The last chat messages that stand."""
    recent = islice(group.timeline.before(through + 1, kinds(MESSAGE)), _FURTHEST_LOOK)
    return _within(islice(([each] for each in recent if not each.marks & REMOVED), limit), limits.PAGE_BYTES)


def _family(group: Group, message: Place) -> list[Place]:
    labels, reactions = group.annotations.labels(message.seq), group.annotations.reactions(message.seq)
    if not (labels or reactions):
        return [message]
    seqs = (*islice(labels, _FURTHEST_LOOK), *islice(reactions, _FURTHEST_LOOK))
    return [message, *map(group.timeline.place, seqs)]


def _came_and_went(group: Group, place: Place, since: int) -> bool:
    kind = place.kind & ~UNLISTED
    if kind == REMOVAL and (subject := group.timeline.subject(place.seq)) > since:
        return not group.timeline.place(subject).is_message
    return kind == REACTION and bool(place.marks & REMOVED)


def _within(families: Iterable[list[Place]], size: int) -> Selection:
    """As many as fit, and at least one message."""
    taken: list[list[Place]] = []
    room = size
    for family in families:
        for count, place in enumerate(family):
            room -= place.end - place.start
            if room < 0 and (taken or count):
                return Selection(taken or [family[:count]], True, size)
        taken.append(family)
    return Selection(taken, False, size)
