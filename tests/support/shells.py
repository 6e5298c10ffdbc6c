"""The commands, as a user runs them: in the hub's folder, with no token."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE

import pytest

from tests.support.wire import KEY


class Shell:
    def __init__(self, folder, url):
        self.folder, self.url, self.started = folder, url, []

    async def spawn(self, *arguments, stdin=None, output=PIPE, **variables):
        environment = {**os.environ, "MEADOWS_SERVER_URL": self.url, **variables}
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-m",
            *arguments,
            cwd=self.folder,
            env=environment,
            stdin=stdin,
            stdout=output,
            stderr=output,
        )
        self.started.append(process)
        return process

    async def __call__(self, *arguments, piped=b"", **variables):
        process = await self.spawn("meadows", *arguments, stdin=PIPE, **variables)
        out, err = await process.communicate(piped)
        return process.returncode, out.decode().strip(), err.decode().strip()

    async def background(self, *arguments):
        """Returns the process, and a function that gives its output so far."""
        path = self.folder / f"{len(self.started)}.out"
        with path.open("wb") as output:
            return await self.spawn(*arguments, output=output), lambda: path.read_text(encoding="utf-8")


@pytest.fixture
async def shell(local, tmp_path):
    (tmp_path / "shared_keys").mkdir()
    (tmp_path / "shared_keys" / "jwt.key").write_text(KEY)
    yield (made := Shell(tmp_path, local.url))
    for process in made.started:
        if process.returncode is None:
            process.terminate()
        await process.wait()
