"""Whose turn it is to add to the logs.

Whoever implements `Turns` must keep three promises, which `tests/cluster/test_turns.py` holds both kinds to:

- A ticket that may write is decided only after every record that any hub has committed is in this hub's log.
- One connection's tickets are decided in the order in which they entered.
- Each ticket is released once, and as a success only if its records are in every hub's order.
"""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from meadows.erasure.erasing import Erased
from meadows.events.records import ErasureOrdered
from meadows.server.session import Session
from meadows.server.ticket import Ticket


class Turns(Protocol):
    @property
    def enter(self) -> Callable[[Ticket], None]: ...

    @property
    def erase(self) -> Callable[[ErasureOrdered], Awaitable[Erased]]: ...

    def note_departure(self, session: Session) -> None: ...

    def health(self) -> dict[str, Any]: ...


class Alone:
    """On one machine the turn is always ours."""

    def __init__(self, decide: Callable[[Ticket], None], erase: Callable[[ErasureOrdered], Awaitable[Erased]]) -> None:
        self.enter = decide
        self.erase = erase

    def note_departure(self, session: Session) -> None:
        pass

    def health(self) -> dict[str, Any]:
        return {}
