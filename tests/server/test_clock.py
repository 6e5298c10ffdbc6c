import re
import uuid
from datetime import UTC, datetime, timedelta

from meadows.events.clock import Clock

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NEW_YEAR = 1_798_761_600_000_000


def test_stamps_follow_the_system_across_milliseconds_seconds_and_steps_back(monkeypatch):
    clock = Clock()
    for micros in (NEW_YEAR + step for step in (-1_001, -1_000, -1, 0, 7, 999, 1_000, 1_000_000, -(10**11))):
        monkeypatch.setattr("time.time_ns", lambda micros=micros: micros * 1_000)
        timestamp, message_id, _ = clock.stamp()
        assert timestamp == (EPOCH + timedelta(microseconds=micros)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        assert re.fullmatch(f"{micros // 1_000}-[0-9a-f]{{12}}", message_id)


def test_stamps_of_one_moment_rise_and_differ(monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: NEW_YEAR * 1_000)
    clock = Clock()
    timestamps, ids, uuids = zip(*(clock.stamp() for _ in range(1_500)), strict=True)
    assert list(timestamps) == sorted(set(timestamps))
    assert len(set(ids)) == len(set(uuids)) == 1_500
    assert all(str(uuid.UUID(each, version=4)) == each for each in uuids)
