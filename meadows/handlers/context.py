"""What a handler is given, and what it returns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct

from meadows.events.clock import Clock
from meadows.events.records import EventRecord, Record
from meadows.events.stream import Stream
from meadows.projections.ahead import Ahead
from meadows.projections.registers import Register
from meadows.protocol import JWTClaims, Message, Refusal

V = TypeVar("V", covariant=True)
T = TypeVar("T")


class LiveFacts(Protocol):
    """The few facts that handlers need and that are not history."""

    @property
    def ntfy_servers(self) -> Collection[str]: ...

    def connected_bots(self) -> Iterable[JWTClaims]: ...

    def request_answered_by(self, response: Message, is_answered: Callable[[str], bool]) -> str | None:
        """The message id of the request that this responds to. `is_answered` rules open ones out by that id."""


class Decision(Struct, Generic[V], frozen=True, gc=False):
    value: V
    """Passed on to the event's reply."""
    stream: Stream | None = None
    """Where the records go. Given without records, it makes the ack wait on what the decision read there."""
    records: Sequence[Record] = ()
    ack: dict[str, Any] | None = None


NOTHING = Decision(None)


class Context(Struct, gc=False):
    sender: JWTClaims
    history: Ahead
    clock: Clock
    live: LiveFacts

    def may(self, permission: str) -> bool:
        return permission in self.sender.permissions

    def require(self, permission: str, purpose: str) -> None:
        if not self.may(permission):
            raise Refusal("forbidden", f"{purpose} needs the {permission} permission. Ask for a token with it.")

    def to_register(
        self, value: T, register: Register[Any, Any], *events: EventRecord, ack: dict[str, Any] | None = None
    ) -> Decision[T]:
        return Decision(value, register.stream, self.history.records_for(register, *events), ack)
