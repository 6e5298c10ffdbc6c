"""The SDK and the shell with several addresses."""

import asyncio
from types import SimpleNamespace

import aiohttp
import pytest

from interop.rig.programs import free_port
from meadows.cli import hub_requests
from meadows.client import MeadowClient
from meadows.protocol import Refusal
from tests.support.disks import SwitchedDisk
from tests.support.hubs import HubProcess
from tests.support.proxy import Proxy
from tests.support.wire import KEY, token_for, until


@pytest.fixture
async def connect():
    made = []

    async def connected(*sites):
        client = MeadowClient(", ".join(site.url for site in sites), token_for("user-sdk"), log=lambda *_: None)
        made.append(client)
        client.heard = []

        async def hear(message):
            client.heard.append(message["content"])

        client.on("message", hear)
        await client.connect()
        return client

    yield connected
    for client in made:
        await client.disconnect()


def contents(site):
    return [each["content"] for each in site.records() if "content" in each]


async def test_the_sdk_goes_on_at_another_hub_with_no_gap_or_repeat(cluster, connect, tmp_path):
    survivor, doomed = await cluster.add(), [HubProcess(tmp_path / f"doomed-{number}") for number in range(2)]
    cluster.sites += doomed
    await asyncio.gather(*(site.start("--database-url", cluster.url) for site in doomed))
    client, other = await connect(*doomed, survivor), await survivor.connect("user-other")
    for number, site in enumerate(doomed):
        sends = [asyncio.ensure_future(client.send_message(f"own {number} {count}")) for count in range(300)]
        for count in range(60):
            await other.do("message", {"content": f"other {number} {count}"})
            if count == 0:
                await site.stop()
        await asyncio.gather(*sends)
    await other.do("message", {"content": "last"})
    await until(lambda: "last" in client.heard)
    assert client.heard == contents(survivor) and len(set(client.heard)) == len(client.heard) == 721


async def test_a_hub_whose_disk_has_failed_lets_nobody_in_and_the_sdk_goes_on_at_another(cluster, connect):
    """It would honour tokens that have been revoked since, and serve what has been erased."""
    steady, failed = await cluster.add(), await cluster.site().start(disk := SwitchedDisk(), database_url=cluster.url)
    client = await connect(failed, steady)
    disk.failing = "write"
    await client.send_message("once")
    await (await connect(failed, steady)).send_message("later")
    assert contents(steady) == ["once", "later"] and not failed.hub.sessions
    with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
        await failed.stranger()
    assert (await failed.post("general", {"content": "refused"}))[1]["code"] == "stopping"


@pytest.mark.parametrize("has_choice", [False, True])
@pytest.mark.parametrize("share", [0, 1], ids=["never stored", "stored"])
async def test_the_sdk_sends_again_what_a_hub_without_its_database_refuses(
    cluster, postgres, connect, monkeypatch, has_choice, share
):
    monkeypatch.setattr("meadows.server.cluster.waiting.PATIENCE_SECONDS", 0.3)
    proxy, sound = await Proxy(postgres.port).start(), await cluster.add()
    cut_off = await cluster.site().start(database_url=cluster.url.replace(f":{postgres.port}/", f":{proxy.port}/"))
    client = await connect(*[cut_off, sound][: 1 + has_choice])
    commit = asyncio.create_task(proxy.catch(b"in doubt"))
    sends = [asyncio.ensure_future(client.send_message("in doubt"))]
    (passage := await commit).deliver(share)
    proxy.target_port = free_port()
    await until(lambda: len(contents(sound)) == share)
    passage.cut()
    sends.append(asyncio.ensure_future(client.send_message("later")))
    refusals = cut_off.hub.metrics.registry.get_sample_value
    await until(lambda: refusals("meadows_refusals_total", {"code": "interrupted"}))
    if not has_choice:
        await until(lambda: refusals("meadows_refusals_total", {"code": "storage_failed"}))
        proxy.target_port = postgres.port
    await asyncio.gather(*sends)
    await until(lambda: "later" in client.heard)
    assert client.heard == ["in doubt", "later"]
    proxy.target_port = postgres.port
    await until(lambda: cut_off.hub.turns.health()["ready"])
    await cluster.settle()
    assert contents(sound) == contents(cut_off) == client.heard
    await cut_off.stop()
    proxy.close()


async def test_the_shell_passes_over_a_hub_that_is_down(cluster, monkeypatch):
    site, down = await cluster.add(), SimpleNamespace(url=f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("MEADOWS_JWT_SECRET", KEY)
    monkeypatch.setenv("MEADOWS_SERVER_URL", f"{down.url},{site.url}/")
    await asyncio.to_thread(hub_requests.post, None, "general", "from a shell", None, 10)
    assert contents(site) == ["from a shell"]
    assert await asyncio.to_thread(hub_requests.people, None)
    with pytest.raises(Refusal, match="'nonsense' is not a hub's address"):
        await asyncio.to_thread(hub_requests.people, f"{site.url},nonsense")
