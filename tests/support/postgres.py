"""A real PostgreSQL on loopback, and hubs that share it."""

import asyncio
import glob
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import asyncpg
import pytest

from tests.support.hubs import LocalHub

PASSWORD = "a-password-that-no-log-may-hold"
_USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.


def _programs():
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    return Path(found).parent


class Postgres:
    def __init__(self):
        self.programs = _programs()
        self.folder = Path(tempfile.mkdtemp(prefix="meadows-postgres-"))
        self.data = self.folder / "data"
        if _USER:
            shutil.chown(self.folder, _USER)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def run(self, program, *arguments):
        command = [self.programs / program, *map(str, arguments)]
        subprocess.run(command, user=_USER, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def create(self):
        (secret := self.folder / "password").write_text(PASSWORD)
        self.run("initdb", "-D", self.data, "-U", "meadows", "--pwfile", secret, "-A", "password", "-E", "UTF8", "-N")
        return self.start()

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self.run("pg_ctl", "-D", self.data, "-l", self.folder / "log", "-o", options, "-w", "start")
        return self

    def stop(self):
        """As a crash does."""
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "-D", self.data, "-m", "immediate", "-w", "stop")

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database="postgres"):
        return f"postgresql://meadows:{PASSWORD}@127.0.0.1:{self.port}/{database}?sslmode=disable"

    async def new_database(self):
        await query(self.url(), f"CREATE DATABASE {(name := f'test_{secrets.token_hex(4)}')}")
        return self.url(name)


async def query(url, statement, *parameters):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetch(statement, *parameters)
    finally:
        await connection.close()


class Cluster:
    """Hubs in this process."""

    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        self.sites = []

    def site(self):
        self.sites.append(LocalHub(self.folder / f"hub-{len(self.sites)}"))
        return self.sites[-1]

    async def add(self, **settings):
        return await self.site().start(database_url=self.url, **settings)

    async def settle(self, *sites):
        for site in (sites or self.sites) * 2:  # A commit can make a hub write one of its own.
            await site.hub.settled()

    async def close(self):
        await asyncio.gather(*(site.close() for site in self.sites))


def logs_in(directory):
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*.jsonl")}
