"""The check that the live projections, index and all, equal a fresh fold of the files."""

import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.index import Index
from meadows.projections.opening import Opener
from meadows.projections.state import State
from meadows.protocol import Message
from meadows.reader.unread import unread_in
from tests.support.wire import until


@asynccontextmanager
async def fresh_fold(directory):
    with tempfile.TemporaryDirectory() as scratch:
        state = State(Layout(directory), Disk(), Index(Path(scratch) / "index"))
        try:
            await Opener(state).open_all()
            yield state
        finally:
            await state.index.close(save=False)
            state.disk.close()


def snapshot(state):
    return {
        "groups": {group.id: _group(state, group) for group in state.groups.values()},
        "seen": +state.seen,
        "archived": state.archived_seqs,
        "registers": [(register.values, register.stream.last_seq) for register in state.registers],
    }


def _group(state, group):
    stream, timeline, notes = group.stream, group.timeline, group.annotations
    places = [timeline.place(seq) for seq in range(timeline.first_seq, group.last_seq + 1)]
    ids = [record.id for record in map(group.record, places) if isinstance(record, Message)]
    return {
        "created": group.created,
        "file": (stream.last_seq, stream.synced_bytes, stream.checksum, group.last_timestamp),
        "places": places,
        "outline": timeline.outline,
        "ids": {each: (found := state.find(each)) and (found[0].id, found[1]) for each in ids},
        "annotations": [
            (
                notes.labels(seq),
                list(notes.labels_and_reactions(seq, 10**6)),
                notes.removal(seq),
                notes.followers(seq),
                (notes.change(seq), notes.closing(seq), [notes.answer(seq, each) for each in group.members]),
                timeline.subject(seq),
                timeline.only(seq),
                timeline.author(seq),
            )
            for seq in (place.seq for place in places)
        ],
        "members": {each: (name, group.joined_at(each)) for each, name in group.members.items()},
        "memory": {each: list(group.memory.seqs(each)) for each in +state.seen},
        "unread": {each: unread_in(group, each, None, lambda place: True) for each in +state.seen},
        "commands": list(group.commands.seqs()),
    }


async def assert_live_equals_fresh_fold(hub):
    await until(lambda: not hub.upkeep.is_mending)
    await hub.log.drained()
    live = snapshot(hub.state)
    rooms = {room.id: (room.group.last_seq, dict(room.members)) for room in hub.router.rooms.values()}
    async with fresh_fold(hub.state.layout.root) as fresh:
        assert live == snapshot(fresh)
        assert rooms == {group.id: (group.last_seq, dict(group.members)) for group in fresh.groups.values()}
