"""The result of a read: records chosen at one position, and their lines as served."""

from collections.abc import Awaitable
from itertools import chain
from operator import attrgetter

import msgspec

from meadows.projections.group import Group
from meadows.projections.timeline import ANSWERED, MESSAGE, REACTION, Place, kinds
from meadows.reader.presenting import REWRITTEN, Presenter, with_answer
from meadows.reader.selecting import Selection

_SMALL_BYTES = 256_000
_SMALL_RECORDS = 400
"""Up to these sizes a read takes less time than a hop to another thread."""
_ALTERED = REWRITTEN | ANSWERED
_ENVELOPES = kinds(MESSAGE, REACTION, unlisted_too=True)
_by_seq = attrgetter("seq")


class _Envelope(msgspec.Struct):
    id: str


class Page:
    """It has its lines once `read` or `read_in_thread` has returned it."""

    lines: list[bytes]
    """In the order of their seq."""

    def __init__(self, group: Group, selection: Selection, presenter: Presenter, viewer: str, timestamp: str) -> None:
        self.group_id = group.id
        self.last_seq = group.last_seq
        self.timestamp = timestamp
        self.next = selection.next
        """If there is more, the `before` or `after` of the following page."""
        self.rewound_to: int | None = None
        """Where the page begins, if the position that was asked for is not in this log's history."""
        self._group = group
        self._selection = selection
        self._presenter = presenter
        self._viewer = viewer
        self._places = _in_order(selection.families)

    @property
    def is_small(self) -> bool:
        places = self._places
        if len(places) > _SMALL_RECORDS:
            return False
        close_together = not places or places[-1].end - places[0].start <= _SMALL_BYTES
        return close_together or sum(each.end - each.start for each in places) <= _SMALL_BYTES

    @property
    def envelopes(self) -> list[bytes]:
        """The lines of messages and reactions alone."""
        pairs = zip(self._places, self.lines, strict=True)
        return [line for place, line in pairs if _ENVELOPES >> place.kind & 1]

    @property
    def message_ids(self) -> list[str]:
        return [msgspec.json.decode(line, type=_Envelope).id for line in self.envelopes]

    def read(self) -> "Page":
        return self._present(self._group.stream.lines(self._places))

    def read_in_thread(self) -> Awaitable["Page"]:
        coming = self._group.stream.lines_in_thread(self._places)

        async def presented() -> Page:
            return self._present(await coming)

        return presented()

    def _line(self, place: Place, stored: bytes) -> bytes:
        line = self._presenter.line(self._group, place, stored)
        return with_answer(self._group, place, line, self._viewer) if place.marks & ANSWERED else line

    def _present(self, stored: list[bytes]) -> "Page":
        self.lines = stored
        if not any([place.marks & _ALTERED for place in self._places]):  # noqa: C419 - A list is quicker here.
            return self
        # Quotes make lines longer, so the least wanted families may no longer fit.
        stored_by_seq = dict(zip(map(_by_seq, self._places), stored, strict=True))
        served, families, room = stored_by_seq.copy(), self._selection.families, self._selection.room
        for count, family in enumerate(families):
            for place in family:
                if place.marks & _ALTERED:
                    served[place.seq] = self._line(place, stored_by_seq[place.seq])
                room -= len(served[place.seq])
            if room < 0 and (count or self._selection.may_be_empty):
                self.next = families[count - 1][0].seq if count else family[0].seq + 1
                self._places = _in_order(families[:count])
                break
        self.lines = [served[place.seq] for place in self._places]
        return self


def _in_order(families: list[list[Place]]) -> list[Place]:
    return sorted(chain.from_iterable(families), key=_by_seq)
