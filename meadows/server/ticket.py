"""One event on its way through the hub."""

from collections.abc import Callable
from typing import Any

from meadows.events.log import Entry
from meadows.handlers import NOTHING, Decision
from meadows.protocol import Refusal
from meadows.protocol.commands import Command
from meadows.server.operations import Operation
from meadows.server.rates import Charge
from meadows.server.session import Session

NO_COMMAND = Command()


class Ticket(Entry, gc=False):
    """Every event takes one in the log's order, refusals and reads too.

    That is why a connection's events take effect in the order sent, and a read sees the writes before it.
    """

    session: Session | None
    """None for the records that the hub writes by itself."""
    operation: Operation[Any, Any] | None
    command: Command
    ack_id: bytes = b""
    load: int = 0
    decision: Decision[Any] = NOTHING
    refusal: Refusal | None = None
    charge: Charge | None = None
    cause: str | None = None
    """The id of the message that a bot's message answers."""
    make: Callable[[], Decision[None]] | None = None
    """Decides a ticket of the hub's own."""
    then: Callable[[], None] | None = None
    """Is called in the ticket's place in the order, if it has no operation."""
    seconds: float = 0.0
    """For a costly event, the time that the turnstile expects it to take."""
    spent_seconds: float = 0.0
    entered_at: float = 0.0
    """In a cluster, when it began to wait for the turn."""
