"""Three hubs under load, through faults of their own, of the network and of the database."""

import asyncio
import random
from contextlib import AsyncExitStack
from importlib.resources import files

import pytest

from interop.rig.postgres import PASSWORD, Postgres
from meadows.events.layout import Layout
from meadows.protocol import Refusal
from meadows.server.cluster.importing import import_logs
from tests.cluster.faults import Stage
from tests.cluster.load import Load
from tests.support.postgres import Cluster, logs_in, new_database, query, require_postgres
from tests.support.wire import KEY, until

SOAK = {
    Stage.kill: 50,
    Stage.freeze: 25,
    Stage.cut_before_commit: 40,
    Stage.cut_after_commit: 50,
    Stage.restart_database: 25,
    Stage.fail_over: 10,
}


@pytest.mark.timeout(3600)
async def test_faults_lose_nothing_double_nothing_and_leave_one_order(tmp_path, soak):
    require_postgres()
    rng = random.Random(17)
    faults = [fault for fault, count in SOAK.items() for _ in range(count if soak else 1)]
    rng.shuffle(faults)
    async with Stage() as stage:
        await stage.set_up(tmp_path, random.Random(18))
        sites, load = stage.sites, stage.load
        async with load.running():
            for number, fault in enumerate(faults):
                await load.progress(sites)
                load.is_erasure_due |= number % 20 == 1
                print(number, fault.__name__, flush=True)
                await fault(stage, rng.choice(sites))
            await load.progress(sites)
            while not load.witness.erased:  # A fault may have cut off the answer.
                load.is_erasure_due = True
                await load.progress(sites)
        for site in sites * 2:  # Signing in takes a turn, so each hub then has every commit.
            await site.connect("user-last")
        directories = [site.directory for site in sites]
        assert load.witness.verdict(directories) == []
        print(len(load.witness.acknowledged), "acknowledged,", len(load.witness.erased), "erased;", load.codes)
        assert any(kind == "acknowledged" for kind, _ in load.witness.durable)
        assert list(directories[0].glob("archive/*")) and "internal_error" not in load.codes
        for output in [*tmp_path.glob("*.out"), *tmp_path.glob("*.earlier")]:
            assert not any(each in output.read_text(encoding="utf-8") for each in (PASSWORD, "Traceback"))


async def verdict_without_the_lock(cluster):
    """None if the hubs notice the fault and stop before two clients have been told the same seq."""

    def is_doubled():  # Two messages at one seq are a fault that no hub's catching up could mend.
        return len({seq for _, seq, _ in load.witness.acknowledged}) < len(load.witness.acknowledged)

    schema = (files("meadows.server.cluster") / "schema.sql").read_text(encoding="utf-8")
    three = [await cluster.add() for _ in range(3)]
    async with Load(three, random.Random(1)).running(only_talk=True) as load:
        await load.progress(three)
        await query(cluster.url, "ALTER TABLE meadows.commits DROP CONSTRAINT commits_pkey")
        for function in schema.split("CREATE FUNCTION")[1:]:
            lines = [each for each in function.splitlines() if "_lock(" not in each]
            await query(cluster.url, "CREATE OR REPLACE FUNCTION" + "\n".join(lines))
        await until(lambda: is_doubled() or sum(not site.hub.stop_reason for site in three) < 2)
    return load.witness.verdict([site.directory for site in three]) if is_doubled() else None


async def test_the_checker_fails_when_the_lock_is_taken_out(postgres, tmp_path):
    """The primary key would still let only one of two commits with the same number in, so it goes too."""
    for attempt in range(8):
        async with AsyncExitStack() as stack:
            (folder := tmp_path / str(attempt)).mkdir()
            stack.push_async_callback((cluster := Cluster(folder, await new_database(postgres))).close)
            if (verdict := await verdict_without_the_lock(cluster)) is not None:
                break
    assert {"differs:", "lost:"} <= {each.split()[0] for each in verdict or ()}


async def test_a_stale_replica_stops_the_hubs_and_their_files_make_a_new_cluster(tmp_path, caplog):
    require_postgres()
    with Postgres() as primary, Postgres() as replica:
        await asyncio.to_thread(primary.create)
        cluster = Cluster(tmp_path, primary.url("postgres", replica.port, primary.port))
        try:
            sites = [await cluster.add() for _ in range(3)]
            await asyncio.to_thread(replica.follow, primary)
            async with Load(sites, random.Random(2)).running() as load:
                await asyncio.to_thread(replica.stop)
                await load.progress(sites)
                await asyncio.to_thread(primary.stop)
                await asyncio.to_thread(lambda: replica.start().promote())
                await until(lambda: caplog.text.count("This hub has stopped serving") == 3)
            await sites[0].stop()
            before = logs_in(sites[0].directory)
            with pytest.raises(Refusal, match="meadows cluster import"):
                await sites[0].start(database_url=cluster.url)
            assert logs_in(sites[0].directory) == before

            await asyncio.gather(*(site.stop() for site in sites))
            sites.sort(
                key=lambda site: (
                    -sum(len(data) for name, data in logs_in(site.directory).items() if "private" not in name)
                )
            )
            cluster.url = await new_database(replica)
            await import_logs(Layout(sites[0].directory), cluster.url, KEY.encode())
            rebuilt = [await sites[0].start(database_url=cluster.url), await cluster.add()]
            await cluster.settle(*rebuilt)
            load.witness.durable.clear()  # A position may be all that another hub had beyond the longest.
            assert load.witness.verdict([site.directory for site in rebuilt]) == []
        finally:
            await cluster.close()
