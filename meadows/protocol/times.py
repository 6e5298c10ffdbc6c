"""Times as people write them, and as the log does."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from meadows.protocol.refusal import Refusal, shown

_UNIT_SECONDS = {"s": 1, "min": 60, "h": 3_600, "d": 86_400, "w": 604_800}  # For a token, `m` is a month.


def moment(text: str) -> datetime:
    """ISO 8601, in UTC unless it names a zone."""
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def as_timestamp(when: datetime) -> str:
    """The log's own form, in which the order of the texts is the order of the times."""
    return when.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def seconds_of(timestamp: str) -> float:
    """As Unix time. A hand-written time that cannot be read counts as long ago."""
    with suppress(ValueError):
        return moment(timestamp).timestamp()
    return 0.0


def timestamp_for(written: str) -> str:
    """A date, a time, or how long ago."""
    try:
        if ago := re.fullmatch(rf"([0-9]+) ?({'|'.join(_UNIT_SECONDS)})", written):
            return as_timestamp(datetime.now(UTC) - timedelta(seconds=int(ago[1]) * _UNIT_SECONDS[ago[2]]))
        return as_timestamp(moment(written))
    except (ValueError, OverflowError):
        raise Refusal(
            "invalid_time",
            f"{shown(written)} is not a time. Write 2027-01-31, 2027-01-31T09:30 (UTC, unless a zone such as +01:00 "
            "follows), or how long ago: 90s, 15min, 3h, 2d, 1w.",
        ) from None
