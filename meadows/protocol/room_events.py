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
        EventName.MESSAGE_EDITED,
        EventName.FORM_CLOSED,
        EventName.FORM_RESULT,
        EventName.LABELS_SUPERSEDED,
        EventName.REACTION_ADDED,
        EventName.REACTION_TOGGLED,
        EventName.REACTION_REMOVED,
        EventName.REACTION_REMOVED_EVENT,
    }
)
_TOGGLED = (EventName.REACTION_TOGGLED,)
_TAKEN_BACK = (EventName.REACTION_REMOVED, EventName.REACTION_REMOVED_EVENT)


def event_of_envelope(message_type: str) -> EventName | None:
    """An envelope is its own payload. RPC messages, form answers and unknown types are not for the room."""
    if message_type in CHAT_TYPES:
        return EventName.MESSAGE
    return EventName.REACTION_ADDED if message_type == "reaction" else None


def events_of_taking_back(toggled: bool) -> tuple[EventName, ...]:
    """Their payload is the reaction, as removed, with `caused_by` the record that took it back."""
    return _TOGGLED if toggled else _TAKEN_BACK


def room_events(record: Payload, group_id: str) -> list[tuple[EventName, Payload]]:
    """From the record alone. So a reaction that was taken back has only the fields which that record repeats."""
    match record.get("event"):
        case None if event := event_of_envelope(record.get("type", "")):
            return [(event, record)]
        case "message_removed":
            about = {key: record[key] for key in ("message_id", "seq", "timestamp")}
            return [(EventName.MESSAGE_REMOVED, {**about, "group_id": group_id})]
        case "message_edited" | "form_closed" | "form_result" | "labels_superseded" as name:
            about = {key: value for key, value in record.items() if key != "event"}
            return [(EventName(name), {**about, "group_id": group_id})]
        case "reaction_removed":
            known = {key: record[key] for key in ("seq", "timestamp", "target_message_id", "emoji", "user_id")}
            envelope = {**known, "id": record["reaction_id"], "type": "reaction", "group_id": group_id}
            payload = {**envelope, "removed": True, **caused_by(record["seq"], record["timestamp"])}
            return [(event, payload) for event in events_of_taking_back(record.get("toggled", False))]
    return []


def caused_by(seq: int, timestamp: str) -> Payload:
    """For an envelope that is sent because of a later record."""
    return {"cause_seq": seq, "cause_timestamp": timestamp}


def position_in(payload: Payload) -> tuple[int, str]:
    """That of the record which a frame stands for."""
    if "cause_seq" in payload:
        return payload["cause_seq"], payload["cause_timestamp"]
    return payload["seq"], payload["timestamp"]
