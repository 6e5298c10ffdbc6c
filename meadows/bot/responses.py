"""Pairing the responses to `emit_rpc_request` with handlers, whichever of the two comes first."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from meadows.client import Delivery, Handler, MeadowClient, Payload
from meadows.client.envelopes import rpc_metadata
from meadows.protocol import EventName, MessageType, limits

_REMEMBERED_RESPONSES = 1_000


class Responses:
    """Its methods are for the event loop."""

    def __init__(self, client: MeadowClient) -> None:
        self._client = client
        self._handlers: OrderedDict[str, Handler] = OrderedDict()
        self._unclaimed: OrderedDict[str, Payload] = OrderedDict()
        self._is_listening = False

    def listen(self) -> None:
        # Only on demand: a client with a `message` listener reads back what it missed after each reconnect.
        if not self._is_listening:
            self._is_listening = True
            self._client.listen(EventName.MESSAGE, self._take)

    def claim(self, request_id: str, function: Callable[..., Any]) -> None:
        self.listen()
        if response := self._unclaimed.pop(request_id, None):
            self._client.run(function, response, about=response)
        else:
            self._handlers[request_id] = Handler(function)
            if len(self._handlers) > limits.OPEN_REQUESTS_PER_IDENTITY:
                self._handlers.popitem(last=False)  # The hub has forgotten it too.

    def _take(self, message: Payload, delivery: Delivery) -> None:
        if message["type"] == MessageType.RPC_RESPONSE:
            request_id = str(rpc_metadata(message).get("request_id"))
            if handler := self._handlers.pop(request_id, None):
                delivery.run(handler, [message])
            else:
                self._unclaimed[request_id] = message
                if len(self._unclaimed) > _REMEMBERED_RESPONSES:
                    self._unclaimed.popitem(last=False)
