"""Reading Socket.IO packets (protocol 5) on the /chat namespace."""

import re
import secrets

import msgspec

from meadows.handlers import WEBHOOK
from meadows.protocol import Refusal
from meadows.protocol.decoding import check_bounds, decode
from meadows.protocol.refusal import shown
from meadows.routing import frames
from meadows.server.events import EVENTS
from meadows.server.hub import Hub
from meadows.server.session import Session

_EVENT = re.compile(rb"42/chat,([0-9]{0,16})").match
_BINARY_EVENT = re.compile(rb"45[0-9]+-/chat,([0-9]{0,16})").match
_SOCKET_EVENTS = {name: event for name, event in EVENTS.items() if name != WEBHOOK}
_NULL = msgspec.Raw(b"null")


class _Call(msgspec.Struct, array_like=True, gc=False):
    name: str
    payload: msgspec.Raw = _NULL


_CALL = msgspec.json.Decoder(_Call)


def read_event(hub: Hub, session: Session, packet: bytes) -> bool:
    """False if the packet is not an event."""
    if not (head := _EVENT(packet)):
        return False
    ack_id, body = head[1], packet[head.end() :]
    try:
        check_bounds(body, wrapping=1)
        call = decode(_CALL, body)
        if (event := _SOCKET_EVENTS.get(call.name)) is None:
            raise Refusal("unknown_event", f"There is no event {shown(call.name)}. See the protocol's list.")
    except Refusal as refusal:
        hub.refuse(session, refusal, ack_id)
    else:
        hub.receive(session, event, b"{}" if call.payload == _NULL else call.payload, ack_id)
    return True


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
