"""After a reconnect, hands on what was said in the client's groups meanwhile, ahead of anything newer."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from meadows.protocol import EventName, Refusal
from meadows.protocol.room_events import ROOM_EVENTS, position_in, room_events

_ORDERED = ROOM_EVENTS | {
    EventName.LABEL_ASSIGNED,
    EventName.SUBSCRIPTION_CAUGHT_UP,
    EventName.BOT_COMMAND,
    EventName.PATTERN_MATCHED,
    EventName.MEMBER_ADDED,
}

REWOUND = "rewound"
"""The client's own event: the hub's history of a group is another one after `seq`."""

Frame = tuple[str, dict[str, Any]]


class Resumer:
    def __init__(self, dispatch: Callable[[str, Any], None]) -> None:
        self.seen: dict[str, int] = {}
        """For each of the client's groups, the last seq handed on."""
        self.signed_in = False
        self.resumes = False
        """The next connection goes on from an earlier one."""
        self.held: list[Frame] | None = None
        self._as_of = self._own_id = ""
        self._dispatch = dispatch

    def receive(self, event: str, payload: Any) -> None:
        if self.held is not None and event in _ORDERED:
            self.held.append((event, payload))
        else:
            self._hand_on(event, payload)

    @property
    def resumption(self) -> dict[str, Any]:
        """What to sign in with, so that the hub can say if its history is no longer the one that was seen."""
        return {"positions": self.seen, "as_of": self._as_of}

    def gaps(self, ack: dict[str, Any], directs: set[str]) -> dict[str, tuple[int, int]]:
        """Takes up the groups of a new connection. Returns the exclusive bounds of what each has missed."""
        known, ends = self.seen | ack["rewound_to"], ack["last_seqs"]
        if self.resumes:  # all of a conversation that was opened meanwhile is news
            known = dict.fromkeys(directs, 0) | known
        for group_id, seq in ack["rewound_to"].items():
            self._dispatch(REWOUND, {"group_id": group_id, "seq": seq, "as_of": self._as_of})
        self.signed_in = self.resumes = True
        self._as_of, self._own_id = ack["timestamp"], ack["user_id"]
        self.seen = {group_id: known.get(group_id, end) for group_id, end in ends.items()}
        return {group_id: (seq, ends[group_id] + 1) for group_id, seq in self.seen.items() if seq < ends[group_id]}

    async def fill(self, missed: dict[str, AsyncIterator[dict[str, Any]]]) -> None:
        for group_id, records in missed.items():
            try:
                async for record in records:
                    for event, payload in room_events(record, group_id):
                        self._hand_on(event, payload)
            except Refusal:
                continue  # the group has just been deleted
        held, self.held = self.held or [], None
        for frame in held:
            self.receive(*frame)  # one of them may begin a new hold

    def _hand_on(self, event: str, payload: Any) -> None:
        seen = self.seen
        if event in ROOM_EVENTS:
            seq, timestamp = position_in(payload)
            if seq > seen.get(payload["group_id"], seq):
                seen[payload["group_id"]], self._as_of = seq, max(self._as_of, timestamp)
        elif event == "joined_group" and self.signed_in and self.held is None:
            seen[payload["group_id"]], self._as_of = payload["last_seq"], max(self._as_of, payload["timestamp"])
        elif event == "joined_group":  # signing in brings one too, and must not hide the gap
            seen.setdefault(payload["group_id"], payload["last_seq"])
        elif event == "member_added":
            seen[payload["group_id"]], self._as_of = payload["last_seq"], max(self._as_of, payload["timestamp"])
        elif event == "group_created":
            # A moderator hears of a private group without being in it.
            if not payload.get("private") or payload.get("direct") or payload["created_by"] == self._own_id:
                seen[payload["id"]] = 0
        elif event in ("left_group", "group_deleted"):
            seen.pop(payload["group_id"], None)
        self._dispatch(event, payload)
