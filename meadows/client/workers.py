"""Threads for plain handlers.

While handlers are quick, one thread runs them one after another, so they keep their order and a burst costs
one hand-over. More threads join in only when none has finished for a while. A `ThreadPoolExecutor` keeps no
order, holds up the exit for a stuck handler, and costs a labelling bot a third more CPU.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable

THREADS = 64
_CHECK_SECONDS = 0.01
_PATIENT_CHECKS = 5  # counted and not timed, so that a pause of the whole process is not taken for a slow handler


class Workers:
    def __init__(self) -> None:
        self._jobs: deque[Callable[[], None]] = deque()
        self._lock = threading.Lock()
        self._parked: list[threading.Lock] = []
        self._busy = 0
        self._idle_checks = 0
        self._watch: asyncio.TimerHandle | None = None
        self._stopped = False

    def add(self, job: Callable[[], None]) -> None:
        """Called on the loop."""
        self._jobs.append(job)
        with self._lock:
            if not self._busy:
                self._idle_checks = 0
                self._enlist()
                return
        if self._watch is None:
            self._watch = asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._check)

    def stop(self) -> None:
        """Jobs that have not begun are dropped. The threads are daemons, so one that is stuck stops no exit."""
        self._jobs.clear()
        if self._watch:
            self._watch.cancel()
        with self._lock:
            self._stopped = True
            while self._parked:
                self._busy += 1
                self._parked.pop().release()

    def _check(self) -> None:
        self._watch = None
        if not self._jobs:
            return
        self._idle_checks += 1
        if self._idle_checks >= _PATIENT_CHECKS:
            with self._lock:
                for _ in range(min(max(self._busy, 1), len(self._jobs), THREADS - self._busy)):
                    self._enlist()
        self._watch = asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._check)

    def _enlist(self) -> None:
        self._busy += 1
        if self._parked:
            self._parked.pop().release()
        else:
            threading.Thread(target=self._work, name="meadows-handler", daemon=True).start()

    def _work(self) -> None:
        jobs, bell = self._jobs, threading.Lock()
        bell.acquire()
        while True:
            try:
                job = jobs.popleft()
            except IndexError:
                with self._lock:
                    if jobs:
                        continue
                    self._busy -= 1
                    if self._stopped:
                        return
                    self._parked.append(bell)
                bell.acquire()
            else:
                job()
                self._idle_checks = 0
