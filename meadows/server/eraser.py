"""Erasure in a running hub."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from meadows.erasure.erasing import Erased, erase
from meadows.events.records import ErasureFinished, ErasureOrdered
from meadows.projections.state import State
from meadows.protocol import Refusal
from meadows.routing.rooms import Rooms
from meadows.search.index import SearchIndex
from meadows.server.upkeep import Upkeep

logger = logging.getLogger("meadows")

T = TypeVar("T")


class Eraser:
    def __init__(
        self,
        state: State,
        upkeep: Upkeep,
        search: SearchIndex,
        rooms: Rooms,
        store: Callable[[ErasureFinished], None],
        erase_everywhere: Callable[[ErasureOrdered], Awaitable[Erased]],
    ) -> None:
        self._state = state
        self._upkeep = upkeep
        self._search = search
        self._rooms = rooms
        self._store = store
        self._erase_everywhere = erase_everywhere

    async def carry_out(self, order: ErasureOrdered, dry_run: bool) -> Erased:
        layout = self._state.layout
        if dry_run:
            return await asyncio.to_thread(erase, layout, order, None)
        try:
            result = await self._erase_everywhere(order)
        except OSError as failure:
            logger.error("An erasure could not be finished: %s", failure)
            raise Refusal(
                "erasure_unfinished",
                f"The erasure is not finished ({failure.strerror}). It needs free space for a copy of the largest log. "
                "Order it again, or restart the server.",
            ) from None
        self._store(ErasureFinished(timestamp="", order_seq=order.seq, erased=result.messages))
        return result

    async def erase_here(self, order: ErasureOrdered) -> Erased:
        result = await self.change_files(partial(erase, self._state.layout, order, self._state.disk))
        self.make_reload(result.forgetful_bots)
        return result

    async def change_files(self, change: Callable[[], T]) -> T:
        async with self._search.closed():
            return await self._upkeep.change_files(change)

    def make_reload(self, user_ids: Iterable[str]) -> None:
        """Bots load their memory again as they reconnect."""
        for user_id in user_ids:
            for connection in list(self._rooms.online.get(user_id, ())) if user_id.startswith("bot-") else ():
                connection.end()

    async def finish_interrupted(self) -> None:
        for order in list(self._state.erasures.values.values()):
            logger.warning("Finishing the erasure that %r ordered at %s.", order.erased_by, order.timestamp)
            with suppress(Refusal):  # It has been logged, and the next start tries again.
                await self.carry_out(order, dry_run=False)
