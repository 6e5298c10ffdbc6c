"""What a reply returns."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from meadows.reader import Page

Ack = dict[str, Any] | None
"""Fields to add to the event's ack."""


class Later(NamedTuple):
    """A reply that waits for a read. The connection's later frames wait behind it, so their order holds."""

    page: Awaitable[Page]
    answer: Callable[[Page], Ack]


def once_read(page: Page, answer: Callable[[Page], Ack]) -> Ack | Later:
    return answer(page.read()) if page.is_small else Later(page.read_in_thread(), answer)
