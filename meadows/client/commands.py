"""Acknowledging commands. The hub sends each again on every connection until it has been acknowledged."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial

from meadows.client.outbox import Outgoing
from meadows.client.running import Delivery
from meadows.protocol import EventName

_REMEMBERED_COMMANDS = 10_000


class Commands:
    def __init__(self, send: Callable[[Outgoing], None]) -> None:
        self._send = send
        self.running: set[str] = set()
        self._finished: OrderedDict[str, None] = OrderedDict()

    def admit(self, message_id: str, delivery: Delivery) -> bool:
        """False for a command that this process has already taken up."""
        if message_id in self._finished:
            self._finish(message_id)
            return False
        if message_id in self.running:
            return False
        self.running.add(message_id)
        delivery.name = "command"
        delivery.when_finished(partial(self._finish, message_id))
        return True

    def _finish(self, message_id: str) -> None:
        self.running.discard(message_id)
        self._finished[message_id] = None
        if len(self._finished) > _REMEMBERED_COMMANDS:
            self._finished.popitem(last=False)
        self._send(Outgoing(EventName.ACK_COMMAND, {"message_id": message_id}, passing=True))
