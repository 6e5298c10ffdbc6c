import asyncio
import random

import pytest

from tests.faults.crowd import Crowd
from tests.support.disks import SimulatedDisk
from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.indexes import HARMS, harm
from tests.support.wire import until


@pytest.mark.timeout(1800)
async def test_kill_9_loses_nothing_acknowledged_or_seen(process, soak):
    rng = random.Random(1)
    crowd = Crowd(rng)
    for _ in range(200 if soak else 5):
        await crowd.gather(await process.start())
        work, goal = asyncio.create_task(crowd.work()), crowd.events + rng.randint(20, 800)
        await until(lambda: crowd.events > goal)  # noqa: B023
        await process.stop()
        await work
        if rng.random() < 0.5:
            harm(process.directory / "index", rng.choice(HARMS), rng)
    await process.start()
    assert len(crowd.witness.promised) > 1000
    assert crowd.witness.verdict(process.directory) == []


async def power_cuts(site, seed, rounds, disk_type):
    rng, crowd = random.Random(seed), Crowd(random.Random(seed))
    for number in range(rounds):
        disk = disk_type(random.Random(rng.random()), site.directory)
        await crowd.gather(await site.start(disk))
        disk.failure_rate, disk.syncs_until_cut = (0, 0.02, 0.2)[number % 3], rng.randint(5, 80)
        crowd.refusals_are_final = lambda: not disk.is_cut  # noqa: B023
        await crowd.work()
        await site.stop()
        disk.lose_unsynced()
        if number % 2:
            harm(site.directory / "index", rng.choice(HARMS), rng)
    await site.start()
    return crowd.witness


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("seed", range(4))
async def test_power_cuts_and_failed_writes_lose_nothing(site, seed, soak, small_tail):
    witness = await power_cuts(site, seed, 50 if soak else 6, SimulatedDisk)
    assert len(witness.promised) > 200
    assert witness.denied
    assert witness.verdict(site.directory) == []
    await assert_live_equals_fresh_fold(site.hub)


class SyncsTakenOut(SimulatedDisk):
    def sync(self, file):
        with self._lock:
            sizes = dict(self._synced_sizes)
            super().sync(file)
            if file.name.suffix == ".jsonl":  # appends; a new file's draft is still synced
                self._synced_sizes = sizes


async def test_the_checker_fails_when_syncing_is_taken_out(site):
    witness = await power_cuts(site, 0, 6, SyncsTakenOut)
    assert any(fault.startswith("lost") for fault in witness.verdict(site.directory))
