"""Says how far a long start has come, in plain lines that suit a terminal and a journal alike."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from meadows.events.loading import Progress

logger = logging.getLogger("meadows")

_QUIET_SECONDS = 1.0


@contextmanager
def reporting(doing: str, paths: Iterable[Path]) -> Iterator[Progress]:
    total = max(1, sum(path.stat().st_size for path in paths if path.exists()))
    started = reported = time.monotonic()
    done = 0

    def progress(size: int) -> None:
        nonlocal done, reported
        done += size
        if (now := time.monotonic()) - reported > _QUIET_SECONDS:
            reported = now
            logger.info("%s logs: %d%% of %.0f MB", doing, min(100, 100 * done // total), total / 1e6)

    yield progress
    if reported > started:
        logger.info("%s logs took %.1f s.", doing, time.monotonic() - started)
