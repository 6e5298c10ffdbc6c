"""Runs workloads, each run on a fresh server.

Every round has one run of each workload and side, so that a slow spell of the machine hits all that are compared.
"""

import asyncio
import gc
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.cluster import Cluster
from benchmarks.inputs.logs import Logs
from benchmarks.load.checks import Fault
from benchmarks.trial import Figures, Trial
from benchmarks.workload import CEILING, EARLIER, SERVERS, Outcome, Workload
from interop.rig import Unavailable
from interop.rig.node import node_program, npm_modules
from interop.rig.servers import Server
from interop.rig.valkey import Valkey

SLOW_PEER_SECONDS = 15
"""A peer that has taken this much longer than asked for on a workload is not run on it again."""

_SMALLEST_LOG = 200
_SOCKET_IO = "socket.io@4.8.4"
_ADAPTER = (_SOCKET_IO, "@socket.io/postgres-adapter@0.5.0", "pg@8.16.3")


@dataclass
class Bench:
    folder: Path
    peer_python: Path = Path(sys.executable)
    sides: tuple[str, ...] = SERVERS
    runs: int = 3
    seconds: float = 1.5
    timeout: float = 60
    scale: float = 1
    pid_file: Path | None = None
    earlier: Path | None = None

    def records_in(self, workload: Workload) -> int:
        return workload.records and max(_SMALLEST_LOG, round(workload.records * self.scale))

    def count_in(self, workload: Workload) -> int:
        return max(2, round(workload.count * self.scale))

    async def measure(self, workloads: Sequence[Workload]) -> dict[str, dict[str, Outcome]]:
        results = {each.name: {side: Outcome() for side in self._sides_of(each)} for each in workloads}
        for _ in range(self.runs):
            for workload in workloads:
                for side, outcome in results[workload.name].items():
                    is_too_slow = side not in ("ours", EARLIER) and outcome.overtime_seconds > SLOW_PEER_SECONDS
                    if not (outcome.problem or is_too_slow):
                        await self._add_run(workload, side, outcome)
        return results

    def _sides_of(self, workload: Workload) -> list[str]:
        return [side for side in workload.sides if side in self.sides] + [EARLIER] * bool(self.earlier)

    async def _add_run(self, workload: Workload, side: str, outcome: Outcome) -> None:
        started = time.monotonic()
        try:
            outcome.runs.append(await self.run_once(workload, side))
        except TimeoutError:
            outcome.problem = f"not done in {self._time_limit(workload):g} s"
        except Unavailable as problem:
            outcome.problem = f"skipped: {problem}"
        except (Fault, OSError, ExceptionGroup) as problem:
            outcome.problem = f"failed: {problem!r}"
        took = time.monotonic() - started
        outcome.overtime_seconds += took - self.seconds
        detail = outcome.problem or ", ".join(f"{key} {value:.5g}" for key, value in outcome.runs[-1].items())
        print(f"{workload.name:24}{side:10}{took:5.1f} s  {detail}", file=sys.stderr)

    async def run_once(self, workload: Workload, side: str) -> Figures:
        server_side, records = (
            "ours" if workload.compares_clients and side != EARLIER else side,
            self.records_in(workload),
        )
        python = self.peer_python if side == "published" else Path(sys.executable)
        with (
            tempfile.TemporaryDirectory(dir=self.folder) as folder,
            self._server(server_side, Path(folder), workload) as server,
        ):
            if workload.alerts_log:
                Logs(self.folder).install_alerts(records, server.messages)
            elif records:
                published = workload.published_log or server_side == "published"
                Logs(self.folder).install(records, server.messages, published=published)
            trial = Trial(side, server, python, self.seconds, self.count_in(workload), records, self.pid_file)
            gc.collect()
            gc.disable()  # the generator's own pauses would count against the server
            try:
                return await asyncio.wait_for(workload.run(trial), self._time_limit(workload))
            finally:
                gc.enable()

    def _time_limit(self, workload: Workload) -> float:
        return max(self.timeout * workload.patience, 5 * self.seconds)

    def _server(self, side: str, folder: Path, workload: Workload) -> Server:
        make: Callable[..., Server] = partial(Cluster, workload.hubs) if workload.hubs else Server
        if side == "node":
            relay = Path(__file__).parent / "programs" / "relay.cjs"
            modules = npm_modules("cluster-relay", *_ADAPTER) if workload.hubs else npm_modules("relay", _SOCKET_IO)
            return make(side, folder, node_program(), relay, NODE_PATH=str(modules))
        if side == CEILING:
            return Valkey(folder)
        if side == "published":
            return Server.published(folder, self.peer_python)
        variables = {} if workload.keeps_allowance else {"MEADOWS_WRITE_RATE_LIMIT": "0"}
        if side == EARLIER:
            variables["PYTHONPATH"] = str(self.earlier)
        return make("ours", folder, sys.executable, "-m", "meadows.server", **variables)
