"""Several hubs as one. PostgreSQL orders and keeps the commits, and the hubs take turns at adding one.

Its modules are imported only if MEADOWS_DATABASE_URL is set. docs/cluster.md has the design and its promises.
"""

from importlib.util import find_spec

from meadows.protocol import Refusal


def require_driver() -> None:
    if find_spec("asyncpg") is None:
        raise Refusal("missing_extra", "A cluster needs a driver for PostgreSQL. Install `meadows-hub[cluster]`.")
