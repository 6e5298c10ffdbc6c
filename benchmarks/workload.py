"""What a workload is: how it runs, which figures it shows, and their targets."""

import statistics
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from benchmarks.trial import Figures

SIDES = ("ours", "published", "node")
CEILING = "valkey"
"""No chat server, so it has a note in the report and no column."""
SERVERS = (*SIDES, CEILING)
EARLIER = "earlier"
"""Another checkout of this project, which can run whatever ours can."""


@dataclass
class Outcome:
    """A workload's runs on one side."""

    runs: list[Figures] = field(default_factory=list)
    problem: str | None = None
    """Why the runs ended early. No figure of such an outcome is shown."""
    overtime_seconds: float = 0
    """How much longer the runs have taken than was asked for."""

    def values(self, key: str) -> list[float]:
        return [] if self.problem else [run[key] for run in self.runs if key in run]

    def median(self, key: str) -> float:
        """Not a number if there is none."""
        return statistics.median(self.values(key) or [float("nan")])


Results = dict[str, dict[str, Outcome]]
"""By workload, then by side."""

Lookup = Callable[..., float]
"""A median; `side`, `workload` and `key` default to those of our figure in the row."""


@dataclass(frozen=True)
class Target:
    text: str
    bound: Callable[[Lookup], float]


@dataclass(frozen=True)
class Row:
    title: str
    key: str = "rate"
    targets: tuple[Target, ...] = ()

    @property
    def more_is_better(self) -> bool:
        return self.key in ("rate", "held")


@dataclass(frozen=True)
class Workload:
    name: str
    run: Callable[..., Awaitable[Figures]]
    """Takes a Trial."""
    rows: tuple[Row, ...]
    sides: tuple[str, ...] = SIDES[:2]
    records: int = 0
    """The size of the log that it starts with."""
    count: int = 0
    """How many members, rules or connections."""
    hubs: int = 0
    """With any, the servers share a PostgreSQL."""
    published_log: bool = False
    """Ours, too, gets that log in the published server's format."""
    alerts_log: bool = False
    """That log is the one in `inputs/alerts.py`."""
    compares_clients: bool = False
    """Every side uses our server."""
    keeps_allowance: bool = False
    """Otherwise the write allowance is lifted, since it is there to stop just what a rate measures."""
    patience: int = 1
    """Multiplies the time-out."""
    note: str = ""


def times(factor: float, side: str) -> Target:
    name = side if side == "published" else side.title()
    return Target(f"{factor:.3g}x {name}", lambda median: factor * median(side=side))


def share_of(share: float, workload: str) -> Target:
    return Target(f"{share:.0%} of `{workload}`", lambda median: share * median(workload=workload))


def limit(bound: float) -> Target:
    return Target(f"{bound:,g}", lambda _: bound)
