"""A hub writes its files after the database has the lines, so its own disk can fail in between."""

import asyncio
import random
from contextlib import suppress

import pytest

from tests.cluster.load import Load
from tests.support.disks import SimulatedDisk, SwitchedDisk
from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.postgres import logs_in
from tests.support.wire import until


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("meadows.server.cluster.member._BOOKMARK_SECONDS", 0.05)
    monkeypatch.setattr("meadows.server.app._COMMIT_GRACE_SECONDS", 0.2)  # A hub that has halted waits it out.


async def restore_power(cluster, site, disk):
    disk.is_cut, disk.syncs_until_cut = False, None
    await site.start(disk, database_url=cluster.url)


@pytest.mark.timeout(1800)
async def test_what_a_power_cut_takes_comes_back_from_the_database(cluster, soak, small_tail):
    rng, steady, site = random.Random(3), await cluster.add(), cluster.site()
    await restore_power(cluster, site, disk := SimulatedDisk(random.Random(4), site.directory))
    harmed = 0
    async with Load(cluster.sites, rng).running() as load:
        for number in range(150 if soak else 9):
            load.is_erasure_due |= number % 4 == 1
            await load.progress([site], rng.choice([0, 0, 3, 10]))
            disk.syncs_until_cut = 0
            await until(lambda: disk.is_cut)
            await site.stop()
            before = logs_in(site.directory)
            if number % 3:  # Otherwise only the process has died, and the next cut can take what it left unsynced.
                disk.lose_unsynced()
                disk.leave_holes()
            harmed += logs_in(site.directory) != before
            await restore_power(cluster, site, disk)
        await load.progress(cluster.sites)
    await cluster.settle()
    assert harmed and load.witness.verdict([steady.directory, site.directory]) == []
    await assert_live_equals_fresh_fold(site.hub)


async def test_a_power_cut_takes_nothing_that_a_hub_has_told_its_clients(cluster):
    """So a cluster can be rebuilt from its files if the database is lost at the same moment."""
    steady, site = await cluster.add(), cluster.site()
    await restore_power(cluster, site, disk := SimulatedDisk(random.Random(5), site.directory))
    user = await site.connect("user-a")
    await user.do("message", {"content": "acknowledged"})
    await steady.post("general", {"content": "delivered"})
    while (await user.next("message"))["content"] != "delivered":
        pass
    disk.is_cut = True
    await site.stop()
    disk.lose_unsynced()
    assert [each["content"] for each in site.records() if "content" in each] == ["acknowledged", "delivered"]


async def test_a_failed_sync_stops_the_hub_and_a_start_completes_its_log(cluster, caplog):
    site = await cluster.site().start(disk := SwitchedDisk(), database_url=cluster.url)
    user = await site.connect("user-a")
    disk.failing, disk.only = "sync", "general"
    with suppress(ConnectionError):
        while (await user.call("message", {"content": "not synced here"})).get("ok"):
            pass
    assert "A log cannot be written" in caplog.text
    disk.failing = None
    await site.stop()
    assert "not synced here" not in str(site.records())
    await site.start(database_url=cluster.url)
    assert site.records()[-1]["content"] == "not synced here"


async def test_a_write_that_only_the_database_has_is_not_said_to_be_refused(cluster):
    steady, site = await cluster.add(), await cluster.site().start(disk := SwitchedDisk(), database_url=cluster.url)
    disk.failing = "write"
    status, answer = await site.post("general", {"content": "stored"})
    await cluster.settle(steady)
    assert (status, answer["code"]) == (503, "interrupted") and steady.records()[-1]["content"] == "stored"


async def test_nothing_is_decided_on_a_log_that_a_failed_write_has_cut_back(cluster):
    """Its seqs would be in the database twice, which would stop every hub."""
    steady, site = await cluster.add(), await cluster.site().start(disk := SwitchedDisk(), database_url=cluster.url)
    told = asyncio.get_running_loop().create_future()
    release = site.hub.log._release

    def watch(tickets, has_begun_next):
        if any(each.failure for each in tickets) and not told.done():
            told.set_result(site.hub.turns.health()["ready"])
        release(tickets, has_begun_next)

    site.hub.log._release, disk.failing = watch, "write"
    await steady.post("general", {"content": "x"})
    assert await told is False
