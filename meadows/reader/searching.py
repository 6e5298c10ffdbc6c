"""The reads that begin in the search index. What it proposes is judged by the viewer's reader, as things stand then."""

import asyncio
import time
from collections.abc import Awaitable
from functools import partial
from typing import Any, NamedTuple

from meadows.events.records import encode, parent_id
from meadows.projections.state import State
from meadows.protocol import Refusal, limits
from meadows.reader.page import Page
from meadows.reader.reader import Reader
from meadows.search import lookups
from meadows.search.feeding import Committed
from meadows.search.index import SearchIndex
from meadows.search.query import Query

_SLICE_SECONDS = 0.002
_MOST_SECONDS = 1.0
_MOST_BRANCHES = 100


class Hits(NamedTuple):
    lines: list[bytes]
    next: int | None
    is_complete: bool
    """False if the index has yet to take in some messages."""


class Searches:
    def __init__(self, state: State) -> None:
        self.index = SearchIndex(state.layout, self._committed)
        self._state = state

    async def search(self, reader: Reader, query: Query, before: int | None, limit: int) -> Hits:
        """After a second it gives what it has. The place to go on from is always a message that the viewer can see."""
        is_complete = await self.index.catch_up()
        lookup = lookups.Lookup(query, reader.viewer, self._readable(reader))
        lines: list[bytes] = []
        room, count, deadline = limits.PAGE_BYTES, limit + 1, time.monotonic() + _MOST_SECONDS
        reached: int | None = None
        while True:
            candidates = await self.index.ask(partial(lookup.candidates, before=before, count=count))
            slice_ends = time.monotonic() + _SLICE_SECONDS
            for before, group_id, seq in candidates:
                if not (message := reader.with_standing_labels(group_id, seq)):
                    continue
                if query.matches(message, message.labels):
                    room -= len(line := encode(message))
                    if len(lines) == limit or (room < 0 and lines):
                        return Hits(lines, reached, is_complete)
                    lines.append(line)
                reached = before
                if (now := time.monotonic()) > deadline:
                    return Hits(lines, reached, is_complete)
                if now > slice_ends:
                    await asyncio.sleep(0)
                    slice_ends = time.monotonic() + _SLICE_SECONDS
            if len(candidates) < count:
                return Hits(lines, None, is_complete)
            count = min(4 * count, 5_000)

    async def vocabulary(self, reader: Reader) -> tuple[list[dict[str, Any]], bool]:
        is_complete = await self.index.catch_up()
        return await self.index.ask(partial(lookups.vocabulary, logs=list(self._readable(reader)))), is_complete

    async def trace(self, reader: Reader, own: Awaitable[Page], message_id: str) -> list[Page]:
        """The story within the message's own group, which is given with its read begun, and each part in another."""
        pages = [await own]
        await self.index.catch_up()
        told, room = set(pages[0].message_ids), limits.FETCH_BYTES - sum(map(len, pages[0].lines))
        asked = reader.served(message_id)
        parent = asked and parent_id(asked.record)
        unvisited = list(told - {parent})
        if parent and parent not in told and (found := reader.served(parent)):
            pages.append(reader.messages(found.group_id, [parent], with_labels=False).read())
        while unvisited:
            try:
                replies = await self.index.ask(partial(lookups.quoting, message_ids=unvisited, count=20_000))
            except Refusal:
                break
            unvisited = []
            for reply in replies:
                if reply not in told and reader.served(reply):
                    page = await reader.trace(reply, parent_too=False).read_in_thread()
                    if (room := room - sum(map(len, page.lines))) < 0 or len(pages) > _MOST_BRANCHES:
                        pages[0].next = pages[0].next or pages[0].last_seq
                        return pages
                    pages.append(page)
                    unvisited += (ids := page.message_ids)
                    told.update(ids)
        return pages

    def _committed(self) -> list[Committed]:
        return [
            Committed(
                (each.id, each.created.timestamp), each.stream.path, each.stream.synced_bytes, each.stream.checksum
            )
            for each in self._state.groups.values()
            if not each.deleted
        ]

    def _readable(self, reader: Reader) -> dict[int, str]:
        groups, covered = self._state.groups.values(), self.index.covered
        logs = (
            (covered.get((each.id, each.created.timestamp)), each.id) for each in groups if reader.knows_of(each.id)
        )
        return {log.log: group_id for log, group_id in logs if log}
