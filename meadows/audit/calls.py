"""RPC calls as the log shows them."""

from meadows.events.pairing import OpenRequests
from meadows.protocol import Message
from meadows.protocol.labels import request_id_of


class Calls:
    """Holds only the requests that have no response yet."""

    def __init__(self) -> None:
        self._requests: OpenRequests[Message] = OpenRequests()
        self.open = self._requests.by_message_id

    def begin(self, request: Message) -> None:
        self._requests.begin(request, request)

    def finish(self, response: Message) -> Message | None:
        """The request, if this is its first response. One sent after a restart may have no `reply_to`."""
        return self._requests.finish(self._requests.answered_by(response, lambda request: (request.seq,)) or "")


def service_of(request: Message) -> str:
    """The label that carries the request id names the service."""
    named = next((label for label in request.labels if request_id_of([label])), None)
    label = named or next(iter(request.labels), None)
    return f"{label.origin}:{label.label}" if label else "(no label)"
