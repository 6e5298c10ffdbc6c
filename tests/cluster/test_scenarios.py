import pytest

from meadows.events.layout import Layout
from meadows.server.cluster.importing import import_logs
from tests.support.postgres import logs_in
from tests.support.scenarios import SCENARIOS, play, read, write_logs
from tests.support.wire import KEY

# In a cluster a queue's members draw lots, where alone they take turns. `test_live_facts.py` covers that.
SHARED = [path for path in SCENARIOS if path.stem != "queues"]


@pytest.mark.parametrize("path", SHARED, ids=lambda path: path.stem)
async def test_scenario_over_three_hubs(path, cluster):
    scenario = read(path)
    if given := scenario.get("given"):
        write_logs(cluster.folder / "hub-0", given)
        await import_logs(Layout(cluster.folder / "hub-0"), cluster.url, KEY.encode())
    sites = [await cluster.add(**scenario.get("settings", {})) for _ in range(3)]
    await play(scenario, sites)
    assert logs_in(sites[0].directory) == logs_in(sites[1].directory) == logs_in(sites[2].directory)
