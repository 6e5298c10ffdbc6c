"""What one row of the database holds: lines for the logs, and notices of live facts, in one order."""

import msgspec
from msgspec import Struct

from meadows.events.records import ErasureOrdered
from meadows.protocol import JWTClaims, Refusal


class _Item(Struct, array_like=True, gc=False):
    pass


class Lines(_Item, tag=0):
    log: str
    """A group's id, or `private/NAME`."""
    opening_seq: int
    """If these lines begin a file, the seq of the first. Otherwise 0."""
    data: bytes
    ends_group: int = 0
    """If they end with the group's deletion, the seq of that."""
    cause: str | None = None
    limit: str = ""
    """For a bot's message, what it answers and which rate limit it counts against."""


class Arrived(_Item, tag=1):
    connection: str
    claims: JWTClaims
    is_hidden: bool


class Did(_Item, tag=2):
    """A connection sent an event that changes routing, or that others hear of, and that is in no log."""

    connection: str
    event: str
    payload: bytes


class Left(_Item, tag=3):
    connection: str


class HubLeft(_Item, tag=4):
    hub: str


class Told(_Item, tag=5):
    user_id: str
    group_id: str
    frame: bytes


class Scrubbed(_Item, tag=6):
    """Earlier rows have lost text, so each hub must write these logs anew from the database."""

    order: ErasureOrdered
    logs: list[str]
    forgetful_bots: list[str]


Notice = Arrived | Did | Left | HubLeft | Told
Item = Lines | Notice | Scrubbed


class Commit(Struct, gc=False):
    number: int
    mark: int
    """A random number. Two histories that have parted hold different ones."""
    hub: str
    clock: int
    items: list[Item]


encode = msgspec.msgpack.Encoder().encode
decode_items = msgspec.msgpack.Decoder(list[Item]).decode
decode_notice = msgspec.msgpack.Decoder(Notice).decode


def disagreement(what: str) -> Refusal:
    return Refusal(
        "files_disagree",
        f"This hub's files disagree with the database: {what}. Nothing has been dropped. If the files are right, as "
        "when a stale replica was promoted, import the longest hub's folder into an empty database with `meadows "
        "cluster import`. If the database is right, as when this hub has run alone, move the folder away and start "
        "this hub on an empty one.",
    )
