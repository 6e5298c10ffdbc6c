import pytest

from interop.rig.postgres import Postgres
from tests.support.postgres import Cluster, new_database, require_postgres


@pytest.fixture(scope="session")
def postgres():
    require_postgres()
    with Postgres() as server:
        yield server.create()


@pytest.fixture
async def cluster(postgres, tmp_path):
    cluster = Cluster(tmp_path, await new_database(postgres))
    yield cluster
    await cluster.close()


@pytest.fixture
async def three(cluster):
    return [await cluster.add() for _ in range(3)]
