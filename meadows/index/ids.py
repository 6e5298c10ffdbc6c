"""Where each message id is: the newest in memory, the rest in the database."""

from collections.abc import Container

import msgspec

from meadows.index.database import Database

SEQ_BITS = 40
"""A location is `log number << SEQ_BITS | seq`, which is one integer to store in place of two."""
SEQ_MASK = (1 << SEQ_BITS) - 1

_RECENT_IDS = 50_000
_AFTER_ALL_IDS = "\U0010ffff"


class Ids:
    def __init__(self, database: Database) -> None:
        self.unsaved: dict[str, int] = {}
        self._database = database
        self._saving: dict[str, int] = {}
        self._recent: dict[str, int] = {}
        """Those that were saved, replayed or looked up lately, because most lookups are for the same few messages."""
        self._gap = ("", "")
        """The database has no id from the first of these up to the second. Ids begin with their time, so nearly
        every new one falls in here and needs no query."""

    def find(self, message_id: str, numbers: Container[int]) -> int:
        """The id's location in one of these logs, or 0. Those of a dropped log stay stored, and lead nowhere."""
        location = self.unsaved.get(message_id) or self._saving.get(message_id) or self._recent.get(message_id)
        if location and location >> SEQ_BITS in numbers:
            return location
        low, high = self._gap
        if low <= message_id < high:
            return 0
        following, location = self._database.first_id_from(message_id) or (_AFTER_ALL_IDS, 0)
        if following != message_id:
            self._gap = (message_id, following)
            return 0
        if location >> SEQ_BITS in numbers:
            self.keep_at_hand({message_id: location})
            return location
        return next((each for each in self._database.locations_of(message_id) if each >> SEQ_BITS in numbers), 0)

    def keep_at_hand(self, locations: dict[str, int]) -> None:
        if len(self._recent) >= _RECENT_IDS:
            self._recent = {}
        self._recent.update(locations)

    def begin_save(self) -> bytes:
        self._saving, self.unsaved = self.unsaved, {}
        return msgspec.json.encode(self._saving)

    def end_save(self, *, succeeded: bool) -> None:
        if succeeded:
            self.keep_at_hand(self._saving)
            self._gap = ("", "")
        else:
            self.unsaved = self._saving | self.unsaved
        self._saving = {}
