"""Taking other hubs' commits into this hub's log, and keeping the bookmark that says how far its files go."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import groupby

from meadows.events.disk import Disk
from meadows.events.records import (
    GroupCreated,
    GroupDeleted,
    Record,
    StreamOpened,
    TokensRevoked,
    decode,
    decode_as_written,
)
from meadows.events.stream import Stream
from meadows.handlers import Decision
from meadows.protocol import Message, Refusal
from meadows.server.cluster.commits import Commit, HubLeft, Item, Lines, Notice, Scrubbed, disagreement
from meadows.server.cluster.database import Database, Position
from meadows.server.cluster.filling import Bookmark, name_of, opening_seq_of, stage, swap_in
from meadows.server.cluster.mirrors import Mirrors
from meadows.server.hub import Hub
from meadows.server.ticket import NO_COMMAND, Ticket

logger = logging.getLogger("meadows")

_MOST_BACKLOG = 20_000


class Follower:
    def __init__(self, hub: Hub, own_id: str, bookmark: Bookmark, mirrors: Mirrors) -> None:
        self.position = bookmark.position
        """The last commit that has been handed to the log."""
        self.applied = bookmark.position.number
        """The last one that has been released."""
        self.hears_notices = False
        self._hub = hub
        self._own_id = own_id
        self._mirrors = mirrors
        self._cluster_id = bookmark.cluster
        self._released = self._saved = bookmark.position

    def lines_of(self, ticket: Ticket) -> Lines:
        """For a ticket of this hub's own that has just been given to the log."""
        stream = ticket.stream
        assert stream
        group = self._hub.state.by_stream.get(stream)
        log = group.id if group else name_of(self._hub.state.layout, stream.path)
        first, last = ticket.written[0][0], ticket.written[-1][0]
        is_opening = type(first) in (GroupCreated, StreamOpened)
        limit = ticket.charge.limit if ticket.charge else ""
        data = b"\n".join([*[line for _, line, _ in ticket.written], b""])
        return Lines(log, first.seq * is_opening, data, last.seq * (type(last) is GroupDeleted), ticket.cause, limit)

    def takes_long(self, commit: Commit) -> bool:
        return bool(commit.items) and type(commit.items[0]) is Scrubbed

    async def make_ready_for(self, commit: Commit, url: str, keep_alive: Callable[[], Awaitable[object]]) -> None:
        """Whatever must be waited for, so that `take_in` can hand a whole commit to the log in one go."""
        hub = self._hub
        is_reopening = any(each.opening_seq for each in commit.items if type(each) is Lines)
        if is_reopening or hub.log.backlog > _MOST_BACKLOG:  # A deleted group of that name must be archived first.
            await hub.log.drained()
        if commit.items and type(erasure := commit.items[0]) is Scrubbed:
            scrubbing = asyncio.create_task(self._scrub(erasure, url))
            try:
                while not (await asyncio.wait([scrubbing], timeout=0.5))[0]:
                    await keep_alive()
            finally:
                await scrubbing
        await hub.upkeep.mended()

    def take_in(self, commit: Commit) -> None:
        """Raises Refusal if the commit does not fit the files."""
        hub, sender = self._hub, self._mirrors.sender
        hub.clock.witness(commit.clock)
        for item in _joined(commit.items):
            if type(item) is Lines:
                lines = item.data.splitlines()
                records = decode_as_written(lines) or list(map(decode, lines))
                decision = Decision(None, self.stream_for(item, records[0]), records)
                ticket = Ticket(sender, None, NO_COMMAND, load=len(records), decision=decision)
                sender.load += ticket.load
                if (item.cause or item.limit) and type(records[0]) is Message:
                    hub.charges.note_elsewhere(records[0], item.cause, item.limit)
                elif revoked := item.log == "private/revocations" and [
                    each.user_id for each in records if isinstance(each, TokensRevoked)
                ]:
                    ticket.then = partial(self._turn_out, revoked)
                self.record(ticket, lines)
            elif type(item) is HubLeft and item.hub == self._own_id:
                logger.warning("The other hubs took this one for gone. Its clients must connect again.")
                for session in list(hub.sessions):
                    session.end()
            elif not isinstance(item, (Lines, Scrubbed)) and self.hears_notices and commit.hub != self._own_id:
                self._hear(item)
        self.close(commit)

    def stream_for(self, item: Lines, first: Record) -> Stream:
        state, history = self._hub.state, self._hub.history
        register = (
            next((each for each in state.registers if f"private/{each.name}" == item.log), None)
            if "/" in item.log
            else None
        )
        try:
            stream = (
                register.stream
                if register
                else history.new_stream(item.log)
                if item.opening_seq
                else history.group(item.log)[0]
            )
        except Refusal:
            raise disagreement(f"{item.log}.jsonl is missing or damaged") from None
        if first.seq != stream.last_seq + 1:
            raise disagreement(f"{item.log}.jsonl ends at seq {stream.last_seq}, and the next commit has {first.seq}")
        return stream

    def record(self, ticket: Ticket, lines: list[bytes]) -> None:
        try:
            self._hub.record(ticket, lines)
        except OSError as change:
            raise disagreement(str(change)) from None

    def close(self, commit: Commit) -> None:
        """After the last ticket of a commit, whichever hub made it."""
        if commit.hub == self._own_id:  # Its own word that another hub is gone holds here only from this place on.
            for notice in [each for each in commit.items if type(each) is HubLeft]:
                self._hear(notice)
        self.position = Position(commit.number, commit.mark)
        self._hub.record(Ticket(None, None, NO_COMMAND, then=partial(self._note_released, self.position)))

    def bookmark(self) -> Bookmark | None:
        """Between releases, the synced bytes are those of whole commits."""
        state = self._hub.state
        if self._hub.upkeep.is_mending or any(each.deleted for each in state.groups.values()):
            return None
        logs = {each.id: (each.created.seq, each.stream.synced_bytes) for each in state.groups.values()}
        for register in state.registers:
            if register.stream.synced_bytes:
                if register.stream.opening_seq > register.stream.synced_seq:
                    return None  # Its file is being replaced.
                logs[f"private/{register.name}"] = (opening_seq_of(register.stream.path), register.stream.synced_bytes)
        return Bookmark(self._cluster_id, self._released, logs)

    async def save_bookmark(self) -> None:
        if self._released != self._saved and (bookmark := self.bookmark()):
            with suppress(OSError):  # An older bookmark only means more to compare at the next start.
                await asyncio.to_thread(bookmark.write, self._hub.state.layout, Disk())
                self._saved = bookmark.position

    def _hear(self, notice: Notice) -> None:
        self._hub.record(Ticket(None, None, NO_COMMAND, then=partial(self._mirrors.apply, notice)))

    def _note_released(self, position: Position) -> None:
        self._released, self.applied = position, position.number

    def _turn_out(self, user_ids: list[str]) -> None:
        self._hub.gate.turn_out_revoked(user_ids)

    async def _scrub(self, erasure: Scrubbed, url: str) -> None:
        hub, layout = self._hub, self._hub.state.layout
        await hub.log.drained()
        with closing(await Database.connect(url, may_idle=True)) as database:
            await stage(database, layout, erasure.logs, self.position.number)
        await hub.eraser.change_files(partial(swap_in, layout, hub.state.disk, [erasure]))
        hub.eraser.make_reload(erasure.forgetful_bots)


def _joined(items: list[Item]) -> Iterator[Item]:
    """Plain lines that follow each other in one log become one item, so that they need only one ticket."""
    for log, run in groupby(items, _log_if_plain):
        if log:
            yield Lines(log, 0, b"".join([each.data for each in run if type(each) is Lines]))
        else:
            yield from run


def _log_if_plain(item: Item) -> str:
    if type(item) is not Lines or item.opening_seq or item.ends_group or item.cause or item.limit:
        return ""
    return item.log
