"""python-socketio's client, which the published packages use. tests/javascript has the other one."""

import asyncio

import aiohttp
import pytest
import socketio

from tests.support.wire import token_for, until


@pytest.mark.parametrize("transports", [["websocket"], ["polling"], ["polling", "websocket"]])
async def test_a_burst_arrives_whole_and_in_order(local, transports):
    client, heard = socketio.AsyncClient(reconnection=False, handle_sigint=False), []
    client.on("message", lambda message: heard.append(message["content"]), namespace="/chat")
    await client.connect(local.url, namespaces=["/chat"], transports=transports)
    await client.emit("authenticate", {"token": token_for("user-a")}, namespace="/chat")
    sent = [f"é\x1e{number}" for number in range(300)] + ["x" * 100_000]
    for content in sent:
        await client.emit("message", {"content": content}, namespace="/chat")
    refusal = await client.call("message", {"content": "x" * 1_000_000}, namespace="/chat")
    await until(lambda: len(heard) == len(sent))
    assert (heard, refusal["code"], client.transport()) == (sent, "too_large", transports[-1])
    await client.disconnect()
    await until(lambda: not local.hub.sessions)


@pytest.mark.parametrize("stamps", [True, False])
async def test_a_polling_client_under_any_name_gets_a_burst(local, stamps):
    sender, heard = await local.connect("user-sender"), []
    async with aiohttp.ClientSession(headers={"User-Agent": "Mozilla/5.0 (weather-bot)"}) as http:
        client = socketio.AsyncClient(
            reconnection=False, handle_sigint=False, http_session=http, timestamp_requests=stamps
        )
        client.on("message", lambda message: heard.append(message["content"]), namespace="/chat")
        await client.connect(local.url, namespaces=["/chat"], transports=["polling"])
        await client.call("authenticate", {"token": token_for("user-a")}, namespace="/chat")
        sent = [str(number) for number in range(200)]
        await asyncio.gather(*[await sender.send("message", {"content": content}) for content in sent])
        await until(lambda: len(heard) == len(sent) or not client.connected)
        assert heard == sent
        await client.disconnect()


@pytest.mark.parametrize("transport", ["websocket", "polling"])
async def test_the_client_signs_in_on_connecting_and_comes_back_after_a_restart(local, transport):
    client, welcomes = socketio.AsyncClient(reconnection_delay=0.05, randomization_factor=0, handle_sigint=False), []
    client.on("authenticated", lambda welcome: welcomes.append(welcome["user_id"]), namespace="/chat")
    await client.connect(local.url, namespaces=["/chat"], transports=[transport], auth={"token": token_for("user-a")})
    assert (await client.call("message", {"content": "hello"}, namespace="/chat"))["ok"]
    await local.restart()
    await until(lambda: welcomes == ["user-a"] * 2)
    await client.disconnect()


@pytest.mark.parametrize(
    ("written", "is_taken"),
    [
        (str(2**400), False),
        ("-" + "9" * 100, False),
        ("9" * 100, True),
        ("0." + "9" * 200, True),
        ("9" * 200 + "e-190", True),
        (f'"\\" {2**400}"', True),
    ],
    ids=range(6),
)
async def test_a_number_that_the_client_could_not_read_is_refused(local, written, is_taken):
    wire = await local.connect("user-a")
    for padding in range(12):
        ack = await (await wire.send_raw(f'["message",{{"content":"{"x" * padding}.","metadata":{{"n":{written}}}}}]'))
        assert ack.get("code") == (None if is_taken else "invalid_payload")


async def test_one_that_is_stored_already_goes_out_as_a_string(local):
    await local.post("general", {"content": "old", "metadata": {"n": "HUGE"}})
    await local.stop()
    log = local.directory / "general.jsonl"
    log.write_bytes(log.read_bytes().replace(b'"HUGE"', b"%d" % 2**400))
    await local.start()
    client, heard = socketio.AsyncClient(reconnection=False, handle_sigint=False), {}
    client.on("*", heard.__setitem__, namespace="/chat")
    await client.connect(local.url, namespaces=["/chat"], auth={"token": token_for("bot-b")})
    await client.call("register_bot", {"context_limit": 5}, namespace="/chat")
    replay = {"name": "s", "from": "start", "deliver": "message_only"}
    await client.call("register_label_subscription", replay, namespace="/chat")
    await until(lambda: "subscription_caught_up" in heard)
    replayed = heard["message"]
    await (await local.connect("user-a")).do("message", {"content": "@b ping"})
    await until(lambda: "bot_command" in heard)
    served = [replayed, heard["joined_group"]["thread"][0], heard["bot_command"]["thread_context"][0]]
    assert [each["metadata"] for each in served] == [{"n": str(2**400)}] * 3
    await client.disconnect()


async def test_heartbeats_keep_the_living_and_end_the_silent(site):
    await site.start(ping_interval=0.05, ping_timeout=1)
    living, silent = await site.connect("user-living"), await site.connect("user-silent")
    silent.reader.cancel()
    await until(lambda: "user-silent" not in site.hub.router.rooms.online)
    await living.do("flush")


@pytest.mark.parametrize(
    ("origin", "status"), [("https://listed.example", 200), (None, 200), ("https://other.example", 400)]
)
async def test_listed_origins_and_the_hubs_own(site, origin, status):
    await site.start(cors_origins="https://listed.example")
    async with site.http.get(
        f"{site.url}/socket.io/?EIO=4&transport=polling", headers={"Origin": origin or site.url}
    ) as response:
        assert response.status == status


async def test_presence_is_coalesced_and_capped(local):
    watcher = await local.connect("user-watcher")
    crowd = []
    for first in range(0, 520, 40):
        crowd += await asyncio.gather(*(local.connect(f"user-{number}") for number in range(first, first + 40)))
    last = await local.connect("user-last")
    assert len(last.welcome["joined_group"]["members"]) == 200
    assert len(await watcher.take("user_joined")) == 499
    members = last.welcome["joined_group"]["members"]
    leaver = members[1]
    await crowd[int(leaver["username"])].close()
    while leaver in members:
        members = (await watcher.next("members_updated"))["members"]
    assert [member["online"] for member in members] == [True] * 200
    assert (await local.connect("user-later")).welcome["joined_group"]["members"] == members
