"""What the specification of Engine.IO 4 asks of a server."""

import asyncio

import aiohttp
import pytest

from tests.support.wire import token_for, until

ENTER = "40/chat,"


async def open_poll(client):
    """Returns a poll that the hub is holding."""
    poll = asyncio.create_task(client.request("GET"))
    await until(lambda: any(session.wire.poll for session in client.site.hub.sessions))
    return poll


async def test_the_handshake_states_the_terms(client, transport):
    assert client.terms == {
        "sid": client.terms["sid"],
        "upgrades": ["websocket"] if transport.__name__ == "Polling" else [],
        "pingInterval": 25_000,
        "pingTimeout": 20_000,
        "maxPayload": 1_000_000,
    }


BAD_QUERIES = ["transport={}", "EIO=3&transport={}", "EIO=x&transport={}", "EIO=4", "EIO=4&transport=x"]


@pytest.mark.parametrize("query", [*BAD_QUERIES, "EIO=4&transport={}&sid=unknown"])
async def test_a_missing_or_wrong_parameter_is_a_bad_request(local, query):
    async with local.http.get(f"{local.url}/socket.io/?{query.format('polling')}") as response:
        assert response.status == 400
    with pytest.raises(aiohttp.WSServerHandshakeError, match="400"):
        await local.http.ws_connect(f"{local.url}/socket.io/?{query.format('websocket')}")
    assert not local.hub.sessions


@pytest.mark.parametrize(
    ("method", "kind"), [("POST", "polling"), ("PUT", "polling"), ("HEAD", "polling"), ("GET", "websocket")]
)
async def test_only_a_get_or_a_true_upgrade_opens_a_connection(local, method, kind):
    async with local.http.request(method, f"{local.url}/socket.io/?EIO=4&transport={kind}") as response:
        assert response.status == 400
    assert not local.hub.sessions


async def test_a_browser_may_ask_first(local):
    headers = {"Origin": "https://site.example", "Access-Control-Request-Headers": "x-trace"}
    async with local.http.options(f"{local.url}/socket.io/?EIO=4&transport=polling", headers=headers) as response:
        allowed = [response.headers[f"Access-Control-Allow-{what}"] for what in ("Origin", "Headers")]
    assert allowed == ["https://site.example", "x-trace"]


async def test_a_payload_holds_several_packets_either_way(polling):
    assert await polling.send(ENTER, '42/chat,1["flush"]', '42/chat,2["flush"]') == (200, "ok")
    assert [(await polling.receive())[:9] for _ in range(3)] == ["40/chat,{", "43/chat,1", "43/chat,2"]


async def test_pings_go_on_while_answered_and_silence_ends_the_connection(site, transport):
    client = await transport(await site.start(ping_interval=0.02, ping_timeout=1)).open()
    for _ in range(3):
        assert await client.receive() == "2"
        await client.send("3")
    assert [await client.receive(), await client.receive()] == ["2", None]
    assert not site.hub.sessions


@pytest.mark.parametrize("packet", ["", "abc", "9", "0", "2", "5"])
async def test_a_packet_that_no_client_may_send_ends_the_connection(client, packet):
    answer = await client.send(packet)
    assert answer is None or answer[0] == 400
    assert await client.receive() is None


async def test_a_close_packet_ends_the_connection(client):
    await client.send("1")
    assert await client.receive() is None
    assert not client.site.hub.sessions


async def test_a_close_packet_releases_the_open_poll(polling):
    poll = await open_poll(polling)
    await polling.send("1")
    assert await poll == (200, "6")
    assert (await polling.request("GET"))[0] == 400


async def test_a_second_poll_ends_the_connection(polling):
    first = await open_poll(polling)
    assert (await polling.request("GET"))[0] == 400
    assert await first == (200, "1")
    assert await polling.receive() is None


async def test_a_second_post_ends_the_connection(polling):
    finish = asyncio.Event()

    async def slowly():
        yield b"40"
        await finish.wait()
        yield b"/chat,"

    first = asyncio.create_task(polling.request("POST", slowly()))
    await until(lambda: any(session.wire.is_posting for session in polling.site.hub.sessions))
    assert (await polling.send("3"))[0] == 400
    finish.set()
    await first
    assert await polling.receive() is None


async def test_a_cut_poll_ends_the_connection_and_hides_no_gap(local, polling):
    await polling.send(ENTER, f'42/chat,1["authenticate",{{"token":"{token_for("user-a")}"}}]')
    while not (await polling.receive()).startswith("43/chat,1"):
        pass
    sender = await local.connect("user-sender")
    while "members_updated" not in (packet := await polling.receive()) or "user-sender" not in packet:
        pass
    (await open_poll(polling)).cancel()
    for content in ("lost", "after the gap"):
        await sender.do("message", {"content": content})
    while packet := await polling.receive():
        assert "after the gap" not in packet
    assert "user-a" not in local.hub.router.rooms.online


async def test_an_upgrade_releases_the_poll_and_carries_over_what_waits(polling):
    poll, socket = await open_poll(polling), await polling.websocket()
    await socket.send("2probe")
    assert (await socket.receive(), await poll) == ("3probe", (200, "6"))
    await polling.send(ENTER)
    assert await polling.request("GET") == (200, "6")
    await socket.send("5")
    assert (await socket.receive()).startswith(ENTER)


async def test_after_an_upgrade_no_other_transport_is_taken(polling):
    socket = await polling.websocket()
    await socket.send("2probe", "5", ENTER)
    assert [await socket.receive(), (await socket.receive())[:8]] == ["3probe", ENTER]
    assert [(await polling.request("GET"))[0], (await polling.send("3"))[0]] == [400, 400]
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await polling.websocket()
    await socket.send('42/chat,1["flush"]')
    assert (await socket.receive()).startswith("43/chat,1")


@pytest.mark.parametrize("packets", [["5"], ["2probe", ENTER]])
async def test_polling_goes_on_after_a_failed_upgrade(polling, packets):
    socket = await polling.websocket()
    await socket.send(*packets)
    while await socket.receive():
        pass
    await polling.send(ENTER)
    assert (await polling.receive()).startswith(ENTER)
