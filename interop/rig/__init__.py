"""What the interoperability checks and the benchmarks share: peers, servers and a bare client, all on loopback."""

from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PEERS = CHECKOUT / ".peer"
"""Other people's packages, installed on first use and ignored by git."""


class Unavailable(Exception):
    """Something that this machine lacks. The message says how to get it."""
