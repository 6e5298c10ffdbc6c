"""Label subscriptions, and finding those that a label matches.

Subscriptions that put the same conditions on a label's identity form a family. Which families an
identity matches is worked out once, through their guards, and remembered. Conditions on metadata are
then tried only within those families, again through guards.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from itertools import count
from typing import Any

from meadows.jsonlogic import Predicate
from meadows.jsonlogic.predicate import separate
from meadows.protocol.commands import Subscribe
from meadows.protocol.labels import AnyLabel, LabelIdentity
from meadows.protocol.names import GENERAL
from meadows.protocol.positions import Position
from meadows.reader import EVERYONE, Audience
from meadows.routing.allowance import Allowance, Overrun, Spent
from meadows.routing.connection import Connection
from meadows.routing.frames import to_json
from meadows.routing.guard_index import GuardIndex

_REMEMBERED_IDENTITIES = 4_096
_SUBSCRIPTION_BYTES = 2_000
_numbers = count()


class Subscription:
    def __init__(
        self,
        connection: Connection,
        command: Subscribe,
        predicate: Predicate,
        allowance: Allowance,
        since: str,
    ) -> None:
        self.connection = connection
        self.name = command.name
        self.number = next(_numbers)
        self.group_id = None if command.scope == "global" else command.group_id or GENERAL
        self.wants_message = command.deliver != "label_only"
        self.wants_labels = command.deliver != "message_only"
        self.queue = command.queue
        self.last_turn = 0
        self.allowance = allowance
        self.held_bytes = _SUBSCRIPTION_BYTES + predicate.held_bytes
        self.is_suspended = False
        self.since = since
        """Label records older than this timestamp did not bring the subscription their message."""
        self.on_identity, on_metadata = separate(predicate.rule)
        self.on_metadata = Predicate({"and": on_metadata}, checked=True) if on_metadata else None
        self.family_key = to_json(self.on_identity)

        self.start_in: Callable[[str], Position] | None = None
        """For a subscription over history, where it begins in any group."""
        self.behind: dict[str, int] = {}
        """By group, the last seq passed. Live routing leaves these groups to the catch-up."""
        self.catch_up: asyncio.Task[None] | None = None
        self.awaits_caught_up = False
        self.window = Window(command.window) if command.window else None

    @property
    def can_catch_up(self) -> bool:
        return bool(self.start_in or self.window)


class Window:
    """Bounds the records that a subscriber has been sent and has not acknowledged."""

    def __init__(self, size: int) -> None:
        self.room = size
        self.opened = asyncio.Event()
        self._sent: defaultdict[str, deque[int]] = defaultdict(deque)

    def note(self, group_id: str, seq: int) -> None:
        self._sent[group_id].append(seq)
        self.room -= 1

    def acknowledge(self, group_id: str, seq: int) -> None:
        sent = self._sent.get(group_id)
        while sent and sent[0] <= seq:
            sent.popleft()
            self.room += 1
            self.opened.set()


class _Family:
    def __init__(self, conditions: list[Any]) -> None:
        self.predicate = Predicate({"and": conditions} if conditions else None, checked=True)
        self.members: dict[Subscription, None] = {}
        self.settled: dict[Subscription, None] = {}
        """The members that ask nothing of metadata."""
        self.by_metadata: GuardIndex[Subscription] = GuardIndex()


class Matcher:
    def __init__(self) -> None:
        self.families: dict[bytes, _Family] = {}
        self.out_of_time: dict[Subscription, bool] = {}
        """Those that could not be tried, until the caller takes them away. True if their allowance was spent."""
        self.audience: Audience = EVERYONE
        """No rule is run for an owner outside it, or the time taken would tell them of the record."""
        self._has_skipped = False
        self._index: GuardIndex[_Family] = GuardIndex()
        self._families_of: dict[LabelIdentity, list[_Family]] = {}
        self._without_metadata: dict[LabelIdentity, list[Subscription]] = {}
        self._with_any_metadata: dict[LabelIdentity, list[Subscription]] = {}
        """For an identity of which no subscription asks anything more, as is usual for a service."""

    def add(self, subscription: Subscription) -> None:
        if (family := self.families.get(subscription.family_key)) is None:
            family = self.families[subscription.family_key] = _Family(subscription.on_identity)
            self._index.add(family, family.predicate.rule)
            self._families_of.clear()
        family.members[subscription] = None
        if subscription.on_metadata:
            family.by_metadata.add(subscription, subscription.on_metadata.rule)
        else:
            family.settled[subscription] = None
        self._without_metadata.clear()
        self._with_any_metadata.clear()

    def remove(self, subscription: Subscription) -> None:
        family = self.families[subscription.family_key]
        del family.members[subscription]
        if subscription.on_metadata:
            family.by_metadata.remove(subscription)
        else:
            del family.settled[subscription]
        if not family.members:
            del self.families[subscription.family_key]
            self._index.remove(family)
            self._families_of.clear()
        self._without_metadata.clear()
        self._with_any_metadata.clear()

    def match(self, label: AnyLabel) -> Sequence[Subscription]:
        identity = (label.origin, label.label, label.semver)
        memo = self._without_metadata if label.metadata is None else self._with_any_metadata
        if (known := memo.get(identity)) is not None:
            return known
        data = {
            "origin": label.origin,
            "label": label.label,
            "semver": label.semver,
            "metadata": label.metadata,
        }
        turn, self._has_skipped = next(_numbers), False
        if (families := self._families_of.get(identity)) is None:
            families = [
                family
                for family in self._index.candidates(data)
                if self._holds(family.predicate, family.members, data, turn)
            ]
            if label.metadata is not None and not self._has_skipped:
                _remember(self._families_of, identity, families)
        matched: list[Subscription] = []
        size_bytes, is_settled = 0, True
        for family in families:
            matched += family.settled
            if family.by_metadata.guards:
                is_settled = label.metadata is None
                for each in family.by_metadata.candidates(data):
                    if not size_bytes:  # Metadata gets a turn of its own, and more time the longer it is.
                        size_bytes, turn = len(to_json(label.metadata)), next(_numbers)
                    if each.on_metadata and self._holds(each.on_metadata, (each,), data, turn, size_bytes):
                        matched.append(each)
        if is_settled and not self._has_skipped:
            _remember(memo, identity, matched)
        return matched

    def _holds(
        self, predicate: Predicate, sharers: Collection[Subscription], data: Any, turn: int, size_bytes: int = 0
    ) -> bool:
        """The first owner pays. If it cannot, the next tries, so nobody loses a label to another's excess."""
        is_spent: dict[Allowance, bool] = {}
        for sharer in sharers:
            if self.audience is not EVERYONE and not self.audience.includes(sharer.connection.claims.sub):
                continue
            if sharer.allowance not in is_spent:
                try:
                    return sharer.allowance.run(predicate.matches, data, turn, size_bytes)
                except (Overrun, Spent) as failure:
                    is_spent[sharer.allowance] = isinstance(failure, Spent)
        self._has_skipped = True
        self.out_of_time.update({each: is_spent[each.allowance] for each in sharers if each.allowance in is_spent})
        return False


def _remember(memo: dict[LabelIdentity, Any], identity: LabelIdentity, verdict: Any) -> None:
    if len(memo) >= _REMEMBERED_IDENTITIES:
        memo.clear()
    memo[identity] = verdict
