"""Every question that a client can ask of the log."""

from collections.abc import Iterable, Iterator, Mapping

from meadows.events.clock import Clock
from meadows.events.records import (
    GroupDeleted,
    MessageRemoved,
    NtfyPrefsSaved,
    Record,
    decode,
    decode_as_written,
    parent_id,
)
from meadows.events.stream import LogChanged
from meadows.projections.group import Group
from meadows.projections.state import State, unknown_message
from meadows.projections.timeline import LABELS, MESSAGE, REMOVED, Place, kinds
from meadows.protocol import Message, MessageType
from meadows.protocol.commands import FetchHistory
from meadows.protocol.names import GENERAL
from meadows.protocol.positions import LATEST_SEQ, Position
from meadows.reader import selecting
from meadows.reader.page import Page
from meadows.reader.presenting import REWRITTEN, Presenter
from meadows.reader.served import GroupFacts, Served

_REPLAY_BYTES = 128_000
_RESPONSES_TRIED = 100
_ROUTED = kinds(MESSAGE, LABELS, unlisted_too=True)


class Readers:
    """Makes each viewer's reader, and serves each record as it is committed."""

    def __init__(self, state: State, clock: Clock) -> None:
        self._state = state
        self._clock = clock
        self._presenter = Presenter(state)

    def of(self, user_id: str) -> "Reader":
        return Reader(user_id, self._state, self._presenter, self._clock)

    def groups(self) -> Iterator[GroupFacts]:
        return (group for group in self._state.groups.values() if not group.deleted)

    def has_seen(self, user_id: str) -> bool:
        return self._state.has_seen(user_id)

    def serve(self, group: Group, record: Record, line: bytes, marks: int) -> Served:
        """For the record that has just been folded."""
        if marks & REWRITTEN:
            record, line = self._presenter.rewrite(group, record, marks)
        elif type(record) is MessageRemoved or type(record) is GroupDeleted:
            self._presenter.revise()
        return Served(group.id, record, line, marks, group, self._presenter)

    def forget(self) -> None:
        """After a log has been read again."""
        self._presenter.revise()


class Reader:
    """What one identity may read, as of the last committed record."""

    __slots__ = ("_clock", "_presenter", "_state", "viewer")

    def __init__(self, viewer: str, state: State, presenter: Presenter, clock: Clock) -> None:
        self.viewer = viewer
        self._state = state
        self._presenter = presenter
        self._clock = clock

    def group(self, group_id: str | None) -> GroupFacts:
        """Raises Refusal."""
        return self._group(group_id)

    def timestamp(self, group_ids: Iterable[str]) -> str:
        """A time by which every record of these groups existed. With a group's last seq, it makes a position."""
        groups = self._state.groups
        return max([self._clock.now(), *(groups[each].last_timestamp for each in group_ids)])

    def resume(self, group_id: str, position: Position) -> int:
        """The seq to go on after. It is below the position's own if the log has another history from there on."""
        return self._group(group_id).resume(position)

    def rewound(self, positions: Mapping[str, Position]) -> dict[str, int]:
        """For each position that is not in its group's history, the seq to go on after."""
        resumed = ((each, self.resume(each, position), position.seq) for each, position in positions.items())
        return {group_id: seq for group_id, seq, believed in resumed if seq < believed < LATEST_SEQ}

    def history(self, query: FetchHistory) -> Page:
        group = self._group(query.group_id)
        end = group.last_seq + 1 if query.before is None else min(query.before, group.last_seq + 1)
        if query.after is None:
            return self._page(group, selecting.before(group, end, query.limit, unlisted_too=query.all))
        position = Position(query.after, query.as_of)
        after = group.resume(position)
        page = self._page(group, selecting.after(group, after, end - 1, query.limit, unlisted_too=query.all))
        page.rewound_to = after if after < position.seq else None
        return page

    def messages(self, group_id: str | None, message_ids: Iterable[str]) -> Page:
        group = self._group(group_id)
        return self._page(group, selecting.with_labels(group, message_ids))

    def trace(self, message_id: str) -> Page:
        if not (found := self._find(message_id)):
            raise unknown_message(message_id)
        group, place = found
        parent = group.place_of(parent_id(group.message(place)))
        is_parent = parent and parent.is_message and parent.seq < place.seq
        return self._page(group, selecting.trace(group, place, parent if is_parent else None))

    def thread(self, group_id: str, through: int, limit: int) -> list[bytes]:
        """The context of a command."""
        group = self._group(group_id)
        return Page(group, selecting.thread(group, through, limit), self._presenter, "").read().lines

    def response_to(self, request_id: str) -> bytes | None:
        """The first response that is stored for a request, by the request's message id."""
        if not (found := self._find(request_id)):
            return None
        group, request = found
        for seq in group.annotations.followers(request.seq)[:_RESPONSES_TRIED]:
            follower, line = self._presenter.read(group, group.timeline.place(seq))
            if isinstance(follower, Message) and follower.type is MessageType.RPC_RESPONSE and follower.reply_to:
                return line
        return None

    def standing(self, message_id: str) -> Message | None:
        """None for a message that has been removed, or whose group has."""
        if not (found := self._find(message_id)) or found[1].marks & REMOVED:
            return None
        record = self._presenter.read(*found)[0]
        return record if isinstance(record, Message) else None

    async def replay(self, group_id: str, after: int, most: int | None) -> tuple[Iterator[Served], int]:
        """Some of the messages and labels after a seq, read off the event loop, and the seq up to which they go.

        Each is presented as the iterator reaches it, so one that was removed during the read comes as removed.
        """
        group = self._group(group_id)
        places: list[Place] = []
        through = group.last_seq
        for place in group.timeline.after(after, _ROUTED):
            places.append(place)
            if place.end - places[0].start > _REPLAY_BYTES or len(places) == most:
                through = place.seq
                break
        revision = self._presenter.revision
        lines = await group.stream.lines_in_thread(places) if places else []
        return self._served(group, places, lines, revision), through

    def ntfy_prefs(self) -> NtfyPrefsSaved | None:
        return self._state.notifications.values.get(self.viewer)

    def _served(self, group: Group, places: list[Place], lines: list[bytes], revision: int) -> Iterator[Served]:
        presenter = self._presenter
        try:
            records = decode_as_written(lines) or list(map(decode, lines))
        except ValueError:
            raise LogChanged(group.stream) from None
        group.expect_labels(records)
        for place, record, line in zip(places, records, lines, strict=True):
            marks = place.marks
            if presenter.revision != revision:
                if group.deleted:
                    return
                marks = group.timeline.marks(place.seq)
            if marks & REWRITTEN:
                record, line = presenter.rewrite(group, record, marks)
            yield Served(group.id, record, line, marks, group, presenter)

    def _group(self, group_id: str | None) -> Group:
        return self._state.group(group_id or GENERAL)

    def _find(self, message_id: str) -> tuple[Group, Place] | None:
        found = self._state.find(message_id)
        return found if found and found[1].is_message else None

    def _page(self, group: Group, selection: selecting.Selection) -> Page:
        return Page(group, selection, self._presenter, self.timestamp((group.id,)))
