"""Running users' handlers: `async def` as a task, plain `def` in a worker thread, failures logged."""

import asyncio
import inspect
import traceback
from collections.abc import Callable, Coroutine, Sequence
from contextvars import ContextVar
from types import CoroutineType
from typing import Any

from meadows.client.bridge import Bridge
from meadows.client.outbox import Log
from meadows.client.receipts import Receipt
from meadows.client.workers import Workers

RETRY_SECONDS = (0.1, 0.5, 2.0)

current_run: ContextVar["Run | None"] = ContextVar("meadows_run", default=None)


class Handler:
    """A user's function. `explain` may deal with an exception, and then returns True to keep it out of the log."""

    __slots__ = ("explain", "function", "is_async", "name")

    def __init__(self, function: Callable[..., Any], explain: Callable[[Any, Exception], bool] | None = None) -> None:
        self.function = function
        self.explain = explain
        self.is_async = inspect.iscoroutinefunction(function)
        self.name = getattr(function, "__name__", None) or repr(function)


class Delivery:
    """A record of a subscription, until its handlers have finished and what they sent is on disk."""

    __slots__ = ("finished", "pending", "retry", "where")

    def __init__(self, where: tuple[str, int], finished: Callable[[str], None], *, retry: bool) -> None:
        self.where = where
        self.finished = finished
        self.retry = retry
        self.pending = 1

    def step(self, _: object = None) -> None:
        self.pending -= 1
        if not self.pending:
            self.finished(self.where[0])


class Run:
    """One call of a handler."""

    __slots__ = ("args", "deliveries", "failures", "handler", "runner", "sent", "subject", "then", "workers")

    args: Sequence[Any]
    deliveries: Sequence[Delivery]
    failures: int
    handler: Handler
    runner: "Runner"
    sent: list[Receipt[Any]] | None
    subject: Any
    then: Callable[[Any, Any], object] | None
    workers: Workers

    def in_thread(self) -> None:
        current_run.set(self)
        try:
            result = self.handler.function(*self.args)
            if type(result) is CoroutineType:  # a lambda or a decorator around an `async def`
                return self.runner.bridge.soon(self.runner.spawn, self.in_task(result))
            if self.then:
                self.then(self.subject, result)
        except BaseException as error:  # sys.exit() would end only this thread, unnoticed
            return self._failed(error if isinstance(error, Exception) else RuntimeError(f"It raised {error!r}."))
        return self.runner.bridge.soon(self.runner.finish, self, None)

    async def in_task(self, begun: Coroutine[Any, Any, Any] | None = None) -> None:
        current_run.set(self)
        try:
            result = await (begun or self.handler.function(*self.args))
            if self.then:
                self.then(self.subject, result)
        except asyncio.CancelledError:
            if self.workers is not self.runner.workers:
                raise
            self._failed(RuntimeError("It was cancelled."))
        except Exception as error:
            self._failed(error)
        else:
            self.runner.finish(self, None)
        finally:
            self.runner.release_this_task()  # cheaper than a callback on the task

    def _failed(self, error: Exception) -> None:
        try:
            explained = bool(self.handler.explain and self.handler.explain(self.subject, error))
        except Exception:
            explained = False
        self.runner.bridge.soon(self.runner.finish, self, None if explained else error)


class Runner:
    def __init__(self, bridge: Bridge, log: Log) -> None:
        self.bridge = bridge
        self.workers = Workers()
        self.deliveries: Sequence[Delivery] = ()
        """Those of the frame being dispatched. Handlers started now hold them open."""
        self.unfinished = 0
        self._log = log
        self._tasks: set[asyncio.Task[None]] = set()

    def start(
        self,
        handler: Handler,
        args: Sequence[Any],
        subject: Any = None,
        then: Callable[[Any, Any], object] | None = None,
    ) -> None:
        """`then` gets the subject and the handler's result, and counts as part of the handler."""
        run = Run()
        run.runner, run.workers, run.handler, run.args = self, self.workers, handler, args
        run.subject, run.then, run.failures = subject, then, 0
        run.deliveries = self.deliveries
        run.sent = [] if self.deliveries else None
        for delivery in self.deliveries:
            delivery.pending += 1
        self.unfinished += 1
        self._begin(run)

    def after(self, receipt: Receipt[Any], proceed: Callable[[Any], None]) -> None:
        """Goes on with the frame being dispatched once the receipt has its value."""
        deliveries = self.deliveries
        for delivery in deliveries:
            delivery.pending += 1

        def resume(_: object) -> None:
            self.deliveries = deliveries
            if not receipt.error:
                self.inline(proceed, receipt.value)
            self.deliveries = ()
            for delivery in deliveries:
                delivery.step()

        receipt.when_done(resume)

    def inline(self, function: Callable[..., object], *args: Any) -> None:
        try:
            function(*args)
        except Exception as error:
            self._report(f"{getattr(function, '__name__', function)} failed.", error)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(asyncio.create_task(work))

    def finish(self, run: Run, error: Exception | None) -> None:
        if run.workers is not self.workers:
            return  # it outlasted a disconnect
        if error:
            retried = next((each for each in run.deliveries if each.retry), None)
            if retried and run.failures < len(RETRY_SECONDS):
                asyncio.get_running_loop().call_later(RETRY_SECONDS[run.failures], self._begin, run)
                run.failures += 1
                return
            what = f"{run.handler.name} failed"
            if retried:
                group_id, seq = retried.where
                what += f" {run.failures + 1} times on record {seq} of {group_id}, which is passed over"
            self._report(f"{what}.", error)
        self.unfinished -= 1
        sent, run.sent = run.sent, None
        for delivery in run.deliveries:
            for receipt in sent or ():
                delivery.pending += 1
                receipt.when_done(delivery.step)
            delivery.step()

    def stop(self) -> None:
        self.workers.stop()
        self.workers, self.unfinished = Workers(), 0
        for task in self._tasks:
            task.cancel()
        self._tasks.clear()

    def release_this_task(self) -> None:
        if asyncio._get_running_loop():  # not so when an abandoned task is collected
            self._tasks.discard(asyncio.current_task())

    def _begin(self, run: Run) -> None:
        if run.workers is not self.workers:
            return
        if run.handler.is_async:
            self.spawn(run.in_task())
        else:
            self.workers.add(run.in_thread)

    def _report(self, what: str, error: Exception) -> None:
        # The first frame is ours.
        frames = error.__traceback__ and (error.__traceback__.tb_next or error.__traceback__)
        text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
        if isinstance(error, RuntimeError) and "event loop" in str(error):
            text += "\nA plain `def` handler runs in a thread. To use asyncio, make it an `async def`."
        self._log(f"{what}\n{text}", "ERROR")
