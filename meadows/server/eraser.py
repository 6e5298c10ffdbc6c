"""Erasure in a running hub."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from meadows.erasure.erasing import Erased, erase
from meadows.events.records import ErasureFinished, ErasureOrdered
from meadows.projections.state import State
from meadows.protocol import Refusal
from meadows.routing.rooms import Rooms
from meadows.search.index import SearchIndex
from meadows.server.upkeep import Upkeep

logger = logging.getLogger("meadows")


class Eraser:
    def __init__(
        self, state: State, upkeep: Upkeep, search: SearchIndex, rooms: Rooms, store: Callable[[ErasureFinished], None]
    ) -> None:
        self._state = state
        self._upkeep = upkeep
        self._search = search
        self._rooms = rooms
        self._store = store

    async def carry_out(self, order: ErasureOrdered, dry_run: bool) -> Erased:
        layout = self._state.layout
        if dry_run:
            return await asyncio.to_thread(erase, layout, order, None)
        try:
            async with self._search.closed():
                result = await self._upkeep.change_files(partial(erase, layout, order, self._state.disk))
        except OSError as failure:
            logger.error("An erasure could not be finished: %s", failure)
            raise Refusal(
                "erasure_unfinished",
                f"The erasure is not finished ({failure.strerror}). It needs free space for a copy of the largest log. "
                "Order it again, or restart the server.",
            ) from None
        self._store(ErasureFinished(timestamp="", order_seq=order.seq, erased=result.messages))
        for user_id in result.forgetful_bots:  # They load their memory again as they reconnect.
            for connection in list(self._rooms.online.get(user_id, ())) if user_id.startswith("bot-") else ():
                connection.end()
        return result

    async def finish_interrupted(self) -> None:
        for order in list(self._state.erasures.values.values()):
            logger.warning("Finishing the erasure that %r ordered at %s.", order.erased_by, order.timestamp)
            with suppress(Refusal):  # It has been logged, and the next start tries again.
                await self.carry_out(order, dry_run=False)
