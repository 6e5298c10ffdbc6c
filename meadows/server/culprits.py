"""Names in the operator's log whoever meets a limit, at most once a minute for each limit."""

import logging
import time

logger = logging.getLogger("meadows")

_QUIET_SECONDS = 60.0


class Culprits:
    def __init__(self) -> None:
        self._named_at: dict[tuple[str, str], float] = {}

    def name(self, identity: str, limit: str, sentence: str) -> None:
        now = time.monotonic()
        if (identity, limit) not in self._named_at or now > self._named_at[identity, limit] + _QUIET_SECONDS:
            self._named_at[identity, limit] = now
            logger.warning("%r met a limit (%s): %s", identity, limit, sentence)
