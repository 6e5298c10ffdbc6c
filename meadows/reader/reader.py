"""Every question that a client can ask of the log."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import cast

from msgspec.structs import replace

from meadows.events.clock import Clock
from meadows.events.labelling import standing_labels
from meadows.events.records import (
    MemorySet,
    NtfyPrefsSaved,
    decode,
    decode_as_written,
    parent_id,
)
from meadows.events.stream import LogChanged
from meadows.projections.group import Group
from meadows.projections.state import State, unknown_group, unknown_message
from meadows.projections.timeline import LABELS, MESSAGE, REACTION, REMOVED, Place, kinds
from meadows.protocol import Message, MessageType, limits
from meadows.protocol.commands import FetchHistory
from meadows.protocol.names import GENERAL
from meadows.protocol.positions import LATEST_SEQ, Position
from meadows.reader import selecting
from meadows.reader.audience import EVERYONE, Audience, audience_of
from meadows.reader.page import Page
from meadows.reader.presenting import REWRITTEN, Presenter
from meadows.reader.served import GroupFacts, Served
from meadows.reader.threads import Threads
from meadows.reader.unread import Unread, unread_in

_REPLAY_BYTES = 256_000
_RESPONSES_TRIED = 100
_REACTIONS = kinds(REACTION, unlisted_too=True)
_MEMORY_ENTRIES = 1_000
_ROUTED = kinds(MESSAGE, LABELS, unlisted_too=True)


class Reader:
    """What one identity may read, as of the last committed record."""

    __slots__ = ("_clock", "_presenter", "_state", "_threads", "viewer")

    def __init__(self, viewer: str, state: State, presenter: Presenter, threads: Threads, clock: Clock) -> None:
        self.viewer = viewer
        self._state = state
        self._presenter = presenter
        self._threads = threads
        self._clock = clock

    def group(self, group_id: str | None) -> GroupFacts:
        """Raises Refusal."""
        return self._group(group_id)

    def knows_of(self, group_id: str) -> bool:
        """Whether the group exists for this viewer."""
        group = self._state.groups.get(group_id)
        return group is not None and not group.deleted and audience_of(group).includes(self.viewer)

    def timestamp(self, group_ids: Iterable[str]) -> str:
        """A time by which every record of these groups existed. With a group's last seq, it makes a position."""
        groups = self._state.groups
        return max([self._clock.now(), *(groups[each].last_timestamp for each in group_ids)])

    def resume(self, group_id: str, position: Position) -> int:
        """The seq to go on after. It is below the position's own if the log has another history from there on."""
        group = self._group(group_id)
        seq = group.resume(position)
        # To someone who came into a private group later, "from that time" means from when they came in.
        return max(seq, group.joined_at(self.viewer)) if position.seq == LATEST_SEQ and group.is_private else seq

    def last_before(self, group_id: str, timestamp: str) -> int:
        return self._group(group_id).resume(Position(LATEST_SEQ, timestamp))

    def rewound(self, positions: Mapping[str, Position]) -> dict[str, int]:
        """For each position that is not in its group's history, the seq to go on after."""
        resumed = ((each, self.resume(each, position), position.seq) for each, position in positions.items())
        return {group_id: seq for group_id, seq, believed in resumed if seq < believed < LATEST_SEQ}

    def history(self, query: FetchHistory, *, brief: bool = False) -> Page:
        """A brief page is for those who did not ask for one, as when a crowd signs in."""
        group = self._group(query.group_id)
        end = group.last_seq + 1 if query.before is None else min(query.before, group.last_seq + 1)
        if query.after is None:
            return self._page(
                group, selecting.before(group, self._sees(group), end, query.limit, unlisted_too=query.all, brief=brief)
            )
        position = Position(query.after, query.as_of)
        after = group.resume(position)
        page = self._page(
            group, selecting.after(group, self._sees(group), after, end - 1, query.limit, unlisted_too=query.all)
        )
        page.rewound_to = after if after < position.seq else None
        return page

    def messages(self, group_id: str | None, message_ids: Iterable[str], *, with_labels: bool = True) -> Page:
        group = self._group(group_id)
        return self._page(group, selecting.by_id(group, self._sees(group), message_ids, with_labels))

    def trace(self, message_id: str, *, parent_too: bool = True) -> Page:
        if not (found := self._find(message_id)):
            raise unknown_message(message_id)
        group, place = found
        parent = group.place_of(parent_id(group.message(place)))
        is_parent = parent_too and parent and parent.is_message and parent.seq < place.seq
        return self._page(group, selecting.trace(group, self._sees(group), place, parent if is_parent else None))

    def answers(self, form_id: str, after: int) -> Page:
        if not (found := self._find(form_id)):
            raise unknown_message(form_id)
        return self._page(found[0], selecting.answers(found[0], self._sees(found[0]), found[1], after))

    def with_standing_labels(self, group_id: str, seq: int) -> Message | None:
        """The chat message at this seq, if it stands and the viewer may see it."""
        group = self._state.groups.get(group_id)
        if not (group and group.timeline.first_seq <= seq <= group.last_seq) or group.deleted:
            return None
        place = group.timeline.place(seq)
        if place.kind != MESSAGE or place.marks & REMOVED or not self._sees(group)(place):
            return None
        message = group.message(place)
        if place.marks & REWRITTEN:
            message = cast(Message, self._presenter.rewrite(group, message, place.marks)[0])
        places = [group.timeline.place(each) for each in group.annotations.labels(seq)]
        labels = standing_labels(message, map(group.record, places))
        if sum(each.end - each.start for each in places) > limits.PAGE_BYTES:
            labels = [each._replace(metadata=None) for each in labels[: limits.PAGE_MESSAGES]]
        return replace(message, labels=tuple(labels))

    def thread(self, command: Served, limit: int) -> list[bytes]:
        return self._threads.of(self._group(command.group_id), command, limit)

    def audience_for(self, group_id: str, to: Iterable[str] | None) -> Audience:
        """That which a message from the viewer would have."""
        whole = audience_of(self._group(group_id))
        return whole if to is None else Audience(whole.members, [self.viewer, *to])

    def response_to(self, request_id: str) -> bytes | None:
        """The first response that is stored for a request, by the request's message id."""
        if not (found := self._find(request_id)):
            return None
        group, request = found
        for seq in group.annotations.followers(request.seq)[:_RESPONSES_TRIED]:
            follower, line = self._presenter.read(group, group.timeline.place(seq))
            if isinstance(follower, Message) and follower.type is MessageType.RPC_RESPONSE and follower.reply_to:
                return line  # A response has its request's audience.
        return None

    def standing(self, message_id: str) -> Message | None:
        """None for a message that has been removed, or whose group has."""
        if not (found := self._find(message_id)) or found[1].marks & REMOVED:
            return None
        record = self._presenter.read(*found)[0]
        return record if isinstance(record, Message) else None

    def served(self, message_id: str) -> Served | None:
        return Served.read(*found, self._presenter) if (found := self._find(message_id)) else None

    async def replay(
        self, group_id: str, after: int, most: int | None = None, *, reactions_too: bool = False
    ) -> tuple[Iterator[Served], int]:
        """Some of the messages and labels after a seq, read off the event loop, and the seq up to which they go.

        Each is judged as the iterator reaches it, so a removal or a change of members takes effect at once.
        """
        group = self._group(group_id)
        places: list[Place] = []
        through = group.last_seq
        for place in group.timeline.after(after, _ROUTED | _REACTIONS if reactions_too else _ROUTED):
            places.append(place)
            if place.end - places[0].start > _REPLAY_BYTES or len(places) == most:
                through = place.seq
                break
        revision = self._presenter.revision
        lines = await group.stream.lines_in_thread(places) if places else []
        return self._served(group, places, lines, revision, is_paced=most is not None), through

    def memory(self, after: tuple[str, int]) -> tuple[list[tuple[str, MemorySet]], bool]:
        """A page of the viewer's own memory after a group and seq, each entry with its group, and if more follows."""
        entries: list[tuple[str, MemorySet]] = []
        room = limits.PAGE_BYTES
        for group_id in sorted(each for each in self._state.groups if each >= after[0] and self.knows_of(each)):
            group = self._state.groups[group_id]
            for seq in group.memory.seqs(self.viewer):
                if (group_id, seq) > after:
                    if room < 0 or len(entries) == _MEMORY_ENTRIES:
                        return entries, True
                    if isinstance(record := group.record(place := group.timeline.place(seq)), MemorySet):
                        entries.append((group_id, record))
                        room -= place.end - place.start
        return entries, False

    def unread_in(self, group_id: str) -> Unread:
        group, positions = self._group(group_id), self._state.read_positions.values.get(self.viewer, {})
        return unread_in(group, self.viewer, positions.get(group_id), self._sees(group))

    def unread(self, after: str) -> tuple[list[Unread], str | None]:
        """A page of the viewer's groups and of those that mention them, and the id to go on after if there are more."""
        known = filter(self.knows_of, sorted(each for each in self._state.groups if each > after))
        page = [self.unread_in(each) for each in islice(known, limits.UNREAD_GROUPS)]
        listed = [each for each in page if each.mentions or self.viewer in self._state.groups[each.group_id].members]
        return listed, page[-1].group_id if next(known, None) else None

    def ntfy_prefs(self) -> NtfyPrefsSaved | None:
        return self._state.notifications.values.get(self.viewer)

    def _served(
        self, group: Group, places: list[Place], lines: list[bytes], revision: int, *, is_paced: bool
    ) -> Iterator[Served]:
        presenter = self._presenter
        try:
            records = decode_as_written(lines) or list(map(decode, lines))
        except ValueError:
            raise LogChanged(group.stream) from None
        if is_paced:  # A bot that acknowledges each record works on them, where other readers only take them in.
            group.expect_labels(records)
        for place, record, line in zip(places, records, lines, strict=True):
            marks = place.marks
            if presenter.revision != revision:
                if group.deleted:
                    return
                marks = group.timeline.marks(place.seq)
            audience = EVERYONE
            if marks or group.is_private:
                if not (audience := audience_of(group, place.seq, marks)).includes(self.viewer):
                    continue
                if marks & REWRITTEN:
                    record, line = presenter.rewrite(group, record, marks)
            yield Served(group.id, record, line, audience, marks, group, presenter)

    def _group(self, group_id: str | None) -> Group:
        group = self._state.group(group_id or GENERAL)
        if not audience_of(group).includes(self.viewer):
            raise unknown_group(group.id)
        return group

    def _sees(self, group: Group) -> selecting.Sees:
        return lambda place: audience_of(group, place.seq, place.marks).includes(self.viewer)

    def _find(self, message_id: str) -> tuple[Group, Place] | None:
        if not (found := self._state.find(message_id)) or not found[1].is_message:
            return None
        group, place = found
        return found if audience_of(group, place.seq, place.marks).includes(self.viewer) else None

    def _page(self, group: Group, selection: selecting.Selection) -> Page:
        return Page(group, selection, self._presenter, self.viewer, self.timestamp((group.id,)))
