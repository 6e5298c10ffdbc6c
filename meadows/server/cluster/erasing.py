"""An erasure in the database. The hub that holds the turn scrubs the rows, and then every hub writes its logs anew."""

import asyncio
from collections.abc import Iterator

from meadows.erasure.erasing import Erased, removals_due
from meadows.erasure.scrubbing import Scrubber
from meadows.erasure.targets import find_targets
from meadows.events.layout import Layout
from meadows.events.records import ErasureOrdered, EventRecord, encode
from meadows.projections.state import State
from meadows.server.cluster.commits import Commit, Lines, Scrubbed
from meadows.server.cluster.database import Database, Position


class Erasure:
    """It is planned on this hub's files, which must hold every commit."""

    def __init__(self, layout: Layout, order: ErasureOrdered) -> None:
        live = layout.group_logs()
        targets = find_targets([*live, *layout.archives()], order)
        self.result = Erased.of(targets)
        self.notice = Scrubbed(order, [], sorted(self.result.forgetful_bots))
        self._scrubber = Scrubber(targets)
        self._removals: dict[str, list[EventRecord]] = {
            path.stem: due
            for path in live
            if (due := removals_due(self._scrubber.suspects.lines_in(path), targets, order))
        }

    def removals_as_lines(self, state: State) -> Iterator[Lines]:
        for group_id, records in self._removals.items():
            if (group := state.groups.get(group_id)) and not group.deleted:
                for seq, record in enumerate(records, group.last_seq + 1):
                    record.seq = seq
                yield Lines(group_id, 0, b"".join(encode(each) + b"\n" for each in records))

    async def scrub_rows(self, database: Database) -> None:
        position, has_more = Position(), True
        while has_more:
            commits, has_more = await database.commits_after(position)
            for commit in await asyncio.to_thread(lambda commits: list(filter(self._scrub, commits)), commits):
                await database.replace_items(commit)
            position = Position(commits[-1].number, commits[-1].mark) if commits else position

    def _scrub(self, commit: Commit) -> bool:
        """The pieces of streams go too, since which message they became cannot be told from its text."""
        kept = [each for each in commit.items if getattr(each, "event", "") != "stream_message"]
        has_changed = len(kept) < len(commit.items)
        for item in kept:
            if type(item) is Lines and "/" not in item.log and self._scrubber.suspects.is_in(item.data):
                data = b"".join(self._scrubbed(each, item.log) for each in item.data.splitlines(keepends=True))
                if data != item.data:
                    item.data, has_changed = data, True
                    if item.log not in self.notice.logs:
                        self.notice.logs.append(item.log)
        commit.items = kept
        return has_changed

    def _scrubbed(self, line: bytes, group_id: str) -> bytes:
        text = line.rstrip(b"\r\n")
        if not self._scrubber.suspects.is_in(text):
            return line
        return self._scrubber.line(text, group_id, is_log=True) + line[len(text) :]
