"""The check that the live projections equal a fresh fold of the files."""

from meadows.events.disk import Disk
from meadows.projections.opening import fold_directory


def snapshot(state):
    places = {message_id: state.locate(message_id) for message_id in state.locations}
    return {
        "groups": {group.id: _group(group) for group in state.groups.values()},
        "ids": {message_id: (found[0].id, found[1]) for message_id, found in places.items() if found},
        "seen": +state.seen,
        "archived": state.archived_seqs,
        "registers": [(register.values, register.stream.last_seq) for register in state.registers],
    }


def _group(group):
    stream, timeline = group.stream, group.timeline
    seqs = range(stream.first_seq, stream.last_seq + 1)
    return {
        "created": group.created,
        "seqs": seqs,
        "offsets": list(stream.offsets),
        "kinds": bytes(timeline.kinds),
        "children": {seq: (list(timeline.annotations.of(seq)), list(timeline.followers.of(seq))) for seq in seqs},
        "members": dict(group.members),
        "first_seen": group.first_seen,
        "removed_at": group.removed_at,
        "reactions": group.reactions,
        "labelled": group.dedup.labelled,
        "piled_on": +group.dedup.piled_on,
    }


async def assert_live_equals_fresh_fold(hub):
    await hub.log.drained()
    disk = Disk()
    try:
        fresh = fold_directory(hub.state.layout, disk)
    finally:
        disk.close()
    assert snapshot(hub.state) == snapshot(fresh)
    rooms = {room.id: (room.last_seq, dict(room.members)) for room in hub.router.rooms.values()}
    assert rooms == {group.id: (group.stream.last_seq, dict(group.members)) for group in fresh.groups.values()}
