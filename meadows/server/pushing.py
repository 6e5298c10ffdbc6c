"""Posting pushes to ntfy, away from the path of chat.

A user has at most one push under way and a few notices behind it, so a flood of mentions costs no memory and rings
a phone only once in a while. Each ntfy server has lanes of its own, so a dead one holds up no other.
"""

import asyncio
import logging
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple, Protocol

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
_MEANINGS = {
    401: "ntfy did not accept the access token",
    403: "ntfy does not allow posting to this topic without a token that may",
    429: "the hub is over ntfy's rate limit or daily quota",
}


class Notice(NamedTuple):
    title: str
    excerpt: str
    link: str
    message_id: str


class Attempt(NamedTuple):
    timestamp: str
    status: int
    """HTTP's, or 0 if no answer came."""

    @property
    def problem(self) -> str:
        if 200 <= self.status < 300:
            return ""
        return explain(self.status) if self.status else "the ntfy server could not be reached"


def explain(status: int) -> str:
    return f"{_MEANINGS.get(status, 'ntfy did not take it')} (HTTP {status})"


class Recipients(Protocol):
    """Asked at the moment of sending, since much can change while a push waits."""

    def destination(self, user_id: str) -> NtfyPrefsSaved | None: ...

    def stands(self, user_id: str, notice: Notice) -> bool: ...

    def seconds_to_show_up(self, user_id: str) -> float:
        """How long a push should wait for a sign that it is not needed."""

    def note(self, prefs: NtfyPrefsSaved, attempt: Attempt) -> None: ...


@dataclass(slots=True)
class _Waiting:
    newest: deque[Notice] = field(default_factory=lambda: deque(maxlen=_NOTICES_KEPT))
    older: int = 0


class Pusher:
    def __init__(self, recipients: Recipients, registry: CollectorRegistry) -> None:
        self._recipients = recipients
        self._waiting: defaultdict[str, _Waiting] = defaultdict(_Waiting)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._lanes: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_LANES))
        self._warned_at: dict[tuple[str, str], float] = {}
        self._outcomes = Counter("meadows_pushes", "Attempts to post to ntfy", ["outcome"], registry=registry)

    def add(self, user_id: str, notice: Notice) -> None:
        waiting = self._waiting[user_id]
        waiting.older += len(waiting.newest) == _NOTICES_KEPT
        waiting.newest.append(notice)
        if user_id not in self._tasks:
            self._tasks[user_id] = asyncio.create_task(self._serve(user_id))

    def drop(self, user_id: str) -> None:
        self._waiting.pop(user_id, None)
        if task := self._tasks.pop(user_id, None):
            task.cancel()

    async def aclose(self) -> None:
        """What still waits is dropped: the messages themselves are in the log."""
        tasks = list(self._tasks.values())
        for user_id in list(self._tasks):
            self.drop(user_id)
        await asyncio.gather(*tasks, return_exceptions=True)
        if "_http" in vars(self):
            await self._http.close()

    async def post(self, prefs: NtfyPrefsSaved, notice: Notice) -> Attempt:
        """As JSON, so that nobody's text is ever in a header or the URL."""
        try:
            async with self._http.post(
                f"{prefs.server_url}/",
                json={"topic": prefs.topic, "title": notice.title, "message": notice.excerpt, "click": notice.link},
                headers={"Authorization": f"Bearer {prefs.auth_token}"} if prefs.auth_token else None,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS),
            ) as response:
                status, cause = response.status, f"HTTP {response.status}"
        except (aiohttp.ClientError, TimeoutError, ValueError) as failure:
            status, cause = 0, type(failure).__name__  # Its text may quote the request.
        attempt = Attempt(datetime.now(UTC).isoformat(), status)
        self._outcomes.labels("failed" if attempt.problem else "sent").inc()
        if attempt.problem:
            self._warn(prefs, cause)
        self._recipients.note(prefs, attempt)
        return attempt

    @cached_property
    def _http(self) -> aiohttp.ClientSession:
        """No cookies: a proxy's session for one user's token must not serve the next user."""
        return aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())

    async def _serve(self, user_id: str) -> None:
        try:
            while user_id in self._waiting:
                await asyncio.sleep(self._recipients.seconds_to_show_up(user_id))
                waiting = self._waiting.pop(user_id)
                for pause in (*RETRY_SECONDS, None):
                    if await self._try(user_id, waiting) or pause is None:
                        break
                    await asyncio.sleep(pause)
                await asyncio.sleep(QUIET_SECONDS)
        finally:
            if self._tasks.get(user_id) is asyncio.current_task():
                del self._tasks[user_id]

    async def _try(self, user_id: str, waiting: _Waiting) -> bool:
        """False if it is worth trying again."""
        if not (prefs := self._recipients.destination(user_id)):
            return True
        async with self._lanes[prefs.server_url]:
            # Meanwhile the user may have been revoked, and a message may have been removed.
            standing = [notice for notice in waiting.newest if self._recipients.stands(user_id, notice)]
            if not standing or not (prefs := self._recipients.destination(user_id)):
                return True
            notice = standing[-1]
            if more := waiting.older + len(standing) - 1:
                notice = notice._replace(title=f"{notice.title} (and {more:,} more)")
            status = (await self.post(prefs, notice)).status
        return status not in (0, 429) and status < 500

    def _warn(self, prefs: NtfyPrefsSaved, cause: str) -> None:
        """Never names the topic: on a public server that is the password."""
        key, now = (prefs.server_url, cause), time.monotonic()
        if key not in self._warned_at or now > self._warned_at[key] + _WARNING_SECONDS:
            self._warned_at[key] = now
            logger.warning("A push for %r to %s failed: %s.", prefs.user_id, prefs.server_url, cause)
