"""Who can see what, as far as a client can tell."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

Recipients = str | Iterable[str] | None
"""Identities or people's handles. None is everyone in the group."""

_REMEMBERED_MESSAGES = 10_000


def identity_of(name: str) -> str:
    """`ada` and `@ada` are `user-ada`. A bot is written in full."""
    return name if name.startswith(("user-", "bot-")) else f"user-{name.removeprefix('@')}"


def identities_of(names: str | Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(identity_of, [names] if isinstance(names, str) else names)))


def answering(frame: dict[str, Any], own_id: str) -> list[str] | None:
    """The `to` that gives an answer the audience of this message or pattern match."""
    if frame.get("to") is None:
        return None
    everyone = dict.fromkeys([_sender_of(frame), *frame["to"]])
    return [each for each in everyone if each and each != own_id] or [own_id]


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
        if (sender := _sender_of(frame)) and (message_id := frame.get("id") or frame.get("message_id")):
            self.narrowed[message_id] = {"group_id": frame["group_id"], "user_id": sender, "to": frame["to"]}
            if len(self.narrowed) > _REMEMBERED_MESSAGES:
                self.narrowed.popitem(last=False)


def _sender_of(frame: dict[str, Any]) -> str | None:
    return frame.get("user_id") or frame.get("sender")
