"""After a reconnect, hands on what was said in the client's groups meanwhile, ahead of anything newer."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from meadows.protocol import EventName, Refusal
from meadows.protocol.names import CHAT_TYPES

ROOM_EVENTS = frozenset(
    {
        EventName.MESSAGE,
        EventName.MESSAGE_REMOVED,
        EventName.REACTION_ADDED,
        EventName.REACTION_TOGGLED,
        EventName.REACTION_REMOVED,
        EventName.REACTION_REMOVED_EVENT,
    }
)
_ORDERED = ROOM_EVENTS | {EventName.LABEL_ASSIGNED, EventName.SUBSCRIPTION_CAUGHT_UP}

Frame = tuple[str, dict[str, Any]]


class Resumer:
    def __init__(self, dispatch: Callable[[str, Any], None]) -> None:
        self.seen: dict[str, int] = {}
        """For each of the client's groups, the last seq handed on."""
        self.signed_in = False
        self.held: list[Frame] | None = None
        self._dispatch = dispatch

    def receive(self, event: str, payload: Any) -> None:
        if self.held is not None and event in _ORDERED:
            self.held.append((event, payload))
        else:
            self._hand_on(event, payload)

    def gaps(self, last_seqs: dict[str, int]) -> dict[str, tuple[int, int]]:
        """Takes up the groups of a new connection. Returns the exclusive bounds of what each has missed."""
        self.signed_in = True
        self.seen = {group_id: min(self.seen.get(group_id, last), last) for group_id, last in last_seqs.items()}
        return {
            group_id: (seq, last_seqs[group_id] + 1) for group_id, seq in self.seen.items() if seq < last_seqs[group_id]
        }

    async def fill(self, missed: dict[str, AsyncIterator[dict[str, Any]]]) -> None:
        for group_id, records in missed.items():
            try:
                async for record in records:
                    for frame in _as_live(record, group_id):
                        self._hand_on(*frame)
            except Refusal:
                continue  # the group has just been deleted
        held, self.held = self.held or [], None
        for frame in held:
            self._hand_on(*frame)

    def _hand_on(self, event: str, payload: Any) -> None:
        seen = self.seen
        if event in ROOM_EVENTS:
            seq = payload.get("cause_seq") or payload["seq"]
            if seq > seen.get(payload["group_id"], seq):
                seen[payload["group_id"]] = seq
        elif event == "joined_group" and self.signed_in and self.held is None:
            seen[payload["group_id"]] = payload["last_seq"]
        elif event == "joined_group":  # signing in brings one too, and must not hide the gap
            seen.setdefault(payload["group_id"], payload["last_seq"])
        elif event == "group_created":
            seen[payload["id"]] = 0
        elif event in ("left_group", "group_deleted"):
            seen.pop(payload["group_id"], None)
        self._dispatch(event, payload)


def _as_live(record: dict[str, Any], group_id: str) -> list[Frame]:
    """The frames that a member would have had for this record."""
    match record.get("event"):
        case None if record["type"] == "reaction":
            return [(EventName.REACTION_ADDED, {**record, "removed": False})]
        case None if record["type"] in CHAT_TYPES:
            return [(EventName.MESSAGE, record)]
        case "message_removed":
            return [(EventName.MESSAGE_REMOVED, {**record, "group_id": group_id})]
        case "reaction_removed":
            about = {"id": record["reaction_id"], "type": "reaction", "removed": True, "cause_seq": record["seq"]}
            removed = (EventName.REACTION_REMOVED, EventName.REACTION_REMOVED_EVENT)
            events = (EventName.REACTION_TOGGLED,) if record.get("toggled") else removed
            return [(event, {**record, **about, "group_id": group_id}) for event in events]
    return []
