"""Fetching the messages before and after those that a conversation holds."""

from collections.abc import Awaitable, Callable

from meadows.client import MeadowClient
from meadows.protocol import EventName
from meadows.tui.conversation import Conversation
from meadows.tui.requests import Requests


class Paging:
    """One page at a time. After a refusal it asks for no more."""

    def __init__(self, client: MeadowClient, requests: Requests, conversation: Conversation) -> None:
        self._client = client
        self._requests = requests
        self._conversation = conversation
        self._is_busy = False

    def around_the_hit(self) -> None:
        async def fetch() -> None:
            await self._fetch_older()
            await self._fetch_newer()

        self._start(fetch)

    def older(self) -> None:
        if self._conversation.older_than and self._conversation.is_loaded:
            self._start(self._fetch_older)

    def newer(self) -> None:
        if self._conversation.newer_than and self._conversation.is_loaded:
            self._start(self._fetch_newer)

    def _start(self, fetch: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            await fetch()
            self._is_busy = False

        if self._client.connected and not self._is_busy:
            self._is_busy = True
            self._requests.follow(run())

    async def _fetch_older(self) -> None:
        conversation, before = self._conversation, self._conversation.older_than
        page = await self._client.fetch(EventName.FETCH_HISTORY, group_id=conversation.group_id, before=before)
        if conversation.older_than == before:
            conversation.add_page(page)

    async def _fetch_newer(self) -> None:
        conversation, group_id = self._conversation, self._conversation.group_id
        page = await self._client.fetch(EventName.FETCH_HISTORY, group_id=group_id, after=conversation.newer_than)
        records, end = page["messages"], page.get("next", 0)
        if end:  # Only a page that is read backwards has the labels and reactions that came after its end.
            same = await self._client.fetch(EventName.FETCH_HISTORY, group_id=group_id, before=end + 1)
            records += same["messages"]
        conversation.add_newer(records, end)
