"""The live subscriptions, and which of them a record goes to."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from hashlib import blake2b
from itertools import count

from meadows.events.stale import Stale
from meadows.protocol.labels import AnyLabel
from meadows.protocol.positions import LATEST_SEQ
from meadows.reader import EVERYONE, Served
from meadows.routing.allowance import ALWAYS_FREE_FRAMES
from meadows.routing.catchup import CatchUps
from meadows.routing.connection import Connection
from meadows.routing.delivery import Hits, Match, Notes, deliver, find_hits
from meadows.routing.overruns import report_overrun
from meadows.routing.room import Room
from meadows.routing.rooms import Rooms
from meadows.routing.subscriptions import Matcher, Subscription
from meadows.routing.suspensions import Suspensions, unaffordable

_POSITION_BYTES = 300


class Subscribers:
    def __init__(self, rooms: Rooms, on_stale: Callable[[Stale], None]) -> None:
        self.by_connection: dict[Connection, dict[str, Subscription]] = {}
        self.matchers: dict[str | None, Matcher] = {}
        """By the group watched; None for global scope."""
        self.windowed: set[Subscription] = set()
        self._catch_ups = CatchUps(rooms, on_stale)
        self._suspensions = Suspensions(rooms, self._suspend, self._resume)
        self._out_of_time: dict[Subscription, bool] = {}
        """From the last `matching`, for `send` to settle."""
        self._turns = count(1)

    def __iter__(self) -> Iterator[Subscription]:
        return iter([each for own in self.by_connection.values() for each in own.values()])

    def named(self, connection: Connection, name: str) -> Subscription | None:
        return self.by_connection.get(connection, {}).get(name)

    def add(self, subscription: Subscription, start_after: dict[str, int] | None) -> None:
        replaced = self.named(subscription.connection, subscription.name)
        subscription.held_bytes += _POSITION_BYTES * len(start_after or ())
        subscription.allowance.hold(
            "subscription", subscription.held_bytes, replacing_bytes=replaced.held_bytes if replaced else None
        )
        self.remove(subscription.connection, subscription.name)
        self.by_connection.setdefault(subscription.connection, {})[subscription.name] = subscription
        self._start_matching(subscription)
        if subscription.window:
            self.windowed.add(subscription)
        if start_after is not None:
            subscription.behind = start_after
            self._catch_ups.start(subscription, announce=True)

    def remove(self, connection: Connection, name: str) -> None:
        if subscription := self.by_connection.get(connection, {}).pop(name, None):
            subscription.allowance.release("subscription", subscription.held_bytes)
            self.windowed.discard(subscription)
            if not subscription.is_suspended:
                self._stop_matching(subscription)
            subscription.is_suspended = False  # So it is not resumed.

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
        return self.send(room, served, hits, match, listeners) if hits or self._out_of_time else None

    def matching(self, room: Room, served: Served) -> tuple[Hits, Match]:
        """The subscriptions within the record's audience that it matches, and the way to match other labels."""
        everywhere, here = self.matchers.get(None), self.matchers.get(room.id)
        if not (matcher := everywhere or here):
            self._out_of_time = {}
            return {}, _match_none
        out_of_time: dict[Subscription, bool] = {}
        audience = served.audience
        match: Match = matcher.match
        matcher.out_of_time, matcher.audience = out_of_time, audience
        if everywhere and here:
            here.out_of_time, here.audience, match = out_of_time, audience, partial(_match_both, everywhere, here)
        hits = find_hits(room, served, match)
        self._out_of_time = out_of_time.copy()  # Later calls of `match` are about other records' labels.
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
        if len(hits) > ALWAYS_FREE_FRAMES or self._out_of_time:
            hits = self._within_shares(room, served, hits)
        due, reached = self._due_now(room, served.record.seq, hits)
        deliver(room, served, due, match, listeners, notes)
        return reached

    def _within_shares(self, room: Room, served: Served, hits: Hits) -> Hits:
        """Reports the subscriptions that overran, and suspends those whose owners have no time left."""
        excess = unaffordable(hits, served)
        if out_of_time := self._out_of_time:
            overran = [each for each, is_spent in out_of_time.items() if not is_spent and room.id not in each.behind]
            report_overrun("subscription", overran, served)
            excess += [each for each, is_spent in out_of_time.items() if is_spent]
        if not excess:
            return hits
        self._suspensions.begin(dict.fromkeys(excess), served)
        return {each: labels for each, labels in hits.items() if not each.is_suspended}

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
                if not subscription.connection.is_remote:
                    due[subscription] = labels
            else:  # A queue is one identity's, or anyone could take a share of another's work.
                queue = (subscription.connection.claims.sub, subscription.queue)
                if _place(subscription, seq) < _place(next_in_queue.setdefault(queue, subscription), seq):
                    next_in_queue[queue] = subscription
        for subscription in next_in_queue.values():
            subscription.last_turn = next(self._turns)
            due[subscription] = hits[subscription]
            reached.add(subscription.connection)
        return due, reached

    def _suspend(self, subscription: Subscription) -> None:
        self._stop_matching(subscription)
        subscription.is_suspended = True

    def _resume(self, subscription: Subscription) -> None:
        subscription.is_suspended = False
        self._start_matching(subscription)
        if subscription.behind or subscription.awaits_caught_up:
            self._catch_ups.start(subscription, announce=False)

    def _start_matching(self, subscription: Subscription) -> None:
        if subscription.group_id not in self.matchers:
            self.matchers[subscription.group_id] = Matcher()
        self.matchers[subscription.group_id].add(subscription)

    def _stop_matching(self, subscription: Subscription) -> None:
        matcher = self.matchers[subscription.group_id]
        matcher.remove(subscription)
        if not matcher.families:
            del self.matchers[subscription.group_id]
        if subscription.catch_up:
            subscription.catch_up.cancel()
            subscription.catch_up = None


def _place(member: Subscription, seq: int) -> int:
    """In its queue. The hubs of a cluster have seen different numbers of turns, so they draw lots that all agree on."""
    if key := member.connection.key:
        return int.from_bytes(blake2b(f"{key} {member.name} {seq}".encode(), digest_size=8).digest())
    return member.last_turn


def _match_none(label: AnyLabel) -> Sequence[Subscription]:
    return ()


def _match_both(first: Matcher, second: Matcher, label: AnyLabel) -> Sequence[Subscription]:
    return [*first.match(label), *second.match(label)]
