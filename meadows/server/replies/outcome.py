"""What a reply returns."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from meadows.reader import Page

T = TypeVar("T")

Ack = dict[str, Any] | None
"""Fields to add to the event's ack."""


@dataclass
class Later(Generic[T]):
    """A reply that waits for some work. The connection's later frames wait behind it, so their order holds."""

    work: Awaitable[T]
    answer: Callable[[T], Ack]


Outcome = Ack | Later[Any]


def once_read(page: Page, answer: Callable[[Page], Ack]) -> Outcome:
    return answer(page.read()) if page.is_small else Later(page.read_in_thread(), answer)
