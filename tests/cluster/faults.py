"""Three hub processes, each behind a proxy to a database with a synchronous standby, and what can befall them."""

import asyncio
import shutil
from contextlib import AsyncExitStack

import psutil

from interop.rig.postgres import Postgres
from tests.cluster.load import MARKER, Load
from tests.support.hubs import HubProcess
from tests.support.postgres import query
from tests.support.proxy import Proxy
from tests.support.wire import PATIENCE_SECONDS


class Stage(AsyncExitStack):
    async def set_up(self, folder, rng):
        self.rng = rng
        self.primary = await asyncio.to_thread(self.enter_context(Postgres()).create)
        await self._add_standby()
        await query(self.primary.url(), "ALTER SYSTEM SET synchronous_standby_names = '*'")
        await query(self.standby.url(), "ALTER SYSTEM SET synchronous_standby_names = '*'")
        for server in (self.primary, self.standby):
            await query(server.url(), "SELECT pg_reload_conf()")
        self.sites = [HubProcess(folder / f"hub-{number}") for number in range(3)]
        self.proxies = {site: await Proxy(self.primary.port).start() for site in self.sites}
        for site, proxy in self.proxies.items():
            self.callback(proxy.close)
            self.push_async_callback(site.close)
        await asyncio.gather(*map(self._start, self.sites))
        self.load = Load(self.sites, rng)

    async def kill(self, site):
        """At any moment, or just as its commit reaches the database. Now and then its disk is lost too."""
        passage = await self._catch_commit(site) if self.rng.random() < 0.5 else None
        if passage:
            passage.deliver(self.rng.choice([0, 1]))
        await site.stop()
        if passage:
            passage.cut()
        await self.load.progress(self._others(site))
        if self.rng.random() < 0.1:
            shutil.rmtree(site.directory)
        await self._start(site)

    async def freeze(self, site):
        """With the turn in hand, and none or some of its commit sent. It thaws once the others write again."""
        passage, process = await self._catch_commit(site), psutil.Process(site.process.pid)
        process.suspend()
        before = self._times_taken_for_gone(self._others(site))
        passage.deliver(self.rng.choice([0, 0.5]))
        await self.load.progress(self._others(site))
        assert self._times_taken_for_gone(self._others(site)) == before
        passage.is_open.set()
        process.resume()
        await self.load.progress([site])

    async def cut_before_commit(self, site):
        (passage := await self._catch_commit(site)).deliver(self.rng.choice([0, 0.5]))
        passage.cut()

    async def cut_after_commit(self, site):
        (passage := await self._catch_commit(site)).deliver()
        await self.load.progress(self._others(site), self.rng.choice([0, 5]))
        passage.cut()

    async def restart_database(self, site):
        await asyncio.to_thread(self.primary.stop, self.rng.choice(["immediate", "immediate", "fast"]))
        await asyncio.to_thread(self.primary.start)

    async def fail_over(self, site):
        """Until the new primary has a standby of its own, its commits wait."""
        await asyncio.to_thread(self.primary.remove)
        self.primary = self.standby
        await asyncio.to_thread(self.primary.promote)
        for proxy in self.proxies.values():
            proxy.target_port = self.primary.port
        await self._add_standby()

    async def _add_standby(self):
        self.standby = await asyncio.to_thread(self.enter_context(Postgres()).follow, self.primary)

    async def _catch_commit(self, site):
        return await asyncio.wait_for(self.proxies[site].catch(MARKER.encode()), PATIENCE_SECONDS)

    async def _start(self, site):
        if site.process:
            with site.directory.with_suffix(".earlier").open("a", encoding="utf-8") as earlier:
                earlier.write(site.output)
        await site.start("--database-url", self.primary.url("postgres", self.proxies[site].port))

    def _times_taken_for_gone(self, sites):
        return [site.output.count("took this one for gone") for site in sites]

    def _others(self, site):
        return [each for each in self.sites if each is not site]
