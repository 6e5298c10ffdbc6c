"""Paging through the hits of a search."""

import asyncio
from collections.abc import AsyncIterator

import msgspec

from meadows.client.core import Core
from meadows.client.envelopes import Payload
from meadows.client.outbox import Log
from meadows.protocol import EventName, Message, Refusal, limits

_FIRST_PAGE = 50
_PAUSES_SECONDS = (0.05, 0.2, 1.0, 5.0)


async def search(
    core: Core, log: Log, query: str, predicate: Payload | None, limit: int | None
) -> AsyncIterator[Message]:
    request: Payload = {"query": query, "predicate": predicate}
    size, has_warned = _FIRST_PAGE, False
    while limit is None or limit > 0:
        page = await _page(core, {**request, "limit": min(size, limit or size)})
        if not page["is_complete"]:  # The hub has waited a moment for its index, so it can be asked again at once.
            if not has_warned:
                log("The hub is still indexing its logs. The search waits for that.", "WARNING")
            has_warned = True
            continue
        for hit in msgspec.convert(page["messages"], list[Message]):
            yield hit
        if not page["has_more"]:
            return
        request["before"], size = page["next"], limits.PAGE_MESSAGES
        limit = limit and limit - len(page["messages"])


async def _page(core: Core, request: Payload) -> Payload:
    """The index is away for a moment after a start or an erasure, and for longer only if the disk has failed."""
    for pause in _PAUSES_SECONDS:
        try:
            return await core.fetch(EventName.SEARCH, request)
        except Refusal as refusal:
            if refusal.code != "search_unavailable":
                raise
        await asyncio.sleep(pause)
    return await core.fetch(EventName.SEARCH, request)
