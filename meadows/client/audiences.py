"""Who can see what, as far as a client can tell."""

from collections import OrderedDict
from typing import Any

from meadows.client.envelopes import sender_of

_REMEMBERED_MESSAGES = 10_000


class Audiences:
    def __init__(self) -> None:
        self.is_open: dict[str, bool] = {}
        """For each group that is listed. A service can also be called from a private one that it is not in."""
        self.directs: set[str] = set()
        self.narrowed: OrderedDict[str, dict[str, Any]] = OrderedDict()
        """By id, the group, sender and `to` of the latest messages that had one."""

    def is_private(self, frame: dict[str, Any]) -> bool:
        return frame.get("to") is not None or not self.is_open.get(frame["group_id"])

    def listed(self, frame: dict[str, Any]) -> None:
        self.is_open, self.directs = {}, set()
        for group in frame["groups"]:
            self.created(group)

    def created(self, group: dict[str, Any]) -> None:
        self.is_open[group["id"]] = not (group.get("private") or group.get("direct"))
        if group.get("direct"):
            self.directs.add(group["id"])

    def remember(self, frame: dict[str, Any]) -> None:
        if (sender := sender_of(frame)) and (message_id := frame.get("id") or frame.get("message_id")):
            self.narrowed[message_id] = {"group_id": frame["group_id"], "user_id": sender, "to": frame["to"]}
            if len(self.narrowed) > _REMEMBERED_MESSAGES:
                self.narrowed.popitem(last=False)
