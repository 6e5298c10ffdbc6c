"""Label routing: one record in, frames out. Live traffic and catch-up both come through here."""

from collections.abc import Callable, Collection, Sequence
from operator import attrgetter
from typing import Any

from meadows.events.labelling import routed_labels
from meadows.events.records import LabelsAssigned
from meadows.protocol import EventName, Message, MessageType
from meadows.protocol.labels import AnyLabel, as_object
from meadows.protocol.room_events import caused_by
from meadows.reader import Served
from meadows.routing import frames
from meadows.routing.connection import Connection
from meadows.routing.rooms import Room
from meadows.routing.subscriptions import Subscription

Match = Callable[[AnyLabel], Sequence[Subscription]]
Hits = dict[Subscription, list[AnyLabel]]
"""The subscriptions that a record matched, each with the labels that it matched."""

_REQUEST = MessageType.RPC_REQUEST
_by_number = attrgetter("number")


def find_hits(room: Room, served: Served, match: Match) -> Hits:
    hits: Hits = {}
    for label in routed_labels(served.record, room.label):
        for subscription in match(label):
            hits.setdefault(subscription, []).append(label)
    if hits and type(served.record) is LabelsAssigned and any(not each.wants_labels for each in hits):
        # These are dropped here, so that a queue's turn or a window's room is not spent on nothing.
        for subscription in _already_served(room, served, [each for each in hits if not each.wants_labels], match):
            del hits[subscription]
    return hits


def deliver(room: Room, served: Served, hits: Hits, match: Match, listeners: Collection[Connection] = ()) -> None:
    """Each connection gets at most one `message`, first. `listeners` get it without having subscribed."""
    record, line = served.record, served.line
    subscriptions = sorted(hits, key=_by_number) if len(hits) > 1 else list(hits)
    readers = [each for each in subscriptions if each.wants_message]
    cause: dict[str, Any] = {}
    if isinstance(record, LabelsAssigned):
        target_id, applied_by = record.target_msg_id, record.applied_by
        have_it = _already_served(room, served, [each for each in readers if each.wants_labels], match)
        if readers := [each for each in readers if each not in have_it]:
            if not (target := served.subject()):
                return
            line, cause = target.line, caused_by(record.seq, record.timestamp)
    elif isinstance(record, Message):
        target_id, applied_by = record.id, record.user_id
        if record.type is _REQUEST:
            for connection in {each.connection for each in subscriptions}:
                connection.answers_owed += 1
    else:
        return

    names: dict[Connection, list[str]] = {}
    for subscription in readers:
        names.setdefault(subscription.connection, []).append(subscription.name)
    for connection, matched in names.items():
        connection.send(frames.message(frames.extended(line, {"subscriptions": matched, **cause})))
    if others := [connection for connection in listeners if connection not in names]:
        others[0].outboxes.broadcast(others, frames.message(line))

    for subscription in subscriptions:
        if subscription.window:
            subscription.window.note(room.id, record.seq)
        if subscription.wants_labels and not subscription.connection.closed:
            labels = hits[subscription]
            payload = {
                "labels": [as_object(label) for label in labels],
                "target_msg_id": target_id,
                "applied_by": "server" if labels[-1] is room.label else applied_by,
                "subscription_name": subscription.name,
                "group_id": room.id,
                "seq": record.seq,
                "timestamp": record.timestamp,
            }
            if served.is_removed:
                payload["removed"] = True
            subscription.connection.emit(EventName.LABEL_ASSIGNED, payload)


def _already_served(room: Room, served: Served, readers: list[Subscription], match: Match) -> set[Subscription]:
    """Those that an earlier label brought this message. It is read from the log, so that a replay agrees."""
    if not readers:
        return set()
    unserved = set(readers)
    for label, timestamp in served.earlier_labels(room.label):
        unserved.difference_update(each for each in match(label) if timestamp is None or timestamp > each.since)
        if not unserved:
            break
    return set(readers) - unserved
