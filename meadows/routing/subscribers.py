"""The live subscriptions, and which of them a record goes to."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import count

from meadows.events.stale import Stale
from meadows.protocol import EventName, Refusal, limits
from meadows.protocol.labels import AnyLabel
from meadows.protocol.positions import LATEST_SEQ
from meadows.reader import EVERYONE, Served
from meadows.routing.allowance import withdrawn
from meadows.routing.catchup import CatchUps
from meadows.routing.connection import Connection
from meadows.routing.delivery import Hits, Match, Notes, deliver, find_hits
from meadows.routing.room import Room
from meadows.routing.rooms import Rooms
from meadows.routing.subscriptions import Matcher, Subscription


class Subscribers:
    def __init__(self, rooms: Rooms, on_stale: Callable[[Stale], None]) -> None:
        self.by_connection: dict[Connection, dict[str, Subscription]] = {}
        self.matchers: dict[str | None, Matcher] = {}
        """By the group watched; None for global scope."""
        self.windowed: set[Subscription] = set()
        self._catch_ups = CatchUps(rooms, self._withdraw, on_stale)
        self._turns = count(1)

    def __iter__(self) -> Iterator[Subscription]:
        return iter([each for own in self.by_connection.values() for each in own.values()])

    def named(self, connection: Connection, name: str) -> Subscription | None:
        return self.by_connection.get(connection, {}).get(name)

    def add(self, subscription: Subscription, start_after: dict[str, int] | None) -> None:
        own = self.by_connection.setdefault(subscription.connection, {})
        self.remove(subscription.connection, subscription.name)
        if len(own) >= limits.SUBSCRIPTIONS_PER_CONNECTION:
            raise Refusal(
                "too_many_subscriptions",
                f"A connection may hold {limits.SUBSCRIPTIONS_PER_CONNECTION:,} subscriptions. Unregister some.",
            )
        own[subscription.name] = subscription
        if subscription.group_id not in self.matchers:
            self.matchers[subscription.group_id] = Matcher(self._withdraw)
        self.matchers[subscription.group_id].add(subscription)
        if subscription.window:
            self.windowed.add(subscription)
        if start_after is not None:
            subscription.behind = start_after
            self._catch_ups.start(subscription, announce=True)

    def remove(self, connection: Connection, name: str) -> None:
        if subscription := self.by_connection.get(connection, {}).pop(name, None):
            matcher = self.matchers[subscription.group_id]
            matcher.remove(subscription)
            if not matcher.families:
                del self.matchers[subscription.group_id]
            self.windowed.discard(subscription)
            if subscription.catch_up:
                subscription.catch_up.cancel()
                subscription.catch_up = None

    def remove_all(self, connection: Connection) -> None:
        for name in list(self.by_connection.get(connection, ())):
            self.remove(connection, name)
        self.by_connection.pop(connection, None)

    def let_into(self, room: Room, connection: Connection) -> None:
        """The connection's identity has come into a private group, whose history some of its subscriptions ask for."""
        for subscription in list(self.by_connection.get(connection, {}).values()):
            if subscription.start_in and subscription.group_id in (None, room.id):
                subscription.behind[room.id] = connection.reader.resume(room.id, subscription.start_in(room.id))
                self._catch_ups.start(subscription, announce=False)

    def stop_waiting_for(self, room: Room, connection: Connection | None = None) -> None:
        """The group's records can no longer be acknowledged, by this connection or by any."""
        for subscription in self.windowed:
            if subscription.window and connection in (None, subscription.connection):
                subscription.window.acknowledge(room.id, LATEST_SEQ)

    def route(self, room: Room, served: Served, listeners: Collection[Connection] = ()) -> set[Connection] | None:
        """Returns the connections whose subscriptions matched. If None, `listeners` have not been served."""
        hits, match = self.matching(room, served)
        return self.send(room, served, hits, match, listeners) if hits else None

    def matching(self, room: Room, served: Served) -> tuple[Hits, Match]:
        """The subscriptions within the record's audience that it matches, and the way to match other labels."""
        everywhere, here = self.matchers.get(None), self.matchers.get(room.id)
        if not (matcher := everywhere or here):
            return {}, _match_none
        match = partial(_match_both, everywhere, here) if everywhere and here else matcher.match
        hits, audience = find_hits(room, served, match), served.audience
        if audience is not EVERYONE:
            hits = {each: labels for each, labels in hits.items() if audience.includes(each.connection.claims.sub)}
        return hits, match

    def send(
        self,
        room: Room,
        served: Served,
        hits: Hits,
        match: Match,
        listeners: Collection[Connection] = (),
        notes: Notes | None = None,
    ) -> set[Connection]:
        due, reached = self._due_now(room, served.record.seq, hits)
        deliver(room, served, due, match, listeners, notes)
        return reached

    def _due_now(self, room: Room, seq: int, hits: Hits) -> tuple[Hits, set[Connection]]:
        """One member of each queue, and none that a catch-up will serve, though those count as reached."""
        due: Hits = {}
        reached: set[Connection] = set()
        next_in_queue: dict[tuple[str, str], Subscription] = {}
        for subscription, labels in hits.items():
            if not subscription.queue:
                reached.add(subscription.connection)
            if room.id in subscription.behind:
                continue
            if subscription.window and subscription.window.room <= 0:
                subscription.behind[room.id] = seq - 1
                self._catch_ups.start(subscription, announce=False)
            elif not subscription.queue:
                due[subscription] = labels
            else:  # A queue is one identity's, or anyone could take a share of another's work.
                queue = (subscription.connection.claims.sub, subscription.queue)
                if subscription.last_turn < next_in_queue.setdefault(queue, subscription).last_turn:
                    next_in_queue[queue] = subscription
        for subscription in next_in_queue.values():
            subscription.last_turn = next(self._turns)
            due[subscription] = hits[subscription]
            reached.add(subscription.connection)
        return due, reached

    def _withdraw(self, subscription: Subscription) -> None:
        connection = subscription.connection
        if self.named(connection, subscription.name) is subscription:
            self.remove(connection, subscription.name)
            connection.report(withdrawn("subscription", subscription.name))
            connection.emit(EventName.LABEL_SUBSCRIPTION_UNREGISTERED, {"name": subscription.name})


def _match_none(label: AnyLabel) -> Sequence[Subscription]:
    return ()


def _match_both(first: Matcher, second: Matcher, label: AnyLabel) -> Sequence[Subscription]:
    return [*first.match(label), *second.match(label)]
