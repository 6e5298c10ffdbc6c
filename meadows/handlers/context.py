"""What a handler is given, and what it returns."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Protocol

from msgspec import Struct

from meadows.events.clock import Clock
from meadows.events.log import Book
from meadows.events.records import Record
from meadows.projections.state import State
from meadows.protocol import JWTClaims, Refusal


class Surroundings(Protocol):
    """The few facts that handlers need and that are not history."""

    @property
    def ntfy_servers(self) -> Collection[str]: ...

    def connected_bots(self) -> Iterable[JWTClaims]: ...

    def open_request(self, request_id: str, group_id: str) -> str | None:
        """The message id of the request that a response with this request id answers."""


class Context(Struct, gc=False):
    sender: JWTClaims
    state: State
    clock: Clock
    surroundings: Surroundings

    def may(self, permission: str) -> bool:
        return permission in self.sender.permissions

    def require(self, permission: str, purpose: str) -> None:
        if not self.may(permission):
            raise Refusal("forbidden", f"{purpose} needs the {permission} permission. Ask for a token with it.")


class Decision(Struct, gc=False):
    book: Book | None = None
    """Where the records go. Given without records, it makes the ack wait on what the decision read."""
    records: Sequence[Record] = ()
    ack: dict[str, Any] | None = None
    value: Any = None
    """Passed on to the event's reply."""
