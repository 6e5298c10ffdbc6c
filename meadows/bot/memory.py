"""What a bot remembers, kept in the hub's log.

Each change is a label on the message that caused it, so it is backed up and audited with everything else. The
label's version counts the bot's changes, because a message takes each label only once.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Any

import msgspec

from meadows.bot.predicates import predicate
from meadows.client import MeadowClient, Receipt
from meadows.protocol import EventName, Refusal, limits

if TYPE_CHECKING:
    from meadows.bot.base import BaseBot

_LABEL = "memory"


class Store:
    def __init__(self, bot: BaseBot) -> None:
        self.groups: dict[str, dict[str, bytes]] = {}
        """Values are held as JSON, so that they read the same before and after a restart."""
        self._bot = bot
        self._changes = 0
        self._lock = threading.Lock()
        # Its labels went into the archive, so a restart would forget them too.
        bot.client.on(EventName.GROUP_DELETED, lambda data: self.groups.pop(data["group_id"], None), inline=True)

    async def load(self) -> None:
        """On a connection of its own, so that the bot hears nothing until it remembers everything."""
        self.groups, self._changes = {}, 0
        own = self._bot.client
        reader = MeadowClient(own.server_url, own.token, log=own.core.log)
        reader.on_label_assigned(_LABEL, inline=True)(self._recall)
        caught_up: Receipt[object] = Receipt()
        reader.on(EventName.SUBSCRIPTION_CAUGHT_UP, caught_up.succeed, inline=True)
        reader.register_label_subscription(
            _LABEL, predicate(label=_LABEL, origin=self._bot.id), "global", start="start"
        )
        async with reader:
            await asyncio.wait(
                [caught_up.finished(), reader.core.ended.finished()], return_when=asyncio.FIRST_COMPLETED
            )
            if reader.core.ended.error:
                raise reader.core.ended.error

    def change(self, group_id: str, message_id: str, change: dict[str, Any]) -> None:
        if not isinstance(change["key"], str):
            raise TypeError(f"A key in memory must be text. Use str({change['key']!r}).")
        if len(msgspec.json.encode(change).decode()) > limits.LABEL_METADATA_CHARS:
            raise Refusal(
                "too_large", f"A value in memory may hold {limits.LABEL_METADATA_CHARS:,} characters of JSON."
            )
        with self._lock:
            self._bot.emit_label(message_id, [(self._bot.id, _LABEL, f"1.0.{self._changes}", change)])
            self._changes += 1
            self._apply(group_id, change)

    def _recall(self, frame: dict[str, Any]) -> None:
        # Anyone may put any origin on an RPC request or a submission.
        for label in frame["labels"] if frame["applied_by"] == self._bot.id else ():
            self._changes = max(self._changes, int(label["semver"].rpartition(".")[2]) + 1)
            self._apply(frame["group_id"], label["metadata"])

    def _apply(self, group_id: str, change: dict[str, Any]) -> None:
        values = self.groups.setdefault(group_id, {})
        if "value" in change:
            values[change["key"]] = msgspec.json.encode(change["value"])
        else:
            values.pop(change["key"], None)


class Memory(MutableMapping[str, Any]):
    """One group's part, as a handler sees it. Reading gives a copy: assign a value again to change it."""

    def __init__(self, store: Store, group_id: str, message_id: str) -> None:
        self._store = store
        self._where = (group_id, message_id)
        self._values = store.groups.setdefault(group_id, {})

    def __getitem__(self, key: str) -> Any:
        return msgspec.json.decode(self._values[key])

    def __setitem__(self, key: str, value: Any) -> None:
        self._store.change(*self._where, {"key": key, "value": value})

    def __delitem__(self, key: str) -> None:
        if key not in self._values:
            raise KeyError(key)
        self._store.change(*self._where, {"key": key})

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._values))

    def __len__(self) -> int:
        return len(self._values)
