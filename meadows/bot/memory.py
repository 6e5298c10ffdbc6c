"""What a bot remembers: a copy of what the hub stores for it, with the changes that are still on their way."""

import threading
from collections.abc import Iterator, MutableMapping
from functools import partial
from typing import Any

import msgspec

from meadows.client import MeadowClient, Payload, Receipt
from meadows.client.envelopes import encoded
from meadows.protocol import EventName, Refusal, limits
from meadows.protocol.decoding import check_bounds
from meadows.protocol.refusal import shown

Groups = dict[str, dict[str, bytes]]
"""Values are held as JSON, so that they read the same before and after a restart."""


class MemoryCache:
    def __init__(self, client: MeadowClient) -> None:
        self.groups: Groups = {}
        """What handlers see."""
        self._stored: Groups = {}
        self._on_the_way: dict[tuple[str, str], tuple[Receipt[Payload], bytes | None]] = {}
        """The latest change of each key, until the hub has stored or refused it."""
        self._client = client
        self._lock = threading.Lock()
        client.before_hearing(self._load)
        client.on(EventName.GROUP_DELETED, self._forget, inline=True)
        client.on(EventName.LEFT_GROUP, self._forget_if_private, inline=True)

    def change(self, group_id: str, message_id: str | None, key: str, value: bytes | None) -> None:
        """Without a value, the key is forgotten."""
        request: dict[str, Any] = {"group_id": group_id, "key": key, "message_id": message_id}
        if value is not None:
            request["value"] = msgspec.Raw(value)
        check_bounds(encoded(request))
        values = self.groups.get(group_id, {})
        if len(values) >= limits.MEMORY_KEYS and key not in values:
            raise Refusal("too_large", f"Memory holds {limits.MEMORY_KEYS:,} keys in a group. Delete some.")
        # This is outside the lock, since a thread may wait here for the event loop.
        receipt = self._client.post(EventName.SET_MEMORY, request, sets=("memory", group_id, key))
        receipt.watched = True
        with self._lock:
            self._on_the_way[group_id, key] = receipt, value
            _put(self.groups, group_id, key, value)
        receipt.when_done(partial(self._settle, group_id, key, value))

    async def _load(self) -> None:
        """It loads everything each time, because an erasure may have taken keys."""
        self._stored, after = {}, None
        while True:
            page = self._client.post(EventName.FETCH_MEMORY, {"after": after})
            page.when_done(self._take_page)  # This keeps pages and changes in the hub's order.
            if (after := (await page).get("next")) is None:
                break
        with self._lock:
            groups = {group_id: dict(values) for group_id, values in self._stored.items()}
            for (group_id, key), (_, value) in self._on_the_way.items():
                _put(groups, group_id, key, value)
            self.groups = groups

    def _take_page(self, page: Receipt[Payload]) -> None:
        for entry in () if page.error else page.value["entries"]:
            _put(self._stored, entry["group_id"], entry["key"], msgspec.json.encode(entry["value"]))

    def _settle(self, group_id: str, key: str, value: bytes | None, receipt: Receipt[Payload]) -> None:
        with self._lock:
            if not receipt.error:
                _put(self._stored, group_id, key, value)
            if self._on_the_way.get((group_id, key), (receipt,))[0] is receipt:
                self._on_the_way.pop((group_id, key), None)
                _put(self.groups, group_id, key, self._stored.get(group_id, {}).get(key))
        if receipt.error and getattr(receipt.error, "code", "") not in ("closed", "overtaken"):
            what = f"memory[{shown(key)}] in {group_id} was not stored, and is undone"
            self._client.log(f"{what}: {receipt.error}", "ERROR")

    def _forget(self, frame: dict[str, Any]) -> None:
        with self._lock:
            self.groups.pop(frame["group_id"], None)
            self._stored.pop(frame["group_id"], None)

    def _forget_if_private(self, frame: dict[str, Any]) -> None:
        if self._client.audiences.is_private(frame):
            self._forget(frame)


def _put(groups: Groups, group_id: str, key: str, value: bytes | None) -> None:
    if value is None:
        groups.get(group_id, {}).pop(key, None)
    else:
        groups.setdefault(group_id, {})[key] = value


class Memory(MutableMapping[str, Any]):
    """One group's part, as a handler sees it. Reading gives a copy: assign a value again to change it."""

    def __init__(self, store: MemoryCache, group_id: str, message_id: str | None) -> None:
        self._store = store
        self._group_id = group_id
        self._message_id = message_id

    @property
    def _values(self) -> dict[str, bytes]:
        return self._store.groups.get(self._group_id, {})

    def __getitem__(self, key: str) -> Any:
        return msgspec.json.decode(self._values[key])

    def __setitem__(self, key: str, value: Any) -> None:
        if not isinstance(key, str):
            raise TypeError(f"A key in memory must be text. Use str({key!r}).")
        if len(key) > limits.MEMORY_KEY_CHARS:
            raise Refusal("too_large", f"A key in memory may hold {limits.MEMORY_KEY_CHARS:,} characters.")
        written = encoded(value)
        if len(written.decode()) > limits.MEMORY_VALUE_CHARS:
            raise Refusal("too_large", f"A value in memory may hold {limits.MEMORY_VALUE_CHARS:,} characters of JSON.")
        self._store.change(self._group_id, self._message_id, key, written)

    def __delitem__(self, key: str) -> None:
        if key not in self._values:
            raise KeyError(key)
        self._store.change(self._group_id, self._message_id, key, None)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._values))

    def __len__(self) -> int:
        return len(self._values)
