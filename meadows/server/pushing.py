"""Posting pushes to ntfy, away from the path of chat.

A user has at most one push under way and a few notices behind it, so a flood of mentions costs no memory and rings
a phone only once in a while. Each ntfy server has lanes of its own, so a dead one holds up no other.
"""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import aiohttp
from prometheus_client import CollectorRegistry, Counter

from meadows.events.records import NtfyPrefsSaved

logger = logging.getLogger("meadows")

QUIET_SECONDS = 30.0
RETRY_SECONDS = (5.0, 60.0)  # by default, ntfy gives a sender one more request each 5 s
TIMEOUT_SECONDS = 10.0
_LANES = 4
_NOTICES_KEPT = 8
_WARNING_SECONDS = 60.0


class Notice(NamedTuple):
    title: str
    excerpt: str
    link: str
    message_id: str


@dataclass(slots=True)
class _Waiting:
    newest: deque[Notice] = field(default_factory=lambda: deque(maxlen=_NOTICES_KEPT))
    older: int = 0


class Pusher:
    def __init__(
        self,
        destination: Callable[[str], NtfyPrefsSaved | None],
        stands: Callable[[str, Notice], bool],
        registry: CollectorRegistry,
    ) -> None:
        self._stands = stands
        self._destination = destination
        self._waiting: defaultdict[str, _Waiting] = defaultdict(_Waiting)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._lanes: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_LANES))
        self._warned_at: dict[tuple[str, str], float] = {}
        self._outcomes = Counter("meadows_pushes", "Attempts to post to ntfy", ["outcome"], registry=registry)
        # No cookies: a proxy's session for one user's token must not serve the next user.
        self._http = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())

    def add(self, user_id: str, notice: Notice) -> None:
        waiting = self._waiting[user_id]
        waiting.older += len(waiting.newest) == _NOTICES_KEPT
        waiting.newest.append(notice)
        if user_id not in self._tasks:
            self._tasks[user_id] = asyncio.create_task(self._serve(user_id))

    async def aclose(self) -> None:
        """What still waits is dropped: the messages themselves are in the log."""
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._http.close()

    async def _serve(self, user_id: str) -> None:
        try:
            while waiting := self._waiting.pop(user_id, None):
                for pause in (*RETRY_SECONDS, None):
                    if await self._attempt(user_id, waiting) or pause is None:
                        break
                    await asyncio.sleep(pause)
                await asyncio.sleep(QUIET_SECONDS)
        finally:
            del self._tasks[user_id]

    async def _attempt(self, user_id: str, waiting: _Waiting) -> bool:
        """False if it is worth trying again."""
        if not (prefs := self._destination(user_id)):
            return True
        async with self._lanes[prefs.server_url]:
            # Meanwhile the user may have come back or been revoked, and a message may have been removed.
            standing = [notice for notice in waiting.newest if self._stands(user_id, notice)]
            if not standing or not (prefs := self._destination(user_id)):
                return True
            try:
                status = await self._post(prefs, standing[-1], waiting.older + len(standing) - 1)
            except (aiohttp.ClientError, TimeoutError, ValueError) as failure:
                self._failed(user_id, prefs, type(failure).__name__)  # its text may quote the request
                return False
        if 200 <= status < 300:
            self._outcomes.labels("sent").inc()
            return True
        self._failed(user_id, prefs, f"HTTP {status}")
        return status != 429 and status < 500

    async def _post(self, prefs: NtfyPrefsSaved, notice: Notice, more: int) -> int:
        """As JSON, so that nobody's text is ever in a header or the URL."""
        title = f"{notice.title} (and {more:,} more)" if more else notice.title
        async with self._http.post(
            f"{prefs.server_url}/",
            json={"topic": prefs.topic, "title": title, "message": notice.excerpt, "click": notice.link},
            headers={"Authorization": f"Bearer {prefs.auth_token}"} if prefs.auth_token else None,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS),
        ) as response:
            return response.status

    def _failed(self, user_id: str, prefs: NtfyPrefsSaved, cause: str) -> None:
        """Never names the topic: on a public server that is the password."""
        self._outcomes.labels("failed").inc()
        key, now = (prefs.server_url, cause), time.monotonic()
        if key not in self._warned_at or now > self._warned_at[key] + _WARNING_SECONDS:
            self._warned_at[key] = now
            logger.warning("A push for %r to %s failed: %s.", user_id, prefs.server_url, cause)
