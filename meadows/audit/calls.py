"""RPC calls as the log shows them."""

from meadows.events.pairing import OpenRequests, service_label
from meadows.protocol import Message
from meadows.protocol.labels import request_id_of


class Calls:
    """Holds only the requests that have no response yet."""

    def __init__(self) -> None:
        self._requests: OpenRequests[Message] = OpenRequests()
        self.open = self._requests.by_message_id

    def begin(self, request: Message) -> None:
        self._requests.begin(request.id, request_id_of(request.labels), request)

    def finish(self, response: Message) -> Message | None:
        """The request, if this is its first response. One sent after a restart may have no `reply_to`."""
        return self._requests.finish(self._requests.answered_by(response, lambda request, _: (request.seq,)) or "")


def service_of(request: Message) -> str:
    """Without the label's origin, which is often just the caller's name."""
    label = service_label(request)
    return label.label if label else "(no label)"
