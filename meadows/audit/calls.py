"""Pairing RPC responses with their requests."""

from meadows.protocol import Message
from meadows.protocol.labels import request_id_of


class Calls:
    """Holds only the requests that have no response yet."""

    def __init__(self) -> None:
        self.open: dict[str, Message] = {}
        self._latest: dict[str, str] = {}
        """A request's message id, by its request id."""

    def begin(self, request: Message) -> None:
        self.open[request.id] = request
        if request_id := request_id_of(request.labels):
            self._latest[request_id] = request.id

    def finish(self, response: Message) -> Message | None:
        """The request, if this is its first response. One sent after a restart may have no `reply_to`."""
        message_id = response.reply_to or self._latest.get(request_id_of(response.labels) or "")
        request = self.open.pop(message_id or "", None)
        if request and self._latest.get(request_id := request_id_of(request.labels) or "") == request.id:
            del self._latest[request_id]
        return request


def service_of(request: Message) -> str:
    """The label that carries the request id names the service."""
    named = next((label for label in request.labels if request_id_of([label])), None)
    label = named or next(iter(request.labels), None)
    return f"{label.origin}:{label.label}" if label else "(no label)"
