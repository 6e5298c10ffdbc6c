"""Choosing the records of a page, a fetch or a trace. Only the index is looked at here."""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

from meadows.projections.group import Group
from meadows.projections.timeline import (
    CHANGE,
    LABELS,
    MESSAGE,
    REACTION,
    REMOVAL,
    REMOVED,
    RESTRICTED,
    UNLISTED,
    Place,
    kinds,
)
from meadows.protocol import limits

FURTHEST_LOOK = 20_000
"""More records than any page can hold. It bounds the work of one read."""

Sees = Callable[[Place], bool]
"""Whether the viewer, who is in the group's audience, is in that of a restricted record."""


class Selection(NamedTuple):
    families: list[list[Place]]
    """Records that go out together or not at all, the most wanted first. A message leads its annotations."""
    room: int
    """The bytes that the result may take."""
    next: int | None = None
    """If there is more, the last seq that was dealt with."""
    may_be_empty: bool = False
    """Not even the first message may overrun the room."""


def before(group: Group, sees: Sees, seq: int, limit: int, *, unlisted_too: bool, brief: bool) -> Selection:
    """The last messages before a seq, with their labels and the reactions that stand."""
    messages: list[Place] = []
    stopped_at = None
    for looked_at, place in enumerate(group.timeline.before(seq, kinds(MESSAGE, unlisted_too=unlisted_too))):
        if looked_at == FURTHEST_LOOK:
            stopped_at = place.seq + 1
            break
        if not place.marks & RESTRICTED or sees(place):
            if len(messages) == limit:
                stopped_at = messages[-1].seq
                break
            messages.append(place)
    room = limits.WELCOME_PAGE_BYTES if brief else limits.PAGE_BYTES
    if brief and messages and messages[0].end - messages[0].start > room:
        return Selection([], room, messages[0].seq + 1)
    selection = _within(map(_family, repeat(group), messages), room)
    return selection._replace(next=selection.next or stopped_at, may_be_empty=brief)


def after(group: Group, sees: Sees, seq: int, through: int, limit: int, *, unlisted_too: bool) -> Selection:
    """What happened after a seq, in order. A reaction that came and went is left out, as is an outdated change."""
    families: list[list[Place]] = []
    room = limits.PAGE_BYTES
    wanted = kinds(MESSAGE, LABELS, REACTION, REMOVAL, CHANGE, unlisted_too=unlisted_too)
    for looked_at, place in enumerate(group.timeline.after(seq, wanted)):
        if place.seq > through:
            break
        if looked_at == FURTHEST_LOOK:
            return Selection(families, limits.PAGE_BYTES, place.seq - 1)
        if (place.marks & RESTRICTED and not sees(place)) or _is_outdated(group, place, seq):
            continue
        limit -= place.is_message
        room -= place.end - place.start
        if limit < 0 or (room < 0 and families):
            return Selection(families, limits.PAGE_BYTES, families[-1][0].seq)
        families.append([place])
    return Selection(families, limits.PAGE_BYTES)


def by_id(group: Group, sees: Sees, message_ids: Iterable[str], with_labels: bool) -> Selection:
    found = {place.seq for place in map(group.place_of, message_ids) if place and sees(place)}
    seqs = (each for seq in sorted(found) for each in (seq, *(group.annotations.labels(seq) if with_labels else ())))
    return _within(([group.timeline.place(seq)] for seq in seqs), limits.FETCH_BYTES)


def trace(group: Group, sees: Sees, message: Place, parent: Place | None) -> Selection:
    """A message, what it answers or quotes, and all that followed from it."""

    def related() -> Iterator[Place]:
        if parent and sees(parent):
            yield parent
        unvisited = [message]
        for place in unvisited:
            yield from _family(group, place)
            notes = group.annotations
            if removal := notes.removal(place.seq):
                yield group.timeline.place(removal)
            else:
                changes = filter(None, (notes.change(place.seq), notes.closing(place.seq)))
                yield from filter(sees, map(group.timeline.place, changes))
            followers = map(group.timeline.place, group.annotations.followers(place.seq)[:FURTHEST_LOOK])
            unvisited += [each for each in followers if sees(each)]

    return _within(([place] for place in related()), limits.FETCH_BYTES)


def answers(group: Group, sees: Sees, form: Place, after: int) -> Selection:
    """The answers that stand."""

    def families() -> Iterator[list[Place]]:
        for place in map(group.timeline.place, filter(after.__lt__, group.annotations.followers(form.seq))):
            if place.kind & UNLISTED and place.marks & RESTRICTED and not place.marks & REMOVED and sees(place):
                yield [place]

    return _within(families(), limits.PAGE_BYTES)


def _family(group: Group, message: Place) -> list[Place]:
    seqs = group.annotations.labels_and_reactions(message.seq, FURTHEST_LOOK)
    return [message, *map(group.timeline.place, seqs)] if seqs else [message]


def _is_outdated(group: Group, place: Place, since: int) -> bool:
    kind = place.kind & ~UNLISTED
    if kind == REMOVAL and (subject := group.timeline.subject(place.seq)) > since:
        return not group.timeline.place(subject).is_message
    if kind == CHANGE:
        subject, notes = group.timeline.subject(place.seq), group.annotations
        return bool(notes.removal(subject)) or place.seq not in (notes.change(subject), notes.closing(subject))
    return kind == REACTION and bool(place.marks & REMOVED)


def _within(families: Iterable[list[Place]], size: int) -> Selection:
    """As many as fit, and at least one message."""
    taken: list[list[Place]] = []
    room = size
    for family in families:
        for place in family:
            room -= place.end - place.start
            if room < 0 and (taken or place is not family[0]):
                taken = taken or [family[: family.index(place)]]
                return Selection(taken, size, taken[-1][0].seq)
        taken.append(family)
    return Selection(taken, size)
