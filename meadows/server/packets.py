"""Reading Socket.IO packets (protocol 5) on the /chat namespace."""

import re
import secrets
from typing import Any

import msgspec

from meadows.protocol import Refusal
from meadows.protocol.decoding import check_bounds, decode
from meadows.protocol.refusal import shown
from meadows.server.hub import Hub
from meadows.server.operations import Operation, SocketEvent
from meadows.server.session import Session

_EVENT = re.compile(rb'42/chat,([0-9]{0,16})(?:\["([a-z_]{1,40})")?').match
_BINARY_EVENT = re.compile(rb"45[0-9]+-/chat,([0-9]{0,16})").match
_NAME = msgspec.json.Decoder(SocketEvent)


def read_event(hub: Hub, session: Session, packet: bytes) -> bool:
    """False if the packet is not an event."""
    if not (head := _EVENT(packet)):
        return False
    ack_id, name = head.groups()
    body = packet[head.end(1) :]
    operation = hub.operations.by_name.get(name)
    try:
        check_bounds(body, wrapping=1)
        if operation is None:  # The name is unknown, or spelled with spaces or escapes.
            operation = _operation_named(hub, decode(_NAME, body).name)
        command = decode(operation.event_decoder, body).payload or decode(operation.decoder, b"{}")
    except Refusal as refusal:
        hub.refuse(session, refusal, ack_id, operation)
    else:
        hub.submit(session, operation, command, ack_id, len(packet))
    return True


def _operation_named(hub: Hub, name: str) -> Operation[Any, Any]:
    if (operation := hub.operations.by_name.get(name.encode())) is None:
        raise Refusal("unknown_event", f"There is no event {shown(name)}. See the protocol's list.")
    return operation


def read_control(hub: Hub, session: Session, packet: bytes) -> None:
    """Any other Socket.IO packet."""
    namespace = packet[2:].partition(b",")[0] if packet[2:3] == b"/" else b"/"
    if packet[1:2] == b"0" and namespace == b"/chat":
        session.send(b'40/chat,{"sid":"%b"}' % secrets.token_hex(10).encode())
    elif packet[1:2] == b"0":
        prefix = namespace + b"," if re.fullmatch(rb"/[\w/-]{1,64}", namespace) else b""
        session.send(b'44%b{"message":"Connect to the namespace /chat."}' % prefix)
    elif packet[1:2] == b"1":
        if namespace == b"/chat":
            session.wire.end()
    elif binary := _BINARY_EVENT(packet):
        hub.refuse(session, Refusal("invalid_payload", "Binary data is not supported. Send JSON."), binary[1])
    else:
        hub.refuse(session, Refusal("invalid_packet", "Send Socket.IO events on the namespace /chat."), b"")
