"""Socket.IO (protocol 5) on the namespace /chat, by python-socketio.

The library connects and disconnects clients, checks namespaces, and decodes and reassembles packets. Only plain events
go around it, in `packets.py`. It would pass over a broken packet, where the specification ends the connection.
"""

import logging
from typing import Any

import socketio
from socketio.exceptions import ConnectionRefusedError as ConnectRefused

from meadows.protocol import EventName, Refusal, limits
from meadows.routing import frames
from meadows.server.engine import Engine
from meadows.server.hub import Hub
from meadows.server.packets import read_event

NAMESPACE = "/chat"


class _NoRooms(socketio.AsyncManager):  # type: ignore[misc]
    """Rooms are the hub's. The stock manager makes one for each client, and goes through all when one leaves."""

    def basic_enter_room(self, sid: str, namespace: str, room: str | None, eio_sid: str | None = None) -> None:
        if room is None:
            super().basic_enter_room(sid, namespace, room, eio_sid)


class SocketServer(socketio.AsyncServer):  # type: ignore[misc]
    eio: Engine

    def __init__(self, hub: Hub) -> None:
        silent = logging.Logger("socketio", logging.CRITICAL)  # Its messages quote clients' input.
        super().__init__(_NoRooms(), logger=silent, engineio_logger=silent, namespaces="*", hub=hub)
        self._hub = hub
        self.on("connect", self._admit, namespace="*")

    def _engineio_server_class(self) -> type[Engine]:
        return Engine

    async def _admit(self, namespace: str, sid: str, environ: object, auth: dict[str, Any] | None) -> None:
        if namespace != NAMESPACE:
            raise ConnectRefused(f"Connect to the namespace {NAMESPACE}." if namespace == "/" else "Invalid namespace")
        if auth and (token := auth.get("token")) is not None:
            try:
                self._hub.gate.claims_of(token if isinstance(token, str) else "")
            except Refusal as refusal:
                self._hub.metrics.refusals.labels(refusal.code).inc()
                raise ConnectRefused(refusal.error, refusal.payload()) from None

    async def _handle_eio_message(self, eio_sid: str, data: str | bytes) -> None:
        link, was_inside = self.eio.sockets[eio_sid], self._is_inside(eio_sid)
        if not was_inside and data[:1] != "0":
            raise _invalid_packet(f"Connect to the namespace {NAMESPACE} first.")
        if isinstance(data, bytes) != (eio_sid in self._binary_packet):
            raise _invalid_packet("Binary frames may come only as the attachments that a packet has announced.")
        if len(data) > limits.EVENT_BYTES:
            raise _invalid_packet(f"A packet may hold at most {limits.EVENT_BYTES:,} bytes.")
        try:
            await super()._handle_eio_message(eio_sid, data)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise _invalid_packet("This is not a Socket.IO 5 packet.") from None
        is_inside = self._is_inside(eio_sid)
        link.takes_events = is_inside and eio_sid not in self._binary_packet
        if was_inside and not is_inside:
            link.session.end()

    async def _handle_connect(self, eio_sid: str, namespace: str | None, data: Any) -> None:
        if not isinstance(data, dict | None) or (namespace == NAMESPACE and self._is_inside(eio_sid)):
            raise _invalid_packet("Connect once, with an object as `auth` or with none.")
        await super()._handle_connect(eio_sid, namespace, data)
        if namespace == NAMESPACE and self._is_inside(eio_sid) and data and data.get("token"):
            read_event(self._hub, self.eio.sockets[eio_sid].session, frames.event(EventName.AUTHENTICATE, data))

    async def _handle_event(self, eio_sid: str, namespace: str | None, ack_id: int | None, data: Any) -> None:
        """An event that comes this far is broken or has attachments."""
        if namespace != NAMESPACE or not (isinstance(data, list) and data):
            raise _invalid_packet(f"Send an event on the namespace {NAMESPACE}, as an array of its name and payload.")
        refusal = Refusal("invalid_payload", "Binary data is not supported. Send JSON.")
        self._hub.refuse(self.eio.sockets[eio_sid].session, refusal, b"" if ack_id is None else b"%d" % ack_id)

    def _is_inside(self, eio_sid: str) -> bool:
        return self.manager.sid_from_eio_sid(eio_sid, NAMESPACE) is not None


def _invalid_packet(error: str) -> Refusal:
    return Refusal("invalid_packet", error)
