"""Label routing: one record in, frames out. Live traffic and catch-up both come through here."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import filterfalse
from operator import attrgetter
from typing import Any

from meadows.events.labelling import ADDRESSED, routed_labels
from meadows.events.records import LabelsAssigned
from meadows.protocol import EventName, Label, Message
from meadows.protocol.labels import AnyLabel, as_object
from meadows.protocol.room_events import caused_by
from meadows.reader import Served
from meadows.routing import frames
from meadows.routing.connection import Connection
from meadows.routing.room import Room
from meadows.routing.subscriptions import Subscription

Match = Callable[[AnyLabel], Sequence[Subscription]]
Hits = dict[Subscription, list[AnyLabel]]
"""The subscriptions that a record matched, each with the labels that it matched."""
Notes = Mapping[Connection, Mapping[str, Any]]
"""More fields for the `message` that some connections get."""

_by_number = attrgetter("number")
_wants_labels = attrgetter("wants_labels")
_wants_message = attrgetter("wants_message")


def find_hits(room: Room, served: Served, match: Match) -> Hits:
    hits: Hits = {}
    for label in routed_labels(served.record, room.label):
        for subscription in match(label):
            hits.setdefault(subscription, []).append(label)
    if type(served.record) is Message:
        if served.record.type in ADDRESSED and not all(map(_wants_message, hits)):
            _drop_borrowed_origins(served.record, hits, match)
    elif not all(map(_wants_labels, hits)):
        # These are dropped here, so that a queue's turn or a window's room is not spent on nothing.
        for subscription in _already_served(room, served, [each for each in hits if not each.wants_labels], match):
            del hits[subscription]
    return hits


def deliver(
    room: Room,
    served: Served,
    hits: Hits,
    match: Match,
    listeners: Collection[Connection] = (),
    notes: Notes | None = None,
) -> None:
    """Each connection gets at most one `message`, first. `listeners` get it without having subscribed."""
    record, line = served.record, served.line
    subscriptions = sorted(hits, key=_by_number) if len(hits) > 1 else hits
    readers: Iterable[Subscription] = filter(_wants_message, subscriptions)
    cause: dict[str, Any] = {}
    if type(record) is Message:
        target_id, applied_by = record.id, record.user_id
    elif type(record) is LabelsAssigned:
        target_id, applied_by = record.target_msg_id, record.applied_by
        if readers := list(readers):
            have_it = _already_served(room, served, list(filter(_wants_labels, readers)), match)
            readers = [each for each in readers if each not in have_it]
        if readers:
            if not (target := served.subject()):
                return
            line, cause = target.line, caused_by(record.seq, record.timestamp)
            if record.backfill:
                cause["backfill"] = True
    else:
        return

    names: dict[Connection, list[str]] = {}
    for subscription in readers:
        names.setdefault(subscription.connection, []).append(subscription.name)
    for connection, matched in names.items():
        fields = {"subscriptions": matched, **cause}
        if notes:
            fields.update(notes.get(connection, ()))
        connection.send(frames.message_with(line, fields))
    if listeners and (others := list(filterfalse(names.__contains__, listeners))):
        others[0].outboxes.broadcast(others, frames.new_message(line))

    for subscription in subscriptions:
        if subscription.window:
            subscription.window.note(room.id, record.seq)
        if subscription.wants_labels and not subscription.connection.closed:
            labels = hits[subscription]
            payload = {
                "labels": list(map(as_object, labels)),
                "target_msg_id": target_id,
                "applied_by": "server" if labels[-1] is room.label else applied_by,
                "subscription_name": subscription.name,
                "group_id": room.id,
                "seq": record.seq,
                "timestamp": record.timestamp,
            }
            if type(record) is Message and record.type in ADDRESSED:
                payload["address"] = True
            elif type(record) is LabelsAssigned and record.backfill:
                payload["backfill"] = True
            if served.is_removed:
                payload["removed"] = True
            subscription.connection.emit(EventName.LABEL_ASSIGNED, payload)


def _drop_borrowed_origins(message: Message, hits: Hits, match: Match) -> None:
    """Anyone can address a message to any origin. Who gets the label alone would take it for that origin's word."""

    def is_misleading(label: AnyLabel, subscription: Subscription) -> bool:
        if label.origin in (message.user_id, subscription.connection.claims.sub):
            return False
        as_senders = Label(message.user_id, label.label, label.semver, label.metadata)
        return label.origin.startswith(("bot-", "user-")) and subscription not in match(as_senders)

    for subscription in [each for each in hits if not each.wants_message]:
        hits[subscription] = [label for label in hits[subscription] if not is_misleading(label, subscription)]
        if not hits[subscription]:
            del hits[subscription]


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
