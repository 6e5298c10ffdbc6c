"""The page behind a proxy that has several hubs to choose from."""

import asyncio
from types import SimpleNamespace

from playwright.async_api import expect

from interop.rig.postgres import Postgres
from interop.rig.programs import free_port
from tests.support.postgres import Cluster, require_postgres
from tests.support.proxy import Proxy
from tests.support.wire import until
from tests.web.posting import post


async def test_the_page_moves_to_another_hub_and_sends_again_what_was_refused(visit, killable, tmp_path, monkeypatch):
    monkeypatch.setattr("meadows.server.cluster.waiting.PATIENCE_SECONDS", 0.5)
    require_postgres()
    with Postgres() as postgres:
        await asyncio.to_thread(postgres.create)
        to_database = await Proxy(postgres.port).start()
        cluster = Cluster(tmp_path, postgres.url("postgres", to_database.port))
        second = await cluster.add()
        front = await Proxy((await killable.start("--database-url", postgres.url())).port).start()
        try:
            reader = await (await visit()).sign_in(SimpleNamespace(url=f"http://127.0.0.1:{front.port}"), "reader")
            await post(other := await second.connect("user-other"), "before")
            await expect(reader.texts).to_have_text(["before"])
            await killable.stop()
            await post(other, "meanwhile")
            front.target_port = second.port
            await expect(reader.texts).to_have_text(["before", "meanwhile"])

            commit = asyncio.create_task(to_database.catch(b"in doubt"))
            await reader.say("in doubt")
            (passage := await commit).deliver()
            to_database.target_port = free_port()
            passage.cut()
            for code in ("interrupted", "storage_failed"):
                counted = second.hub.metrics.registry.get_sample_value
                await until(lambda: counted("meadows_refusals_total", {"code": code}))  # noqa: B023
            await reader.say("later")
            to_database.target_port = postgres.port
            await until(lambda: second.records()[-1].get("content") == "later")
            await expect(reader.texts).to_have_text(texts := ["before", "meanwhile", "in doubt", "later"])
            assert [each["content"] for each in second.records() if "content" in each] == texts
        finally:
            await cluster.close()
            front.close()
            to_database.close()
