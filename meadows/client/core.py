"""The client's parts, wired together. All of this runs on the event loop, but for `submit`."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from meadows.client.audiences import Audiences
from meadows.client.bridge import Bridge
from meadows.client.calls import Calls
from meadows.client.commands import Commands
from meadows.client.connection import Connection
from meadows.client.editing import Edits
from meadows.client.listeners import Listeners
from meadows.client.outbox import BACKLOG_EVENTS, HELD_EVENTS, Lane, Log, Outbox, Outgoing, all_finished
from meadows.client.receipts import Receipt
from meadows.client.registry import Registry
from meadows.client.resuming import Resumer
from meadows.client.running import Handler, Run, Runner
from meadows.protocol import EventName, Refusal, limits, new_message_id
from meadows.protocol.room_events import ROOM_EVENTS

_PARTING_SECONDS = 3.0


class Core:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.bridge = Bridge()
        self.outbox = Outbox(log)
        self.runner = Runner(self.bridge, log)
        self.audiences = Audiences()
        self.calls = Calls(self.outbox.add, self.audiences, log)
        self.registry = Registry(self.outbox.add, log)
        self.edits = Edits(self.outbox.add)
        self.commands = Commands(self.outbox.add)
        self.listeners = Listeners(self.runner, self.registry, self.commands)
        self.listeners.add(EventName.GROUP_LIST, lambda frame, _: self.audiences.listed(frame))
        self.listeners.add(EventName.GROUP_CREATED, lambda frame, _: self.audiences.created(frame))
        self.listeners.add(EventName.MEMBER_ADDED, self._added)
        self.resumer = Resumer(self.listeners.dispatch)
        self.recall: Callable[[], Awaitable[None]] | None = None
        """Awaited on each connection and on being added to a group, before any handler hears more."""
        self.acknowledged = self.outbox.acknowledged
        self.connection: Connection | None = None
        self.connected = False
        self.links = 0
        """How often it has signed in."""
        self.ready: Receipt[None] = Receipt()
        self.ended: Receipt[None] = Receipt()
        self._expecting: dict[str, Outgoing] = {}
        self._task: asyncio.Task[None] | None = None
        self._resuming: asyncio.Task[None] | None = None
        self._failure: Exception | None = None

    @property
    def is_busy(self) -> bool:
        is_sending = self.outbox.events or self.edits.waiting or self.bridge.waiting
        return bool(self.runner.unfinished or is_sending or self.resumer.held)

    def unconfirmed(self) -> list[Outgoing]:
        return [*self.outbox.unfinished(), *self.edits.waiting]

    def open(self, server_url: str, token: str) -> None:
        if self._task:
            return
        self.ready, self._failure = Receipt(), None
        if self.ended.done:
            self.ended = Receipt()
        self.bridge.open()
        self.connection = Connection(server_url, token, self, self.log)
        self._task = asyncio.create_task(self._live(self.connection))

    async def close(self, grace: float = 0) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(grace):
                while grace and self.runner.unfinished - {self.runner.current}:
                    await asyncio.sleep(0.01)
        if not (task := self._task):
            return
        self.runner.release_this_task()  # a handler that disconnects is not cancelled for it
        if self.connected:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PARTING_SECONDS):
                    self.bridge.drain()
                    await all_finished([*self.unconfirmed(), self._announce_parting()])
                    await all_finished(self.outbox.unfinished())  # a direct message follows its opening
            if run := self.runner.current:
                run.delivery.finish()  # Or a command that stops the bot would stop it again at each start.
            for cursor in self.registry.cursors.values():
                cursor.tell()
            with suppress(TimeoutError):
                async with asyncio.timeout(_PARTING_SECONDS):
                    await all_finished(item for item in self.outbox.unfinished() if item.passing)
        await asyncio.sleep(0)  # a task that is cancelled before its first step never cleans up
        task.cancel()
        await self.ended.finished()

    def submit(self, receipt: Receipt[Any], lane: Lane | str, enter: Callable[..., object], *args: Any) -> None:
        """From any thread: `enter` is called on the loop with the receipt and `args`."""
        if self.ended.done:
            raise _closed()
        run = self.runner.current
        if not (run and run.delivery.pending and run.delivery.is_bounded):
            while self.outbox.full or len(self.bridge.waiting) >= BACKLOG_EVENTS:
                if self.bridge.on_loop or not self._task:
                    raise Refusal(
                        "backlog_full", "Too much is waiting to be sent. Await some of it before sending more."
                    )
                time.sleep(0.01)
            if self.outbox.is_jammed(lane):
                raise Refusal(
                    "backlog_full", f"{HELD_EVENTS:,} sends already wait for the hub to allow them. Send less."
                )
        if run:
            self.bridge.soon(run.delivery.include, receipt, enter, args)
        else:
            self.bridge.soon(enter, receipt, *args)

    def run(self, handler: Handler, args: Sequence[Any], about: dict[str, Any] | None) -> Receipt[Any]:
        """From any thread. It is a part of the calling handler's work, if there is one."""
        if self.ended.done:
            raise _closed()
        parent = self.runner.current
        run = parent.child(handler, args, about) if parent else Run(self.runner, handler, args, None, about, ())
        outcome: Receipt[Any] = Receipt()
        run.outcome = outcome
        self.bridge.soon(self.runner.start, run, parent and parent.delivery)
        return outcome

    def expect(self, item: Outgoing, key: str) -> None:
        """Sends an event, and keeps the frame with this message or request id as its `reply`."""
        self._expecting[key] = item
        item.when_done(lambda _: self._expecting.pop(key, None))
        self.outbox.add(item)

    def fetch(self, event: str, query: dict[str, Any]) -> Receipt[dict[str, Any]]:
        key = new_message_id()
        item = Outgoing(event, {**query, "request_id": key})
        result: Receipt[dict[str, Any]] = item.then(lambda _: item.reply)
        self.submit(item, Lane.FREE, self.expect, key)
        return result

    async def history(
        self, group_id: str, after: int, before: int | None, everything: bool
    ) -> AsyncIterator[dict[str, Any]]:
        query = {"group_id": group_id, "before": before, "limit": limits.PAGE_MESSAGES, "all": everything}
        coming: Receipt[dict[str, Any]] | None = self.fetch(EventName.FETCH_HISTORY, {**query, "after": after})
        while coming:
            page, coming = await coming, None
            if page["has_more"]:
                # To where the log ended at first, or a reader that also writes would never finish.
                query["before"] = query["before"] or page["last_seq"] + 1
                coming = self.fetch(EventName.FETCH_HISTORY, {**query, "after": page["next"]})
                coming.watched = True
            for record in page["messages"]:
                yield record

    def resumption(self) -> dict[str, Any]:
        return self.resumer.resumption

    def signed_in(self, ack: dict[str, Any], write: Callable[[list[bytes]], None]) -> None:
        self.connected = True
        self.links += 1
        self.outbox.attach(write, self.registry.replay())
        if self.ready.done:
            self.calls.reconnected()
        gaps = self.resumer.gaps(ack, self.audiences.directs)
        if ROOM_EVENTS.isdisjoint(self.listeners.by_topic):
            gaps = {}
        if gaps or self.recall:
            self._hold(gaps, confirm=True)
        else:
            self._confirm_registrations()

    def received(self, event: str, payload: Any) -> None:
        if "to" in payload:
            self.audiences.remember(payload)
        if event == "message":
            if self.calls.open and payload["type"] == "rpc_response":
                self.calls.notice(payload)
            elif self._expecting and (item := self._expecting.get(payload["id"])):
                item.reply = payload
        elif event.endswith("_result") and (item := self._expecting.get(payload.get("request_id"))):
            item.reply = payload
            return
        elif event == "error":
            self.log(payload["error"], "ERROR")
        self.resumer.receive(event, payload)

    def lost(self) -> None:
        was_connected, self.connected = self.connected, False
        self._stop_resuming()
        self.outbox.detach()
        if was_connected:
            self.listeners.tell("disconnect", {})

    async def _live(self, connection: Connection) -> None:
        try:
            await connection.keep()
        except Exception as error:
            self._failure = error
        finally:
            self._wind_up(self._failure)

    def _added(self, *_: object) -> None:
        if self.recall:  # the hub has kept what the bot remembered if it was in that group before
            self._hold({}, confirm=False)

    def _hold(self, gaps: dict[str, tuple[int, int]], *, confirm: bool) -> None:
        self.resumer.held = []
        self._resuming = asyncio.create_task(self._resume(gaps, confirm))

    async def _resume(self, gaps: dict[str, tuple[int, int]], confirm: bool) -> None:
        try:
            if self.recall:
                await self.recall()
        except Refusal as refusal:  # to go on without its memory would be worse than to stop
            self._failure = refusal
            if self._task:
                self._task.cancel()
            return
        if confirm:
            self._confirm_registrations()
        await self.resumer.fill({group_id: self.history(group_id, *bounds, False) for group_id, bounds in gaps.items()})

    def _confirm_registrations(self) -> None:
        self.outbox.add(registered := Outgoing(EventName.FLUSH, None, passing=True))
        registered.when_done(self._settled_in)

    def _announce_parting(self) -> Receipt[None]:
        """The receipt says when the handlers have finished."""
        told: Receipt[None] = Receipt()
        self.connected = False
        self.listeners.tell("disconnect", {}, lambda: told.succeed(None))
        return told

    def _settled_in(self, flush: Outgoing) -> None:
        if not flush.error:
            if self.ready.done:
                self.log("Connected again.", "INFO")
            self.listeners.tell("connect", {})
            self.ready.succeed(None)

    def _stop_resuming(self) -> None:
        if self._resuming:
            self._resuming.cancel()
        self._resuming = self.resumer.held = None
        self.resumer.signed_in = False

    def _wind_up(self, failure: Exception | None) -> None:
        was_connected, self.connected, self._task = self.connected, False, None
        self._stop_resuming()
        closed = Refusal("closed", f"The client has disconnected{f': {failure}' if failure else '.'}")
        self.runner.stop(closed)
        self.commands.running.clear()
        self.registry.forget_positions()  # first, so that nothing abandoned below is acknowledged
        self.resumer.seen, self.resumer.resumes = {}, False
        self.bridge.drain()
        self.calls.abandon(closed)
        self.outbox.abandon(closed)
        self.edits.abandon(closed)
        if was_connected:
            self.listeners.tell("disconnect", {})
        self.bridge.close()
        self.ready.fail(failure or closed)
        if failure:
            self.ended.fail(failure)
        self.ended.succeed(None)


def _closed() -> Refusal:
    return Refusal("closed", "The client has disconnected. Call connect() again first.")
