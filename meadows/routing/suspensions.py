"""Subscriptions that are kept out of live routing for a while, because their owner has used up its time."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection
from weakref import ref

from meadows.protocol import limits
from meadows.reader import Served
from meadows.routing.allowance import Allowance, free_frames
from meadows.routing.delivery import Hits
from meadows.routing.overruns import report_suspension
from meadows.routing.rooms import Rooms
from meadows.routing.subscriptions import Subscription

_SLICE_SECONDS = 0.001
_PAUSE_SECONDS = 0.02


class Suspensions:
    def __init__(
        self, rooms: Rooms, take_out: Callable[[Subscription], None], put_back: Callable[[Subscription], None]
    ) -> None:
        self._rooms = rooms
        self._take_out = take_out
        self._put_back = put_back

    def begin(self, subscriptions: Collection[Subscription], served: Served) -> None:
        """They have not been sent this record. Those that can fall back on the log will go on from it."""
        routed = {served.group_id: served.record.seq - 1}
        if any(each.group_id is None and each.can_catch_up for each in subscriptions):
            routed = {room.id: room.group.last_seq for room in self._rooms.values()} | routed
        for subscription in subscriptions:
            self._take_out(subscription)
        report_suspension("subscription", subscriptions)
        # By weak references, or those that are replaced meanwhile would be held past their owner's share.
        waiting = list(map(ref, subscriptions))[::-1]
        asyncio.get_running_loop().call_later(limits.SUSPENSION_SECONDS, self._end, waiting, routed)

    def _end(self, waiting: list[ref[Subscription]], routed: dict[str, int]) -> None:
        """A few at a time, since there may be thousands."""
        deadline = time.perf_counter() + _SLICE_SECONDS
        while waiting:
            if (subscription := waiting.pop()()) and subscription.is_suspended:
                if subscription.can_catch_up:
                    self._note_missed(subscription, routed)
                self._put_back(subscription)
            if time.perf_counter() > deadline:
                asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._end, waiting, routed)
                return

    def _note_missed(self, subscription: Subscription, routed: dict[str, int]) -> None:
        watched = subscription.group_id
        for room in self._rooms.values() if watched is None else filter(None, [self._rooms.get(watched)]):
            seq = max(routed.get(room.id, 0), room.group.created.seq - 1)
            if seq < room.group.last_seq:
                subscription.behind.setdefault(room.id, seq)


def unaffordable(hits: Hits, served: Served) -> list[Subscription]:
    """Charges each owner for the frames of this record. One that cannot pay keeps only its oldest subscriptions."""
    size_bytes = len(served.line)
    if len(hits) <= (free := free_frames(size_bytes)):
        return []
    counts: Counter[Allowance] = Counter([each.allowance for each in hits])
    excess: list[Subscription] = []
    for allowance, count in counts.items():
        if count > free and not allowance.pay_for_frames(count - free, size_bytes):
            own = sorted([each for each in hits if each.allowance is allowance], key=lambda each: each.number)
            excess += own[free:]
    return excess
