"""The context of a command. Like a quote it holds nothing that the command's own audience may not see."""

from itertools import islice

from msgspec import Struct

from meadows.projections.group import Group
from meadows.projections.timeline import MESSAGE, REMOVED, RESTRICTED, Place, kinds
from meadows.protocol import limits
from meadows.reader.audience import Audience, audience_of
from meadows.reader.presenting import Presenter
from meadows.reader.selecting import FURTHEST_LOOK
from meadows.reader.served import Served

_LINE_BYTES = 10_000
_REMEMBERED_GROUPS = 32
_CHAT = kinds(MESSAGE)


class _Thread(Struct, gc=False):
    revision: int
    limit: int
    through: int
    lines: list[bytes]


class Threads:
    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        self._last: dict[Group, _Thread] = {}
        """The next command in a group has nearly the same context, so only what has come since is read."""

    def of(self, group: Group, command: Served, limit: int) -> list[bytes]:
        """The last chat messages that stand, oldest first and up to the command itself."""
        through, audience = command.record.seq, command.audience
        is_for_all, revision = audience.only is None, self._presenter.revision
        last = self._last.pop(group, None) if is_for_all else None
        if not (last and last.revision == revision and last.limit == limit and last.through <= through):
            last = _Thread(revision, limit, 0, [])
        is_at_hand = len(command.line) <= _LINE_BYTES and limit > 0 and through > last.through
        lines = [command.line] if is_at_hand else []
        if (end := through + 1 - len(lines)) > last.through + 1:
            lines[:0] = self._lines(group, _standing(group, audience, last.through, end, limit - len(lines)))
        lines[:0] = last.lines[max(0, len(last.lines) + len(lines) - limit) :]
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


def _standing(group: Group, audience: Audience, after: int, before: int, limit: int) -> list[Place]:
    """Newest first."""
    places: list[Place] = []
    for place in islice(group.timeline.before(before, _CHAT), FURTHEST_LOOK):
        if len(places) == limit or place.seq <= after:
            break
        if not place.marks & REMOVED and (
            not place.marks & RESTRICTED or audience_of(group, place.seq, place.marks).covers(audience)
        ):
            places.append(place)
    return places
