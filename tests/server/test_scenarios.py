import pytest

from tests.support.scenarios import SCENARIOS, play, read, write_logs


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
async def test_scenario(path, site):
    scenario = read(path)
    write_logs(site.directory, scenario.get("given", {}))
    await play(scenario, [await site.start(**scenario.get("settings", {}))])
