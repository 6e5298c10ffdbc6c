"""This hub as a member of a cluster: it waits for its turn with whatever may write, and follows the others meanwhile.

In a turn it takes the lock, hands the commits that it has not seen to its log, decides its waiting tickets on top of
them, and inserts their lines as one row. Its log is held back until the database has answered, so its files never
hold a line that the database lacks. If no answer comes, the tickets are taken back, and the next turn shows whether
the row is there.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

from meadows.erasure.erasing import Erased
from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.records import ErasureOrdered
from meadows.protocol import Refusal
from meadows.server.cluster.commits import Commit, HubLeft, Item, Left, Lines, Notice, Scrubbed, Told, disagreement
from meadows.server.cluster.database import Away, Busy, Database
from meadows.server.cluster.erasing import Erasure
from meadows.server.cluster.filling import Bookmark, fill
from meadows.server.cluster.following import Follower
from meadows.server.cluster.heartbeat import BEAT_SECONDS, Heartbeat
from meadows.server.cluster.mirrors import Mirrors, facts_from
from meadows.server.cluster.waiting import Waiting, in_doubt
from meadows.server.hub import Hub
from meadows.server.session import Session
from meadows.server.ticket import Ticket

logger = logging.getLogger("meadows")

_RETRY_SECONDS = 0.1
_BOOKMARK_SECONDS = 2
_COMMIT_BYTES = 8_000_000
_ERASURE_PATIENCE_SECONDS = 600


@asynccontextmanager
async def joining(url: str, key: bytes, layout: Layout, disk: Disk) -> AsyncIterator[Callable[[Hub], Awaitable[None]]]:
    """Brings the files up to date, and gives what joins a hub to the cluster once it has read them."""
    warned = ""
    while True:
        try:
            with closing(await Database.connect(url, may_idle=True)) as database:
                bookmark = await fill(database, layout, disk, await database.enrol(key))
            break
        except Away as away:
            if warned != (warned := str(away.strerror)):
                logger.warning("Waiting to start, since %s.", warned)
            await asyncio.sleep(5 * _RETRY_SECONDS)
    members: list[Member] = []

    async def join(hub: Hub) -> None:
        members.append(Member(hub, url, bookmark))
        await members[0].start()

    try:
        yield join
    finally:
        for member in members:
            await member.stop()


class Member:
    _heartbeat: Heartbeat

    def __init__(self, hub: Hub, url: str, bookmark: Bookmark) -> None:
        self.id = secrets.token_hex(6)
        self._hub = hub
        self._url = url
        self._cluster_id = bookmark.cluster
        self._mirrors = Mirrors(hub, self.id)
        self._follower = Follower(hub, self.id, bookmark, self._mirrors)
        self._due = asyncio.Event()
        self._waiting = Waiting(hub, self._mirrors, self._due.set)
        self.enter = self._waiting.add
        self._notices: list[Notice] = []
        """Those that belong to no ticket. They are sent until a commit is known to hold them."""
        self._erasures: list[tuple[ErasureOrdered, asyncio.Future[Erased]]] = []
        self._head = bookmark.position.number
        self._joined: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._halted = ""
        self._tasks: list[asyncio.Task[None]] = []
        self._turn_seconds = hub.metrics.histogram("turn", "Time from asking for the turn to having committed")
        hub.metrics.gauge("cluster_lag", "Commits that this hub has yet to apply", lambda: self.health()["lag"])
        hub.metrics.gauge("cluster_ready", "1 while this hub can write", lambda: self.health()["ready"])
        self._last_turn_seconds = 0.0

    async def start(self) -> None:
        hub = self._hub
        if hub.state.outages:
            raise disagreement(next(iter(hub.state.outages.values())).reason)
        hub.turns, hub.router.inboxes.is_shared = self, True
        hub.router.tell_elsewhere = hub.router.inboxes.tell_elsewhere = lambda *about: self._send(Told(*about))
        hub.upkeep.on_log_changed = lambda change: self._halt(disagreement(str(change)).error)
        hub.log.on_failure = self._note_failure
        self._tasks = [asyncio.create_task(each) for each in (self._run(), self._keep_bookmark())]
        await self._joined
        await hub.settled()

    async def stop(self) -> None:
        """Saying goodbye spares the others the wait for this hub's silence."""
        if self._joined.done() and not self._waiting.obstacle:
            self._send(HubLeft(self.id))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hub.settled(), 1)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._waiting.close()
        if not self._halted:
            await self._follower.save_bookmark()

    def note_departure(self, session: Session) -> None:
        if session.key and not session.is_remote:
            self._send(Left(session.key))

    async def erase(self, order: ErasureOrdered) -> Erased:
        if self._waiting.obstacle:
            raise self._waiting.obstacle
        done: asyncio.Future[Erased] = asyncio.get_running_loop().create_future()
        self._erasures.append((order, done))
        self._due.set()
        result = await asyncio.shield(done)
        number = self._follower.position.number
        with closing(await Database.connect(self._url, may_idle=True)) as database:
            await database.vacuum()
            async with asyncio.timeout(_ERASURE_PATIENCE_SECONDS):
                while await database.least_applied() < number:
                    await asyncio.sleep(_RETRY_SECONDS)
        return result

    def health(self) -> dict[str, Any]:
        obstacle, lag = self._waiting.obstacle, max(0, self._head - self._follower.applied)
        problem = {"problem": obstacle.strerror} if obstacle else {}
        return {"ready": not obstacle, "lag": lag, "turn_ms": round(self._last_turn_seconds * 1e3, 2), **problem}

    def _send(self, notice: Notice) -> None:
        self._notices.append(notice)
        self._due.set()

    def _note_failure(self, failure: OSError, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            if ticket.decision.records:  # The database may well have them.
                ticket.refusal = in_doubt("This hub could not write its log")
        self._halt(f"A log cannot be written: {failure}. Mend that, and restart.")

    def _halt(self, reason: str) -> None:
        """Nobody may read on, since this hub will hear of no later revocation or erasure."""
        if not self._halted:
            self._halted = reason
            logger.error("This hub has stopped serving. %s", reason)
            self._hub.stop_reason = "This hub has stopped serving, and its log says why."
            self._waiting.obstacle = Away(0, "this hub has stopped serving; its log says why")
            self._tasks[0].cancel()
            while self._erasures:
                self._erasures.pop()[1].set_exception(self._waiting.obstacle)
            for session in list(self._hub.sessions):
                session.end()
            if not self._joined.done():
                self._joined.set_exception(Refusal("files_disagree", reason))

    async def _keep_bookmark(self) -> None:
        while not self._halted:
            await asyncio.sleep(_BOOKMARK_SECONDS)
            if not self._halted:
                await self._follower.save_bookmark()

    async def _run(self) -> None:
        while True:
            try:
                with closing(await Database.connect(self._url)) as database:
                    await self._serve(database)
            except Away as away:
                if not self._waiting.obstacle:
                    logger.warning("Writes wait, since %s.", away.strerror)
                self._waiting.obstacle = away
                await asyncio.sleep(_RETRY_SECONDS)
            except Refusal as refusal:
                return self._halt(refusal.error)
            except Exception:
                logger.exception("The hub failed while following the database.")
                return self._halt("Restart it.")

    async def _serve(self, database: Database) -> None:
        self._heartbeat = Heartbeat(database, self.id, lambda: self._follower.applied, self._note_commit)
        self._head = self._follower.position.number  # A replica may lack a commit that was only announced.
        await database.check_is(self._cluster_id)
        await database.listen(self._note_commit, self._due.set)
        await self._catch_up(database, take_turn=True, is_first=True)
        facts = None if self._follower.hears_notices else await database.facts()
        await database.pass_turn()
        if facts is not None:
            await self._hub.log.drained()
            for fact in facts:
                self._mirrors.apply(fact)
            self._follower.hears_notices = True
            self._joined.set_result(None)
        self._waiting.resolve_doubt()
        if self._waiting.obstacle:
            logger.warning("The database is back.")
        self._waiting.obstacle = None
        while True:
            self._due.clear()
            if self._heartbeat.seconds_left <= 0:
                await self._heartbeat.beat()
            if self._erasures:
                await self._erase(database, *self._erasures.pop(0))
            elif self._waiting.tickets or self._notices or self._waiting.unannounced or self._heartbeat.gone:
                await self._take_turn(database)
            elif self._head > self._follower.position.number:
                await self._catch_up(database, take_turn=False)
            else:
                timer = asyncio.get_running_loop().call_later(self._heartbeat.seconds_left, self._due.set)
                await self._due.wait()
                timer.cancel()

    def _note_commit(self, number: int) -> None:
        if number > self._head:
            self._head = number
            self._due.set()

    async def _catch_up(self, database: Database, *, take_turn: bool, is_first: bool = False) -> None:
        """With `take_turn` it ends holding the lock, which it lets go of whenever it has long work to do."""
        follower = self._follower
        while True:
            await self._hub.upkeep.mended()
            try:
                commits, has_more = await database.commits_after(follower.position, take_turn=take_turn)
            except Busy:
                await database.unseat_silent()
                await self._heartbeat.beat()
                continue
            if is_first or has_more:  # A commit that was cut short may be visible before a standby has it.
                await self._heartbeat.beat()
            is_long = has_more or any(map(follower.takes_long, commits))
            if take_turn and is_long:
                await database.pass_turn()
            for commit in commits:
                await follower.make_ready_for(commit, self._url, self._heartbeat.beat)
                if self._waiting.take_if_own(commit, follower):
                    follower.close(commit)
                else:
                    follower.take_in(commit)
            if not is_long:
                return

    async def _take_turn(self, database: Database) -> None:
        hub, follower, started = self._hub, self._follower, time.monotonic()
        await self._catch_up(database, take_turn=True)
        gone = await self._heartbeat.take_gone()
        notices = self._notices[:]
        hub.log.hold()
        try:
            items = [*self._waiting.decide(follower, _COMMIT_BYTES), *notices, *map(HubLeft, gone)]
            if items:
                await self._commit(database, items)
            self._waiting.confirm()
        finally:
            self._waiting.take_back()
            hub.log.let_go()
        if not items:
            await database.pass_turn()
        del self._notices[: len(notices)]
        self._last_turn_seconds = time.monotonic() - started
        self._turn_seconds.observe(self._last_turn_seconds)

    async def _commit(self, database: Database, items: list[Item]) -> None:
        commit = self._waiting.commit = self._next_commit(items)
        facts = [fact for each in items if not isinstance(each, (Lines, Scrubbed)) for fact in facts_from(each)]
        await database.end_turn(commit, facts)
        self._head = max(self._head, commit.number)
        self._follower.close(commit)

    def _next_commit(self, items: list[Item]) -> Commit:
        return Commit(
            self._follower.position.number + 1, secrets.randbits(63), self.id, self._hub.clock.last_reading, items
        )

    async def _erase(self, database: Database, order: ErasureOrdered, done: "asyncio.Future[Erased]") -> None:
        """No hub writes meanwhile. This one then takes the commit in as the others do."""
        try:
            await self._catch_up(database, take_turn=True)
            await self._hub.log.drained()
            planning = asyncio.create_task(asyncio.to_thread(Erasure, self._hub.state.layout, order))
            while not (await asyncio.wait([planning], timeout=BEAT_SECONDS))[0]:
                await self._heartbeat.beat()
            erasure = planning.result()
            async with database.transaction():
                await erasure.scrub_rows(database)
                await self._heartbeat.beat()  # Whoever has the next turn must not take this long silence for death.
                await database.end_turn(
                    self._next_commit([erasure.notice, *erasure.removals_as_lines(self._hub.state)])
                )
            await self._catch_up(database, take_turn=False)
        except BaseException:
            done.set_exception(Away(0, "the database went away"))
            raise
        done.set_result(erasure.result)
