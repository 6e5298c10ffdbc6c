"""What the hub has said about the user's commands that no bot has answered."""

from meadows.client import Payload

_KEPT = 1_000
_WAITING = ("away", "held")


class Notices:
    def __init__(self) -> None:
        self._by_message: dict[str, Payload] = {}

    def about(self, message_id: str) -> str:
        return str(notice["message"]) if (notice := self._by_message.get(message_id)) else ""

    def hear(self, notice: Payload) -> bool:
        """Returns True if no answer will come."""
        self._by_message.pop(notice["message_id"], None)
        if notice["status"] == "delivered":
            return False
        self._by_message[notice["message_id"]] = notice
        if len(self._by_message) > _KEPT:
            del self._by_message[next(iter(self._by_message))]
        return notice["status"] not in _WAITING

    def forget_waiting(self) -> None:
        """After each sign-in the hub says again which commands still wait."""
        self._by_message = {key: each for key, each in self._by_message.items() if each["status"] not in _WAITING}
