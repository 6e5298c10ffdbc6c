"""JavaScript's socket.io-client against the hub. The assertions on frames are in cases.cjs."""

from pathlib import Path

import pytest

from interop.rig.node import node_program, npm_modules
from interop.rig.programs import Program
from tests.support.wire import token_for

TRANSPORTS = ["websocket", "polling"]


@pytest.fixture(scope="module")
def modules():
    return npm_modules("client", "socket.io-client@4.8.4")


@pytest.fixture
def script(modules, tmp_path):
    def start(hub, case, transport):
        command = (node_program(), Path(__file__).with_name("cases.cjs"), case, transport)
        tokens = {"ADA": token_for("user-ada"), "GRACE": token_for("user-grace")}
        return Program("node", tmp_path, *command, NODE_PATH=str(modules), HUB_URL=hub.url, **tokens)

    return start


@pytest.fixture
def passes(script, local):
    async def run(case, transport):
        with script(local, case, transport) as node:
            return "passed" in await node.succeeds()

    return run


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_burst_arrives_in_order_and_each_message_is_acknowledged(passes, transport):
    assert await passes("burst", transport)


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_the_longest_messages_arrive_whole(passes, transport):
    assert await passes("large", transport)


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_an_oversized_event_is_refused_on_an_open_connection(passes, local, transport):
    assert await passes("oversized", transport)
    assert [record["content"] for record in local.records() if "content" in record] == ["still here"]


async def test_an_upgrade_amid_traffic_both_ways_loses_and_reorders_nothing(passes):
    assert await passes("upgrading", "upgrade")


async def test_a_burst_sent_on_connecting_survives_the_default_upgrade(passes):
    assert await passes("eager", "upgrade")


@pytest.mark.parametrize("transport", [*TRANSPORTS, "upgrade"])
async def test_the_client_comes_back_after_sigterm_and_a_restart(script, process, transport):
    await process.start()
    with script(process, "restart", transport) as node:
        await node.says("restart now")
        process.process.terminate()
        await process.process.wait()
        await process.start()
        assert "passed" in await node.succeeds()
