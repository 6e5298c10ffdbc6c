"""Which bot a call is for. Everyone else who receives it only watches."""

import secrets
from collections import Counter
from collections.abc import Callable, Collection
from itertools import chain
from operator import attrgetter

from meadows.events.pairing import named_provider, service_label
from meadows.protocol import Label, Message
from meadows.reader import Readers
from meadows.routing.delivery import Hits, Match
from meadows.routing.subscriptions import Subscription

_NO_SERVICE = secrets.token_hex(8)
"""A name that nobody can have subscribed to, so a subscription that matches it would match any."""
_REMEMBERED_PER_BOT = 1_000
_by_number = attrgetter("number")


class Providers:
    """`remember` stores that a bot has been chosen for a service."""

    def __init__(self, readers: Readers, remember: Callable[[str, str], None]) -> None:
        self._readers = readers
        self._remember = remember
        self._remembered: Counter[str] = Counter()

    def choose(self, request: Message, hits: Hits, match: Match) -> tuple[str | None, Collection[Subscription]]:
        """The provider, and the subscriptions by which it and its rivals offer the service."""
        if named := named_provider(request):
            return named, [each for each in hits if each.connection.claims.sub == named]
        if not (label := service_label(request)):
            return None, ()
        prefix, colon, _ = label.label.rpartition(":")
        for_any = match(Label(label.origin, f"{prefix}{colon}{_NO_SERVICE}", label.semver, label.metadata))
        offers = [
            each for each in hits if each.connection.claims.is_bot and label in hits[each] and each not in for_any
        ]
        bots = [each.connection.claims.sub for each in sorted(offers, key=_by_number)]
        earlier = filter(bots.__contains__, self._readers.providers_of(_service_of(request))) if len(bots) > 1 else ()
        return next(chain(earlier, bots), None), offers

    def note_served(self, request: Message, bot: str) -> None:
        """Only for a public call. There, and unless it was named, the bot was chosen in sight of its rivals."""
        if named_provider(request) or bot in self._readers.providers_of(service := _service_of(request)):
            return
        if self._remembered[bot] < _REMEMBERED_PER_BOT:
            self._remembered[bot] += 1
            self._remember(service, bot)


def _service_of(request: Message) -> str:
    """With the version, or a rival could come first by serving one that nobody else does."""
    return f"{label.label}@{label.semver}" if (label := service_label(request)) else ""
