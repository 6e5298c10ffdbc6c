"""How far each identity has read each group."""

from meadows.events.records import GroupsRead, Record
from meadows.projections.registers import Register
from meadows.protocol import limits
from meadows.protocol.positions import Position


class ReadPositions(Register[str, dict[str, Position]]):
    """By identity, and then by group, with the one that was read last at the end."""

    name = "reads"

    def key_of(self, record: Record) -> str | None:
        return record.user_id if isinstance(record, GroupsRead) else None

    def evolve(self, before: dict[str, Position] | None, record: Record) -> dict[str, Position]:
        assert isinstance(record, GroupsRead)
        positions = dict(before or ())
        for group_id, seq in record.positions.items():
            moved = Position(seq, record.timestamps.get(group_id, record.timestamp))
            earlier = positions.pop(group_id, moved)
            positions[group_id] = moved if record.corrects or seq >= earlier.seq else earlier
        while len(positions) > limits.READ_POSITIONS_PER_IDENTITY:
            del positions[next(iter(positions))]
        return positions

    def restate(self, key: str, value: dict[str, Position], timestamp: str) -> GroupsRead:
        return record_of(key, value, timestamp)


def record_of(user_id: str, positions: dict[str, Position], timestamp: str, *, corrects: bool = False) -> GroupsRead:
    return GroupsRead(
        timestamp=timestamp,
        user_id=user_id,
        positions={group_id: each.seq for group_id, each in positions.items()},
        timestamps={group_id: each.timestamp for group_id, each in positions.items() if each.timestamp != timestamp},
        corrects=corrects,
    )
