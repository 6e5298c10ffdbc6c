"""Whether a person gets a push: they have turned pushes on, ntfy takes them, and they are not looking."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from datetime import datetime
from functools import partial
from operator import attrgetter

from msgspec.structs import replace
from prometheus_client import CollectorRegistry

from meadows.events.records import NtfyPrefsSaved
from meadows.protocol import Message, Refusal
from meadows.reader import Readers, Served
from meadows.routing.connection import Connection
from meadows.routing.rooms import Rooms
from meadows.server.notices import notices_of
from meadows.server.pushing import Attempt, Notice, Pusher, explain

SHOW_UP_SECONDS = 10.0
"""How long a connection has to answer a ping before it is taken for dead."""

# ntfy holds each failed sign-in against the hub's address, and each push against the quota that everyone shares.
_REFUSALS, _REFUSAL_SECONDS = 3, 600.0
_TESTS, _TEST_SECONDS = 10, 3_600.0
_AGAIN = "To get them again, turn them on in your notification settings."


class _Recent:
    """For each person, whether something has happened as often as it may within some seconds."""

    def __init__(self, most: int, seconds: float) -> None:
        self._times: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=most))
        self._seconds = seconds

    def note(self, user_id: str) -> None:
        self._times[user_id].append(time.monotonic())

    def seconds_to_wait(self, user_id: str) -> float:
        times = self._times.get(user_id)
        return max(0.0, times[0] + self._seconds - time.monotonic()) if times and len(times) == times.maxlen else 0.0


class Notifier:
    def __init__(
        self,
        readers: Readers,
        rooms: Rooms,
        servers: Collection[str],
        amend: Callable[[NtfyPrefsSaved, NtfyPrefsSaved], None],
        registry: CollectorRegistry,
    ) -> None:
        """`amend` stores the second preferences, unless the first have been replaced meanwhile."""
        self.page_url = ""
        self.pusher = Pusher(self, registry)
        self.last_attempts: dict[str, tuple[NtfyPrefsSaved, Attempt]] = {}
        self._readers = readers
        self._rooms = rooms
        self._servers = servers
        self._amend = amend
        self._refusals = _Recent(_REFUSALS, _REFUSAL_SECONDS)
        self._tests = _Recent(_TESTS, _TEST_SECONDS)
        self._testing: set[str] = set()

    def watch(self, served: Served, message: Message, sender: Connection | None) -> None:
        if not (saved := self._readers.ntfy_prefs()):
            return
        people = self._readers.people
        for user_id, notice in notices_of(served, message, people, saved.keys(), self.destination, self.page_url):
            # In a cluster, one hub takes this on: one where the person may be looking, or else the sender's.
            own = (*self._rooms.online.get(user_id, ()), *self._rooms.elsewhere.get(user_id, ()))
            chosen = max((each for each in own if not each.is_hidden), key=attrgetter("key"), default=sender)
            if chosen and chosen.is_remote:
                continue
            self.pusher.add(user_id, notice)
            for connection in self._looking(user_id):
                connection.wire.probe(partial(self.heard_from, connection))

    def heard_from(self, connection: Connection) -> None:
        if not connection.is_hidden:
            self.pusher.drop(connection.claims.sub)

    def greet(self, connection: Connection) -> None:
        self.heard_from(connection)
        if (prefs := connection.reader.ntfy_prefs()) and prefs.refused_with:
            self._tell_of_stop(connection, prefs)

    def why_stopped(self, prefs: NtfyPrefsSaved) -> str:
        """For pushes that were turned on and no longer go out. Preferences may be older than the list of servers."""
        if not prefs.enabled:
            return ""
        last, attempt = self.last_attempts.get(prefs.user_id, (None, None))
        # The refusal may not be on disk yet.
        if status := prefs.refused_with or (last is prefs and attempt and _is_refusal(attempt) and attempt.status):
            return f"Your pushes have stopped: {explain(status)}. {_AGAIN}"
        if prefs.server_url not in self._servers:
            return f"Your pushes have stopped: this hub no longer posts to your ntfy server. {_AGAIN}"
        if (revoked_at := self._readers.revoked_at(prefs.user_id)) and not _saved_after(prefs, revoked_at):
            return f"Your pushes stopped when your earlier sign-in was revoked. {_AGAIN}"
        return ""

    def check_refusals(self, user_id: str) -> None:
        if seconds := self._refusals.seconds_to_wait(user_id):
            raise _wait("ntfy has refused your settings several times", seconds)

    def test(self, user_id: str) -> asyncio.Task[Attempt]:
        """Raises Refusal."""
        if not (prefs := self.destination(user_id)):
            raise Refusal("pushes_off", "Your pushes are off. Turn them on and save that first.")
        if seconds := self._tests.seconds_to_wait(user_id) or (user_id in self._testing):
            raise _wait("You have sent many test pushes", seconds)
        self._tests.note(user_id)
        self._testing.add(user_id)
        notice = Notice("Test push", "Your notification settings work.", f"{self.page_url}/", "")
        posting = asyncio.create_task(self.pusher.post(prefs, notice))
        posting.add_done_callback(lambda _: self._testing.discard(user_id))
        return posting

    def destination(self, user_id: str) -> NtfyPrefsSaved | None:
        prefs = self._readers.ntfy_prefs().get(user_id)
        is_on = prefs and prefs.enabled and prefs.topic and user_id.startswith("user-") and not self.why_stopped(prefs)
        return prefs if is_on else None

    def stands(self, user_id: str, notice: Notice) -> bool:
        try:
            return self._readers.of(user_id).standing(notice.message_id) is not None
        except OSError:
            return False

    def seconds_to_show_up(self, user_id: str) -> float:
        return SHOW_UP_SECONDS if self._looking(user_id) else 0.0

    def note(self, prefs: NtfyPrefsSaved, attempt: Attempt) -> None:
        self.last_attempts[prefs.user_id] = (prefs, attempt)
        if _is_refusal(attempt):
            self._refusals.note(prefs.user_id)
            if prefs is self._readers.ntfy_prefs().get(prefs.user_id):
                self._amend(prefs, replace(prefs, refused_with=attempt.status))
                for connection in self._rooms.online.get(prefs.user_id, ()):
                    self._tell_of_stop(connection, prefs)

    def _looking(self, user_id: str) -> list[Connection]:
        return [each for each in self._rooms.online.get(user_id, ()) if not each.is_hidden]

    def _tell_of_stop(self, connection: Connection, prefs: NtfyPrefsSaved) -> None:
        connection.report(Refusal("pushes_stopped", self.why_stopped(prefs)))


def _is_refusal(attempt: Attempt) -> bool:
    return attempt.status in (401, 403)


def _wait(reason: str, seconds: float) -> Refusal:
    return Refusal("too_many_pushes", f"{reason}. Try again in {seconds // 60 + 1:g} min.", retry_after=float(seconds))


def _saved_after(prefs: NtfyPrefsSaved, seconds: float) -> bool:
    try:
        return datetime.fromisoformat(prefs.timestamp).timestamp() > seconds
    except ValueError:
        return False
