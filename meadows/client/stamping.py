"""What a message gets on its way out: an id, the message that caused it, and a lane to wait in.

A command or a durable record comes again if the process dies before it is acknowledged. What a handler says of such a
frame gets an id that follows from the frame, so the hub takes the second saying for a retry. A handler may go another
way the second time, so a message is known by its text, and only the answer that ends a run by its place.
"""

import hashlib
from collections import Counter
from datetime import datetime

from meadows.client.envelopes import Payload, sender_of
from meadows.client.outbox import Lane, Outgoing
from meadows.client.running import Run
from meadows.protocol import EventName, new_message_id

_LANES = {"rpc_request": Lane.CALLS, "form_submission": Lane.CALLS, "rpc_response": Lane.FREE}


def outgoing(envelope: Payload, run: Run | None, own_id: str, event: str = EventName.MESSAGE) -> Outgoing:
    """Completes the envelope. With its id set here, sending it again is a retry."""
    lane, frame = _LANES.get(envelope.get("type", event), Lane.CHAT), run and run.frame
    cause = name_cause(envelope, run, own_id) if run and lane is not Lane.FREE else None
    is_derived = False
    if not envelope.get("id"):
        derived = _derived_id(envelope, run, own_id) if run and lane is Lane.CHAT else None
        envelope["id"], is_derived = derived or new_message_id(), bool(derived)
    # Replies to a person have an allowance for each of that person's messages, so they do not wait behind others.
    is_reply = cause and frame and lane is Lane.CHAT and not _is_from_bot(frame)
    item = Outgoing(event, envelope, cause if is_reply and cause else lane)
    if is_derived:
        item.renamable = envelope
    return item


def name_cause(envelope: Payload, run: Run | None, own_id: str) -> str | None:
    if not (run and (frame := run.frame) and "group_id" in frame and own_id.startswith("bot-")):
        return None
    if cause := frame.get("target_msg_id") or frame.get("message_id") or frame.get("id"):
        envelope.setdefault("caused_by", cause)
    return envelope.get("caused_by")


def _is_from_bot(frame: Payload) -> bool:
    return frame.get("type") != "webhook" and (sender_of(frame) or "bot-").startswith("bot-")


def _derived_id(envelope: Payload, run: Run, own_id: str) -> str | None:
    delivery, frame = run.delivery, run.delivery.frame
    if not (delivery.name and delivery.pending and frame):
        return None
    said = "" if run.is_answering else repr([envelope.get(key) for key in ("content", "group_id", "to")])
    place = hashlib.blake2b(said.encode(errors="replace"), digest_size=8).hexdigest()
    counts = run.said = run.said or Counter()
    counts[place] += 1
    timestamp = frame.get("cause_timestamp") or frame["timestamp"]
    identity = (own_id, delivery.name, frame["group_id"], frame.get("cause_seq") or frame["seq"], timestamp)
    digest = hashlib.blake2b(repr((identity, run.path, place, counts[place])).encode(), digest_size=6).hexdigest()
    try:
        milliseconds = round(datetime.fromisoformat(timestamp).timestamp() * 1_000)
    except ValueError:  # An imported log may have any text there.
        milliseconds = 0
    return f"{min(max(milliseconds, 0), 10**13 - 1):013d}-{digest}"
