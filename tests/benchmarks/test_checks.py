"""The load generator notices a server that loses, repeats, reorders or changes messages."""

import asyncio

import pytest

from benchmarks.load.checks import Fault
from benchmarks.load.talk import Talk
from benchmarks.trial import Trial
from interop.rig.servers import Server
from interop.rig.websocket import WebSocketLink, server_frame

TAMPERINGS = {
    "lost": lambda first, second: [second],
    "reordered": lambda first, second: [second, first],
    "repeated": lambda first, second: [first, first, second],
    "changed": lambda first, second: [first.replace(b"[5]", b"[5}"), second],
}


def tamper_with(link, tampering):
    """Stands between the socket and the link, and tampers with messages 5 and 6."""
    held = []

    def pass_on(packets):
        for packet in packets:
            if b'"[5] ' in packet:
                held.append(packet)
            else:
                link.data_received(
                    b"".join(map(server_frame, tampering(held[0], packet) if b'"[6] ' in packet else [packet]))
                )

    relay = WebSocketLink(link.port)
    relay.data_received(b"\r\n\r\n")
    relay.transport, relay.on_packets = link.transport, pass_on
    link.transport.set_protocol(relay)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server.ours(tmp_path_factory.mktemp("hub")) as running:
        asyncio.run(running.start())
        yield running


@pytest.fixture
async def talk_through(server):
    async def run(tampering, victims):
        talk = await Talk(groups=1, speakers=1, listeners=2, name=f"t{len(list(server.messages.iterdir()))}").gather(
            server
        )
        for link in server.links[victims]:
            tamper_with(link, tampering)
        await asyncio.wait_for(Trial("ours", server, None, seconds=0.05).drive(talk.flows, talk.is_settled), 30)
        return talk

    yield run
    while server.links:
        server.links.pop().close()


@pytest.mark.parametrize("victims", [slice(None), slice(2, 3)], ids=["everyone", "one listener"])
@pytest.mark.parametrize("kind", TAMPERINGS)
async def test_tampering_is_a_fault(talk_through, kind, victims):
    with pytest.raises(Fault):
        await talk_through(TAMPERINGS[kind], victims)


async def test_without_tampering_each_member_hears_what_was_sent(talk_through):
    talk = await talk_through(lambda first, second: [first, second], slice(None))
    assert [member.heard for member in talk.rooms[0].members] == [talk.flows[0].sent] * 3
    assert talk.flows[0].sent >= 8
