"""The index as a whole: which logs it covers, and saving its tail in the background.

Each log that is folded gets a number that is never used again. Its values have keys from `number << SEQ_BITS` on,
and its head, which says how far the rest goes, has the number itself as its key. One save is one transaction, so
the three always agree.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from meadows.index.database import Changes, Database, IndexDamaged
from meadows.index.ids import SEQ_BITS, SEQ_MASK, Ids
from meadows.index.values import Values, encode

logger = logging.getLogger("meadows")

_TAIL_RECORDS = 20_000
"""The tail is saved when it has this many records, which bounds the work of the next start."""
_TAIL_VALUES = 1_024
"""It is also saved when this many values have changed, which bounds its memory."""
_RETRY_SECONDS = 5.0
_LAST_NUMBER_KEY = 0
_MOST_NUMBERS = 1 << 22


class Index:
    def __init__(self, folder: Path, *, afresh: bool = False) -> None:
        self.heads: dict[int, bytes] = {}
        """As found on opening, by log number."""
        self._last_number = 0
        try:
            self.database = self._open(folder, afresh)
        except OSError as failure:
            logger.error("Cannot use the index in %s: %s. Until a restart it is kept in memory.", folder, failure)
            self.database, self.heads = Database(None), {}
        self.ids = Ids(self.database)
        self.values = Values(self.database)
        self.unsaved_events = 0
        """The records in the tail that are not counted by their ids."""
        self.saving: asyncio.Future[None] | None = None
        self.damage: IndexDamaged | None = None
        """What a save has found."""
        self._head_makers: dict[int, Callable[[], object]] = {}
        self._dropped: list[int] = []
        self._failed_at = 0.0

    def new_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def follow(self, number: int, make_head: Callable[[], object]) -> None:
        """`make_head` is called for each save in which the log has a changed value."""
        self._head_makers[number] = make_head

    def drop(self, number: int) -> None:
        self._head_makers.pop(number, None)
        self.values.drop(*_keys_of(number))
        self._dropped.append(number)

    @property
    def is_tail_full(self) -> bool:
        # Each log with any new record has a changed value, and those alone should not make a save due.
        records, values = len(self.ids.unsaved) + self.unsaved_events, len(self.values.unsaved) - len(self._head_makers)
        full = records >= _TAIL_RECORDS or values >= _TAIL_VALUES
        return full and time.monotonic() > self._failed_at + _RETRY_SECONDS

    def begin_save(self) -> None:
        """Call this only when every synced record has been folded, since a head describes its whole file."""
        numbers = {key >> SEQ_BITS for key in self.values.unsaved}
        heads = [(number, encode(self._head_makers[number]())) for number in numbers]
        values = [(_LAST_NUMBER_KEY, encode(self._last_number)), *heads, *self.values.begin_save()]
        dropped, self._dropped, self.unsaved_events = self._dropped, [], 0
        ranges = [each for number in dropped for each in ((number, number), _keys_of(number))]
        changes = Changes(self.ids.begin_save(), values, ranges)
        self.saving = asyncio.get_running_loop().run_in_executor(None, self.database.write, changes)
        self.saving.add_done_callback(lambda saving: self._end_save(saving.exception(), dropped))

    async def saved(self) -> None:
        """Until the save that is under way, if any, has ended."""
        while self.saving:
            await asyncio.wait([self.saving])

    async def close(self, *, save: bool) -> None:
        await self.saved()
        if save and not self.damage and (self.values.unsaved or self._dropped):
            self.begin_save()
            await self.saved()
        self.database.close()

    def _end_save(self, failure: BaseException | None, dropped: list[int]) -> None:
        self.saving = None
        self.ids.end_save(succeeded=not failure)
        self.values.end_save(succeeded=not failure)
        if not failure:
            return
        if isinstance(failure, IndexDamaged):
            self.damage = failure
        elif not self._failed_at:
            logger.error("Cannot write the index: %s. Memory grows until that ends; nothing is lost.", failure)
        self._dropped += dropped
        self._failed_at = time.monotonic()

    def _open(self, folder: Path, afresh: bool) -> Database:
        if afresh or not folder.is_dir():
            return Database.afresh(folder)
        database = None
        try:
            database = Database(folder)
            heads = dict(database.values_below(1 << SEQ_BITS))
            self._last_number = msgspec.msgpack.decode(heads.pop(_LAST_NUMBER_KEY, encode(0)))
            if self._last_number >= _MOST_NUMBERS:
                raise IndexDamaged("it has run out of numbers for logs")
        except IndexDamaged as damage:
            logger.warning("Making the index again, since %s.", damage)
            if database:
                database.close()
            self._last_number = 0
            return Database.afresh(folder)
        self.heads = heads
        return database


def _keys_of(number: int) -> tuple[int, int]:
    return number << SEQ_BITS, number << SEQ_BITS | SEQ_MASK
