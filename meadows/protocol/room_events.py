"""The events by which a group's members hear of a record.

The hub sends them live, and the SDK makes the same ones from history for what it missed while it was away.
"""

from typing import Any

from meadows.protocol.names import CHAT_TYPES, EventName

Payload = dict[str, Any]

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


def event_of_envelope(message_type: str) -> EventName | None:
    """An envelope is its own payload. RPC messages, form answers and unknown types are not for the room."""
    if message_type in CHAT_TYPES:
        return EventName.MESSAGE
    return EventName.REACTION_ADDED if message_type == "reaction" else None


def room_events(record: Payload, group_id: str, reaction: Payload | None = None) -> list[tuple[EventName, Payload]]:
    """`reaction` is the envelope that the record takes back, if the caller has it."""
    match record.get("event"):
        case None if event := event_of_envelope(record.get("type", "")):
            return [(event, record)]
        case "message_removed":
            about = {key: record[key] for key in ("message_id", "seq", "timestamp")}
            return [(EventName.MESSAGE_REMOVED, {**about, "group_id": group_id})]
        case "reaction_removed":
            known = {key: record[key] for key in ("seq", "timestamp", "target_message_id", "emoji", "user_id")}
            envelope = reaction or {**known, "id": record["reaction_id"], "type": "reaction", "group_id": group_id}
            payload = {**envelope, "removed": True, **caused_by(record["seq"], record["timestamp"])}
            if record.get("toggled"):
                return [(EventName.REACTION_TOGGLED, payload)]
            return [(EventName.REACTION_REMOVED, payload), (EventName.REACTION_REMOVED_EVENT, payload)]
    return []


def caused_by(seq: int, timestamp: str) -> Payload:
    """For an envelope that is sent because of a later record."""
    return {"cause_seq": seq, "cause_timestamp": timestamp}


def position_in(payload: Payload) -> tuple[int, str]:
    """That of the record which a frame stands for."""
    if "cause_seq" in payload:
        return payload["cause_seq"], payload["cause_timestamp"]
    return payload["seq"], payload["timestamp"]
