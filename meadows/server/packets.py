"""The hot path: a plain event on /chat goes from its bytes to a typed command in one pass."""

import re
from typing import Any

import msgspec

from meadows.protocol import Refusal
from meadows.protocol.decoding import check_bounds, decode
from meadows.protocol.refusal import shown
from meadows.server.hub import Hub
from meadows.server.operations import Operation, SocketEvent
from meadows.server.session import Session

_EVENT = re.compile(rb'42/chat,([0-9]{0,100})\s*\[(?:"([a-z_]{1,40})"|(?!\s*\]))').match
_NAME = msgspec.json.Decoder(SocketEvent)


def read_event(hub: Hub, session: Session, packet: bytes) -> bool:
    """False if the packet does not begin as an event does."""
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
