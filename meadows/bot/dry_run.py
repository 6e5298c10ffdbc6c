"""A dry run's stand-in for the hub. It lets through only what is known to read, and answers the rest itself."""

from datetime import UTC, datetime
from typing import Any

from meadows.client import Payload
from meadows.protocol import EventName
from meadows.protocol.names import GENERAL
from meadows.protocol.times import as_timestamp

_READS = frozenset(
    {
        EventName.FETCH_HISTORY,
        EventName.FETCH_MESSAGES,
        EventName.FETCH_TRACE,
        EventName.FETCH_ANSWERS,
        EventName.FETCH_MEMORY,
        EventName.SEARCH,
        EventName.LIST_LABELS,
        EventName.LIST_GROUPS,
        EventName.BOT_LIST_BOTS,
        EventName.FLUSH,
        EventName.ACK_SUBSCRIPTION,  # It stores nothing, since no durable subscription is let through.
    }
)
_NO_CALLS = {
    "ok": False,
    "code": "dry_run",
    "error": "A dry run cannot call a service, since the hub would store the call. Test `bot.is_dry_run` first.",
}


def made_up_ack(own_id: str, event: str, payload: Any) -> Payload | None:
    """The ack to make up, or None if the hub may have the event."""
    if event in _READS:
        return None
    given = payload if isinstance(payload, dict) else {}
    # A replay that goes on after a reconnect has `as_of`.
    is_replay = given.get("from") == "start" or given.get("as_of")
    if (
        event == EventName.REGISTER_LABEL_SUBSCRIPTION
        and is_replay
        and not (given.get("durable") or given.get("queue"))
    ):
        return None
    if given.get("type") == "rpc_request":
        return dict(_NO_CALLS)
    ack = {"ok": True, "seq": 0, "id": given.get("id", ""), "group_id": given.get("group_id") or GENERAL}
    about = {"uuid": "", "type": "bot", "user_id": own_id, "timestamp": as_timestamp(datetime.now(UTC))}
    count = len(given.get("labels") or ())
    return {**ack, "applied": count, "superseded": count, "reply": {**ack, **about, "content": given.get("content")}}
