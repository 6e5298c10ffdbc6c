"""Child processes, with their output in a file."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

import psutil

PATIENCE_SECONDS = 30


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Without the shell's settings, or a PYTHONPATH that would put our `meadows` before the published one."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("MEADOWS_", "PYTHONPATH"))}
    return {**kept, "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", **variables}


async def until(condition: Callable[[], object], what: str, seconds: float = PATIENCE_SECONDS) -> None:
    deadline = asyncio.get_running_loop().time() + seconds
    while not condition():
        if asyncio.get_running_loop().time() > deadline:
            raise TimeoutError(f"Waited {seconds:g} s for {what}.")
        await asyncio.sleep(0.005)


class Program:
    """Runs in `folder`, and is killed on leaving its `with` block."""

    def __init__(self, name: str, folder: Path, *command: str | Path, **variables: str) -> None:
        self.name = name
        self._output = folder / f"{name}.out"
        with self._output.open("wb") as output:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment(variables), stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def output(self) -> str:
        return self._output.read_text(encoding="utf-8", errors="replace")

    @property
    def cpu_seconds(self) -> float:
        times = psutil.Process(self.process.pid).cpu_times()
        return times.user + times.system

    @property
    def resident_bytes(self) -> int:
        return int(psutil.Process(self.process.pid).memory_info().rss)

    def cap_memory(self, most_bytes: int) -> bool:
        """Beyond this, its allocations fail. False where the platform cannot do that to a running process."""
        if sys.platform != "linux":
            return False
        psutil.Process(self.process.pid).rlimit(psutil.RLIMIT_DATA, (most_bytes, most_bytes))
        return True

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    async def says(self, text: str, seconds: float = PATIENCE_SECONDS) -> None:
        await until(lambda: text in self.output or self._has_ended(), f"{self.name} to say {text!r}", seconds)
        if text not in self.output:
            raise self._failure()

    async def listens(self, port: int, seconds: float = PATIENCE_SECONDS) -> None:
        def is_open() -> bool:
            if self._has_ended():
                raise self._failure()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        await until(is_open, f"{self.name} to listen", seconds)

    async def succeeds(self, seconds: float = PATIENCE_SECONDS) -> str:
        await until(self._has_ended, f"{self.name} to end", seconds)
        if self.process.returncode:
            raise self._failure()
        return self.output

    def _has_ended(self) -> bool:
        return self.process.poll() is not None

    def _failure(self) -> ChildProcessError:
        return ChildProcessError(f"{self.name} ended with status {self.process.returncode}:\n{self.output[-2000:]}")
