"""What the user has not read, and telling the hub what they have."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Awaitable
from contextlib import suppress

from meadows.client import MeadowClient, Payload, Receipt, Refusal
from meadows.protocol import EventName
from meadows.protocol.limits import UNREAD_COUNTED
from meadows.protocol.positions import Position
from meadows.tui.requests import Requests

_MARKING_SECONDS = 2.0
"""Each mark is a write on the hub, so a busy group is marked no more often than this."""


class Unread:
    """One group's: what the hub counted, and what has come since."""

    def __init__(self) -> None:
        self._counted: Payload = {"count": 0, "mentions": [], "last_seq": 0}
        self._since: deque[tuple[int, bool]] = deque(maxlen=UNREAD_COUNTED)

    @property
    def mentions(self) -> int:
        return len(self._counted["mentions"]) + sum(is_mention for _, is_mention in self._since)

    @property
    def badge(self) -> str:
        if not (count := self._counted["count"] + len(self._since)):
            return ""
        return f"{'@' if self.mentions else ''}{count if count < UNREAD_COUNTED else f'{UNREAD_COUNTED - 1}+'}"

    def add(self, seq: int, *, is_mention: bool) -> None:
        if seq <= self._counted["last_seq"]:
            return
        if len(self._since) == UNREAD_COUNTED and (oldest := self._since[0])[1]:
            self._counted["mentions"] = [*self._counted["mentions"], oldest[0]][-UNREAD_COUNTED:]
        self._since.append((seq, is_mention))

    def take(self, entry: Payload) -> None:
        self._counted = entry
        self._since = deque((each for each in self._since if each[0] > entry["last_seq"]), UNREAD_COUNTED)


class ReadPositions:
    def __init__(self, client: MeadowClient, requests: Requests, on_screen: str) -> None:
        self.unread: defaultdict[str, Unread] = defaultdict(Unread)
        self.on_screen = on_screen
        self._client = client
        self._requests = requests
        self._unmarked: dict[str, Position] = {}
        self._pause: asyncio.TimerHandle | None = None
        self._to_recount: set[str] = set()

    def look_at(self, group_id: str) -> None:
        self.mark()
        self.on_screen = group_id
        self.unread.pop(group_id, None)

    def saw(self, position: Position) -> None:
        self._unmarked[self.on_screen] = position
        if not self._pause:
            self.mark()

    def mark(self) -> None:
        """A group may be gone by the time that the hub hears of this, so a refusal is of no interest."""
        if self._pause:
            self._pause.cancel()
            self._pause = None
        if self._unmarked and self._client.connected:
            for group_id, (seq, timestamp) in self._unmarked.items():
                self._requests.follow(self._ask(EventName.MARK_READ, group_id=group_id, seq=seq, as_of=timestamp))
            self._unmarked = {}
            self._pause = asyncio.get_running_loop().call_later(_MARKING_SECONDS, self.mark)

    def count_afresh(self) -> None:
        """After each sign-in, since messages may have been read elsewhere, removed, or lost in a restore."""
        self.mark()
        self.unread.clear()
        self._requests.follow(self._count_all())

    def recount(self, group_id: str) -> None:
        """The changes that come together, as in a purge, share one request."""
        if self.unread[group_id].badge and group_id not in self._to_recount:
            self._to_recount.add(group_id)
            self._requests.follow(self._recount(group_id))

    def take(self, entry: Payload) -> None:
        if entry["group_id"] != self.on_screen:
            self.unread[entry["group_id"]].take(entry)

    async def _count_all(self) -> None:
        page: Payload = {"next": ""}
        while "next" in page:
            page = await self._ask(EventName.FETCH_UNREAD, after=page["next"])

    async def _recount(self, group_id: str) -> None:
        self._to_recount.discard(group_id)
        await self._ask(EventName.FETCH_UNREAD, group_id=group_id)

    def _ask(self, event: str, **payload: object) -> Awaitable[Payload]:
        """It is posted at once, so that a last mark goes out before the connection is closed."""
        return self._answer(self._client.post(event, payload))

    async def _answer(self, receipt: Receipt[Payload]) -> Payload:
        ack: Payload = {}
        with suppress(Refusal):
            ack = await receipt
        for entry in ack.get("groups", ()):
            self.take(entry)
        return ack
