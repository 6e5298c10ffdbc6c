"""The disposable index: keys and offsets in SQLite, under a bounded tail in memory.

It holds only what has been folded from committed records, and none of users' text. It may be deleted at any time.
Whatever is found wrong with it raises IndexDamaged, and the remedy is always to fold the logs again.
"""

from meadows.index.database import IndexDamaged
from meadows.index.index import Index

__all__ = ["Index", "IndexDamaged"]
