"""One writer to a directory at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from meadows.events.layout import Layout
from meadows.protocol import Refusal


@contextmanager
def exclusive(layout: Layout) -> Iterator[None]:
    lock = FileLock(layout.lock, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise Refusal(
            "directory_in_use",
            f"A server is already running on {layout.root}. Stop it, or choose another MEADOWS_MESSAGES_DIR.",
        ) from None
    try:
        yield
    finally:
        lock.release()
