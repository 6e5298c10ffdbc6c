"""One event on its way through the hub."""

from typing import Any

from meadows.events.log import Entry
from meadows.handlers import Decision
from meadows.protocol import Refusal
from meadows.protocol.commands import Command
from meadows.server.operations import Operation
from meadows.server.rates import Charge
from meadows.server.session import Session

NO_COMMAND = Command()


class Ticket(Entry):
    """Every event takes one in the log's order, refusals and reads too.

    That is why a connection's events take effect in the order sent, and a read sees the writes before it.
    """

    __slots__ = ("ack_id", "charge", "command", "decision", "load", "operation", "refusal", "session")

    decision: Decision[Any]

    def __init__(
        self,
        session: Session | None,
        operation: Operation[Any, Any] | None,
        command: Command = NO_COMMAND,
        ack_id: bytes = b"",
        load: int = 0,
    ) -> None:
        self.session = session
        """None for the records that the hub writes by itself."""
        self.operation = operation
        self.command = command
        self.ack_id = ack_id
        self.load = load
        self.refusal: Refusal | None = None
        self.charge: Charge | None = None
