"""Reading Socket.IO packets (protocol 5) on the /chat namespace."""

import re
import secrets

import msgspec

from meadows.handlers import WEBHOOK
from meadows.protocol import Refusal
from meadows.protocol.decoding import check_bounds, decode
from meadows.protocol.refusal import shown
from meadows.routing import frames
from meadows.server.events import EVENTS, Call, Event
from meadows.server.hub import Hub
from meadows.server.session import Session

_EVENT = re.compile(rb'42/chat,([0-9]{0,16})(?:\["([a-z_]{1,40})")?').match
_BINARY_EVENT = re.compile(rb"45[0-9]+-/chat,([0-9]{0,16})").match
_SOCKET_EVENTS = {name.encode(): event for name, event in EVENTS.items() if name != WEBHOOK}
_NAME = msgspec.json.Decoder(Call)


def read_event(hub: Hub, session: Session, packet: bytes) -> bool:
    """False if the packet is not an event."""
    if not (head := _EVENT(packet)):
        return False
    ack_id, name = head.groups()
    body = packet[head.end(1) :]
    event = _SOCKET_EVENTS.get(name)
    try:
        check_bounds(body, wrapping=1)
        if event is None:  # unknown, or spelled with spaces or escapes
            event = _event_named(decode(_NAME, body).name)
        command = decode(event.call_decoder, body).payload or decode(event.decoder, b"{}")
    except Refusal as refusal:
        hub.refuse(session, refusal, ack_id, event)
    else:
        hub.submit(session, event, command, ack_id, len(packet))
    return True


def _event_named(name: str) -> Event:
    if (event := _SOCKET_EVENTS.get(name.encode())) is None:
        raise Refusal("unknown_event", f"There is no event {shown(name)}. See the protocol's list.")
    return event


def read_control(hub: Hub, session: Session, packet: bytes) -> None:
    """Any other Socket.IO packet."""
    namespace = packet[2:].partition(b",")[0] if packet[2:3] == b"/" else b"/"
    if packet[1:2] == b"0" and namespace == b"/chat":
        session.send(frames.wrap(b'40/chat,{"sid":"%b"}' % secrets.token_hex(10).encode()))
    elif packet[1:2] == b"0":
        prefix = namespace + b"," if re.fullmatch(rb"/[\w/-]{1,64}", namespace) else b""
        session.send(frames.wrap(b'44%b{"message":"Connect to the namespace /chat."}' % prefix))
    elif packet[1:2] == b"1":
        if namespace == b"/chat":
            session.wire.end()
    elif binary := _BINARY_EVENT(packet):
        hub.refuse(session, Refusal("invalid_payload", "Binary data is not supported. Send JSON."), binary[1])
    else:
        hub.refuse(session, Refusal("invalid_packet", "Send Socket.IO events on the namespace /chat."), b"")
