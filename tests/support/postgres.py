"""Hubs that share a real PostgreSQL."""

import asyncio
import os
import secrets

import asyncpg
import pytest

from interop.rig import Unavailable
from interop.rig.postgres import postgres_programs
from tests.support.hubs import LocalHub


def require_postgres():
    try:
        postgres_programs()
    except Unavailable as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


async def new_database(postgres):
    await query(postgres.url(), f"CREATE DATABASE {(name := f'test_{secrets.token_hex(4)}')}")
    return postgres.url(name)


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
