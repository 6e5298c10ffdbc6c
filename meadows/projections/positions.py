"""How far each durable subscription has been acknowledged."""

from collections import Counter, defaultdict
from typing import NamedTuple

from meadows.events.records import PositionsForgotten, PositionsMoved, Record
from meadows.events.stream import Stream
from meadows.projections.registers import Register
from meadows.protocol.positions import LATEST_SEQ, Position


class Start(NamedTuple):
    """Where a subscription begins in every group, those that do not exist yet included."""

    positions: dict[str, Position]
    since: str
    """Any other group is read from this time on. Empty means from its beginning."""

    def of(self, group_id: str) -> Position:
        return self.positions.get(group_id) or Position(LATEST_SEQ if self.since else 0, self.since)

    def as_record(self, user_id: str, name: str, timestamp: str) -> PositionsMoved:
        return PositionsMoved(
            timestamp=timestamp,
            user_id=user_id,
            name=name,
            positions={group_id: each.seq for group_id, each in self.positions.items()},
            timestamps={key: each.timestamp for key, each in self.positions.items() if each.timestamp != timestamp},
            since=self.since,
        )


class Positions(Register[tuple[str, str], Start]):
    """By identity and name."""

    name = "positions"

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.names_held: defaultdict[str, set[str]] = defaultdict(set)
        self.positions_held: Counter[str] = Counter()

    def fold(self, record: Record) -> None:
        if key := self.key_of(record):
            self._count(key, -1)
            super().fold(record)
            self._count(key, 1)

    def _count(self, key: tuple[str, str], sign: int) -> None:
        if start := self.values.get(key):
            self.names_held[key[0]] ^= {key[1]}
            self.positions_held[key[0]] += sign * len(start.positions)

    def key_of(self, record: Record) -> tuple[str, str] | None:
        return (record.user_id, record.name) if isinstance(record, (PositionsMoved, PositionsForgotten)) else None

    def evolve(self, before: Start | None, record: Record) -> Start | None:
        if not isinstance(record, PositionsMoved):
            return None
        moved = {
            group_id: Position(seq, record.timestamps.get(group_id, record.timestamp))
            for group_id, seq in record.positions.items()
        }
        return Start(before.positions | moved, before.since) if before else Start(moved, record.since)

    def restate(self, key: tuple[str, str], value: Start, timestamp: str) -> PositionsMoved:
        return value.as_record(*key, timestamp)
