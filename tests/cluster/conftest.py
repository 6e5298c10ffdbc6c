import pytest

from tests.support.postgres import Cluster, Postgres


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    try:
        yield server.create()
    finally:
        server.remove()


@pytest.fixture
async def cluster(postgres, tmp_path):
    cluster = Cluster(tmp_path, await postgres.new_database())
    yield cluster
    await cluster.close()


@pytest.fixture
async def three(cluster):
    return [await cluster.add() for _ in range(3)]
