"""A place in a group's history that can be resumed from.

A seq alone is not one, because a restored backup gives the same numbers to other records. So it is paired with a
time by which its record existed: the record's own `timestamp`, or that of the ack or page that named the seq. If
the log's record of that seq is missing or younger, the hub resumes from that time instead, and says so.
"""

from typing import NamedTuple

LATEST_SEQ = 2**53
"""Beyond every record, so that the time alone decides."""


class Position(NamedTuple):
    seq: int
    timestamp: str
    """On the wire it is `as_of`. If it is empty, the seq is taken on trust."""
