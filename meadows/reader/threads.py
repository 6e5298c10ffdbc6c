"""The context of a command. Like a quote it holds nothing that the command's own audience may not see."""

from itertools import islice
from typing import NamedTuple

from meadows.projections.group import Group
from meadows.projections.timeline import MESSAGE, REMOVED, RESTRICTED, Place, kinds
from meadows.protocol import limits
from meadows.reader.audience import Audience, audience_of
from meadows.reader.presenting import Presenter
from meadows.reader.selecting import FURTHEST_LOOK

_LINE_BYTES = 10_000
_REMEMBERED_GROUPS = 32
_CHAT = kinds(MESSAGE)


class _Thread(NamedTuple):
    revision: int
    limit: int
    through: int
    lines: list[bytes]


class Threads:
    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        self._last: dict[Group, _Thread] = {}
        """The next command in a group has nearly the same context, so only what has come since is read."""

    def of(self, group: Group, through: int, audience: Audience, limit: int) -> list[bytes]:
        """The last chat messages that stand, oldest first."""
        is_for_all, revision = audience.only is None, self._presenter.revision
        last = self._last.pop(group, None) if is_for_all else None
        if not (last and last.revision == revision and last.limit == limit and last.through <= through):
            last = _Thread(revision, limit, 0, [])
        places: list[Place] = []
        for place in islice(group.timeline.before(through + 1, _CHAT), FURTHEST_LOOK):
            if len(places) == limit or place.seq <= last.through:
                break
            if not place.marks & REMOVED and (
                not place.marks & RESTRICTED or audience_of(group, place.seq, place.marks).covers(audience)
            ):
                places.append(place)
        lines = [*last.lines[max(0, len(last.lines) + len(places) - limit) :], *self._lines(group, places)]
        excess = sum(map(len, lines)) - limits.CONTEXT_BYTES
        while excess > 0:
            excess -= len(lines.pop(0))
        if is_for_all:
            self._last[group] = _Thread(revision, limit, through, lines)
            if len(self._last) > _REMEMBERED_GROUPS:
                del self._last[next(iter(self._last))]
        return lines

    def _lines(self, group: Group, newest_first: list[Place]) -> list[bytes]:
        short = [each for each in reversed(newest_first) if each.end - each.start <= _LINE_BYTES]
        stored, presenter = group.stream.lines(short), self._presenter
        lines, room = [], limits.CONTEXT_BYTES
        for place in newest_first:
            line = stored.pop() if place.end - place.start <= _LINE_BYTES else b""
            if line and place.marks:
                line = presenter.line(group, place, line)
            lines.append(line if 0 < len(line) <= _LINE_BYTES else presenter.excerpt(group, place))
            if (room := room - len(lines[-1])) < 0:
                break
        return lines[::-1]
