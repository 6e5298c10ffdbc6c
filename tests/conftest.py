import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from freezegun import freeze_time
from hypothesis import settings
from typer.testing import CliRunner

from meadows.cli import app
from meadows.protocol import Refusal
from tests.support.hubs import HubProcess, LocalHub
from tests.support.pushes import recorders  # noqa: F401 - It is a fixture.
from tests.support.shells import shell  # noqa: F401 - It is a fixture.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_settings_from_the_shell(monkeypatch):
    for name in [name for name in os.environ if name.startswith("MEADOWS_")]:
        monkeypatch.delenv(name)


@pytest.fixture
async def site(tmp_path):
    """A hub in this process that has not been started."""
    local = LocalHub(tmp_path / "messages")
    yield local
    await local.close()


@pytest.fixture
async def local(site):
    return await site.start()


@pytest.fixture
async def process(tmp_path):
    """A hub in a process of its own that has not been started."""
    spawned = HubProcess(tmp_path / "messages")
    yield spawned
    await spawned.close()


@pytest.fixture
def still_clock():
    """No allowance refills and no reader counts as stalled, however slow the machine. Work is still timed."""
    with freeze_time(real_asyncio=True, ignore=["meadows.jsonlogic"]) as clock:
        yield clock


@pytest.fixture
def samples():
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("../shared/samples is absent")
    return folder


def pytest_addoption(parser):
    parser.addoption("--soak", action="store_true", help="run the fault tests at full size (several minutes)")


@pytest.fixture
def soak(request):
    return request.config.getoption("--soak")


@pytest.fixture
def log(tmp_path):
    """Runs `meadows log ...` in this process."""

    def run(*arguments, directory=tmp_path / "messages"):
        result = CliRunner().invoke(app, ["log", *arguments], env={"MEADOWS_MESSAGES_DIR": str(directory)})
        if isinstance(result.exception, Refusal):
            return SimpleNamespace(code=1, out="", err=result.exception.error, rows=[])
        assert isinstance(result.exception, SystemExit | None), result.exception
        rows = [json.loads(line) for line in result.stdout.split("\n")[:-1]] if "--json" in arguments else None
        return SimpleNamespace(code=result.exit_code, out=result.stdout, err=result.stderr, rows=rows)

    return run


@pytest.fixture
def small_tail(monkeypatch):
    """So that a short history passes through the database, as a long one does."""
    for name in ("index._TAIL_RECORDS", "ids._RECENT_IDS", "values._CACHED_BYTES"):
        monkeypatch.setattr(f"meadows.index.{name}", 2)
