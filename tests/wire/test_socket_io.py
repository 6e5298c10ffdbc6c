"""What the specification of Socket.IO 5 asks of a server, and the departures that docs/protocol.md names."""

import json

import pytest

from tests.support.wire import token_for

POST = '42/chat,["message",{"content":"smuggled"}]'


def body_of(packet, head):
    assert packet.startswith(head), packet
    return json.loads(packet.removeprefix(head))


async def rest_of(client):
    packets = []
    while packet := await client.receive():
        packets.append(packet)
    return packets


async def ack_of(client, number):
    while not (packet := await client.receive()).startswith("43"):
        pass
    return body_of(packet, f"43/chat,{number}")[0]


@pytest.fixture
async def inside(client):
    await client.send("40/chat,", f'42/chat,0["authenticate",{{"token":"{token_for("user-a")}"}}]')
    assert (await ack_of(client, 0))["ok"]
    return client


@pytest.mark.parametrize("packet", ["40/chat,", "40/chat", '40/chat,{"other":1}', '40/chat,{"token":null}'])
async def test_connecting_gives_an_id_of_its_own(client, packet):
    await client.send(packet)
    assert body_of(await client.receive(), "40/chat,")["sid"] not in ("", client.terms["sid"])


async def test_a_token_given_on_connecting_signs_in(client):
    await client.send("40/chat," + json.dumps({"token": token_for("user-a")}), '42/chat,1["message",{"content":"x"}]')
    assert (await client.receive()).startswith("40/chat,")
    name, welcome = body_of(await client.receive(), "42/chat,")
    assert (name, welcome["user_id"]) == ("authenticated", "user-a")
    assert (await ack_of(client, 1))["ok"]


@pytest.mark.parametrize(
    ("token", "code"),
    [("x", "invalid_token"), (5, "invalid_token"), (token_for("user-a", seconds=-5), "token_expired")],
)
async def test_a_bad_token_is_a_connect_error_and_another_may_be_tried(client, token, code):
    await client.send("40/chat," + json.dumps({"token": token}))
    refusal = body_of(await client.receive(), "44/chat,")
    assert refusal["data"] == {"code": code, "error": refusal["message"]}
    await client.send("40/chat,")
    assert (await client.receive()).startswith("40/chat,")


async def test_another_namespace_is_a_connect_error(client):
    await client.send("40", "40/other,")
    assert body_of(await client.receive(), "44") == {"message": "Connect to the namespace /chat."}
    assert body_of(await client.receive(), "44/other,") == {"message": "Invalid namespace"}


@pytest.mark.parametrize("packet", ["4", "4abc", '40/chat,"text"', "40/chat,{", "41/chat,", POST, b"\x01"])
async def test_anything_but_a_proper_connect_first_ends_the_connection(client, packet):
    await client.send(packet)
    assert await rest_of(client) == []


async def test_a_client_that_never_connects_is_sent_away(site, transport):
    client = await transport(await site.start(auth_timeout=0.5)).open()
    await rest_of(client)
    assert not site.hub.sessions


@pytest.mark.parametrize("packet", ['42/chat,9007199254740991["flush"]', '42/chat,7 [ "fl\\u0075sh", {}, "more" ]'])
async def test_an_ack_has_the_id_of_its_event(inside, packet):
    await inside.send("43/chat,1[]", "41/other,", packet)
    assert await ack_of(inside, packet[8:].partition("[")[0].strip()) == {"ok": True}


@pytest.mark.parametrize(
    "packets",
    [
        *([each] for each in ["4", "4abc", "47", "42", "44/chat,{}", "40/chat,", '42["flush"]', '42/other,["flush"]']),
        *([f"42/chat,{rest}"] for rest in ["", "{}", "[]", "1[ ]", '"flush"', 'abc["flush"]']),
        ['4599-/chat,["flush"]'],
        ['451-/chat,["flush",{"_placeholder":true,"num":5}]', b"\x01"],
        ['451-/chat,["flush",{"_placeholder":true,"num":0}]', POST],
        [POST.encode()],
    ],
    ids=repr,
)
async def test_a_broken_packet_ends_the_connection(inside, packets):
    await inside.send(*packets)
    await rest_of(inside)
    assert not inside.site.hub.sessions
    assert "smuggled" not in str(inside.site.records())


async def test_a_websocket_client_is_told_why(local):
    wire = await local.connect("user-a")
    await wire.socket.send_str("42/chat,{}")
    assert (await wire.next("error"))["code"] == "invalid_packet"


async def test_attachments_are_refused_with_their_event_and_never_read_as_packets(inside):
    placeholders = [{"_placeholder": True, "num": number} for number in range(2)]
    await inside.send("452-/chat,5" + json.dumps(["message", *placeholders]), POST.encode(), b"1")
    assert (await ack_of(inside, 5))["code"] == "invalid_payload"
    await inside.send('42/chat,6["flush"]')
    assert await ack_of(inside, 6) == {"ok": True}
    assert "smuggled" not in str(inside.site.records())


@pytest.mark.parametrize(("body", "code"), [('["flush",NaN]', "invalid_json"), ('["nothing"]', "unknown_event")])
async def test_a_fault_within_an_event_leaves_the_connection_open(inside, body, code):
    await inside.send(f"42/chat,1{body}", '42/chat,2["flush"]')
    assert [(await ack_of(inside, 1))["code"], await ack_of(inside, 2)] == [code, {"ok": True}]


async def test_leaving_the_only_namespace_ends_the_connection(inside):
    await inside.send("41/chat,")
    await rest_of(inside)
    assert not inside.site.hub.router.rooms.online
