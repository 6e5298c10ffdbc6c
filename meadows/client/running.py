"""Running users' handlers: `async def` as a task, plain `def` in a worker thread, failures logged.

Each call of a handler is a `Run`, and belongs to a `Delivery`: the frame that it was started for. A delivery has
finished when its runs have, and all that they sent is on disk or refused. Only then is the frame acknowledged.
"""

import asyncio
import inspect
import traceback
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from contextvars import ContextVar
from types import CoroutineType
from typing import Any

from meadows.client.bridge import Bridge
from meadows.client.envelopes import Payload
from meadows.client.outbox import Log
from meadows.client.receipts import Receipt
from meadows.client.workers import Workers

RETRY_SECONDS = (0.1, 0.5, 2.0)

current_run: ContextVar["Run | None"] = ContextVar("meadows_run", default=None)


class Handler:
    """A user's function, and what becomes of its outcome.

    `answer` gets the run's subject and the function's result, and counts as part of the function. If it returns a
    coroutine, that is run, and `answer` gets its result in turn. `explain` gets the subject and an exception, and
    returns True to keep that out of the log.
    """

    __slots__ = ("answer", "explain", "function", "is_async", "name")

    def __init__(
        self,
        function: Callable[..., Any],
        answer: Callable[[Any, Any], object] | None = None,
        explain: Callable[[Any, Exception], bool] | None = None,
    ) -> None:
        self.function = function
        self.answer = answer
        self.explain = explain
        self.is_async = inspect.iscoroutinefunction(function)
        self.name = getattr(function, "__name__", None) or repr(function)


class Delivery:
    """A frame, until the work that it caused has finished. Its methods are for the event loop."""

    __slots__ = (
        "_finished",
        "_runner",
        "frame",
        "is_bounded",
        "is_from_history",
        "is_news",
        "name",
        "pending",
        "retries",
        "runs",
        "session",
    )

    def __init__(self, runner: "Runner", frame: Payload | None) -> None:
        self.frame = frame
        self.name = ""
        """If the frame may come again after a restart: what it is delivered to."""
        self.runs = 0
        self.retries = False
        """A handler that fails is called again, since its record would otherwise be lost to it."""
        self.is_bounded = False
        """The hub sends only so many ahead of their acknowledgement, so what handlers send needs no other bound."""
        self.is_from_history = False
        """Its subscription asked for history, and the record was there already."""
        self.is_news = False
        """Even so, no earlier version of the subscription had come as far."""
        self.pending = 1
        self.session = runner.workers
        """Work that outlasts a disconnect finds other workers in their place, and no longer counts."""
        self._runner = runner
        self._finished: Callable[[], object] | None = None

    @property
    def is_backfill(self) -> bool:
        """This client is reading history, or the one that applied the label was."""
        return (self.is_from_history and not self.is_news) or bool(self.frame and self.frame.get("backfill"))

    def run(self, handler: Handler, args: Sequence[Any], subject: Any = None, about: Payload | None = None) -> None:
        """Starts a handler. `about` is the message that it is for, if the frame only names that."""
        self.runs += 1
        self._runner.start(Run(self._runner, handler, args, subject, about or self.frame, (self.runs,)), self)

    def after(self, receipt: Receipt[Any], proceed: Callable[[Any], object]) -> None:
        """Keeps the delivery open, and goes on with the receipt's value. A refusal ends the matter."""

        def resume(_: object) -> None:
            if not receipt.error:
                self._runner.inline(proceed, receipt.value)
            self.release()

        self.pending += 1
        receipt.when_done(resume)

    def include(self, receipt: Receipt[Any], enter: Callable[..., object], args: Sequence[Any]) -> None:
        """Sends something, and stays open until that is on disk or refused."""
        if self.pending:
            self.pending += 1
            receipt.when_done(self.release)
        enter(receipt, *args)

    def when_finished(self, callback: Callable[[], object]) -> None:
        self._finished = callback

    def release(self, _: object = None) -> None:
        if self.pending == 1:
            self.finish()
        elif self.pending:
            self.pending -= 1

    def finish(self) -> None:
        self.pending = 0
        finished, self._finished = self._finished, None
        if finished and self.session is self._runner.workers:
            finished()


class Run:
    __slots__ = (
        "args",
        "children",
        "delivery",
        "failures",
        "frame",
        "handler",
        "is_answering",
        "outcome",
        "path",
        "runner",
        "said",
        "subject",
    )

    delivery: Delivery
    children: int
    is_answering: bool
    """Its function has ended, and what it sends now is the result or the explanation."""
    said: Counter[str] | None

    def __init__(
        self,
        runner: "Runner",
        handler: Handler,
        args: Sequence[Any],
        subject: Any,
        frame: Payload | None,
        path: tuple[int, ...],
    ) -> None:
        self.runner = runner
        self.handler = handler
        self.args = args
        self.subject = subject
        self.frame = frame
        self.path = path
        """Its place among the runs of its delivery, which is the same when the frame comes again."""
        self.failures = 0
        self.outcome: Receipt[Any] | None = None
        """For whoever started it and wants its result."""

    def child(self, handler: Handler, args: Sequence[Any], about: Payload | None) -> "Run":
        self.children += 1
        return Run(self.runner, handler, args, None, about or self.frame, (*self.path, self.children))

    def in_thread(self) -> None:
        current_run.set(self)
        try:
            result = self.handler.function(*self.args)
            if type(result) is CoroutineType:  # It is a lambda or a decorator around an `async def`.
                return self.runner.bridge.soon(self.runner.spawn, self.in_task(result))
            return self._returned(result)
        except BaseException as error:  # sys.exit() would end only this thread, unnoticed.
            return self._raised(error if isinstance(error, Exception) else RuntimeError(f"It raised {error!r}."))

    async def in_task(self, begun: Coroutine[Any, Any, Any] | None = None) -> None:
        current_run.set(self)
        try:
            self._returned(await (begun or self.handler.function(*self.args)))
        except asyncio.CancelledError:
            if self.delivery.session is not self.runner.workers:
                raise
            self._raised(RuntimeError("It was cancelled."))
        except Exception as error:
            self._raised(error)
        finally:
            self.runner.release_this_task()  # This is cheaper than a callback on the task.

    def _returned(self, result: object) -> None:
        self.is_answering = True
        rest = self.handler.answer and self.handler.answer(self.subject, result)
        if type(rest) is CoroutineType:
            self.runner.bridge.soon(self.runner.spawn, self.in_task(rest))
        else:
            self.runner.bridge.soon(self.runner.finish, self, result, None)

    def _raised(self, error: Exception) -> None:
        self.is_answering = True
        try:
            explained = bool(self.handler.explain and self.handler.explain(self.subject, error))
        except Exception:
            explained = False
        self.runner.bridge.soon(self.runner.finish, self, None, None if explained else error)


class Runner:
    def __init__(self, bridge: Bridge, log: Log) -> None:
        self.bridge = bridge
        self.workers = Workers()
        self.unfinished: set[Run] = set()
        self._log = log
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def current(self) -> Run | None:
        """The run that is calling, unless that is another client's."""
        run = current_run.get()
        return run if run and run.runner is self else None

    def start(self, run: Run, delivery: Delivery | None) -> None:
        """A delivery that has already finished cannot be held open again."""
        if delivery and delivery.pending and delivery.session is self.workers:
            delivery.pending += 1
        else:
            delivery = Delivery(self, run.frame)
        run.delivery = delivery
        self.unfinished.add(run)
        self._begin(run)

    def finish(self, run: Run, result: object, error: Exception | None) -> None:
        delivery = run.delivery
        if delivery.session is not self.workers:
            return
        if error and delivery.retries and not run.outcome and run.failures < len(RETRY_SECONDS):
            asyncio.get_running_loop().call_later(RETRY_SECONDS[run.failures], self._begin, run)
            run.failures += 1
            return
        if error and not (run.outcome and run.outcome.watched):
            self._report(_failure_of(run), error)
        self.unfinished.discard(run)
        if run.outcome and error:
            run.outcome.fail(error)
        elif run.outcome:
            run.outcome.succeed(result)
        delivery.release()

    def inline(self, function: Callable[..., object], *args: Any) -> None:
        try:
            function(*args)
        except Exception as error:
            self._report(f"{getattr(function, '__name__', function)} failed.", error)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(asyncio.create_task(work))

    def stop(self, reason: Exception) -> None:
        self.workers.stop()
        abandoned, self.workers, self.unfinished = self.unfinished, Workers(), set()
        for task in self._tasks:
            task.cancel()
        self._tasks.clear()
        for run in abandoned:
            if run.outcome:
                run.outcome.fail(reason)

    def release_this_task(self) -> None:
        if asyncio._get_running_loop():  # There is none when an abandoned task is collected.
            self._tasks.discard(asyncio.current_task())

    def _begin(self, run: Run) -> None:
        if run.delivery.session is not self.workers:
            return
        run.children, run.is_answering, run.said = 0, False, None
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


def _failure_of(run: Run) -> str:
    if not (run.failures and (frame := run.delivery.frame)):
        return f"{run.handler.name} failed."
    record = f"record {frame.get('cause_seq', frame['seq'])} of {frame['group_id']}"
    return f"{run.handler.name} failed {run.failures + 1} times on {record}, which is passed over."
