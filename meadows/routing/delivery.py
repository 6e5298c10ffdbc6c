"""Label routing: one record in, frames out. Live traffic and catch-up both come through here."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import filterfalse
from operator import attrgetter
from typing import Any

from msgspec import Struct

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


class _Labels(Struct, omit_defaults=True, gc=False):
    """The payload of `label_assigned`."""

    labels: Sequence[AnyLabel]
    target_msg_id: str
    applied_by: str
    subscription_name: str
    group_id: str
    seq: int
    timestamp: str
    address: bool = False
    backfill: bool = False
    removed: bool = False


def find_hits(room: Room, served: Served, match: Match) -> Hits:
    hits: Hits = {}
    record = served.record
    for label in routed_labels(record, room.label):
        for subscription in match(label):
            if subscription in hits:
                hits[subscription].append(label)
            else:
                hits[subscription] = [label]
    if not hits:
        return hits
    if type(record) is Message:
        if record.type in ADDRESSED and not all(map(_wants_message, hits)):
            _drop_borrowed_origins(record, hits, match)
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
    record, subscriptions = served.record, sorted(hits, key=_by_number) if len(hits) > 1 else hits
    readers = _due_their_target(room, served, subscriptions, match) if type(record) is LabelsAssigned else subscriptions
    names: dict[Connection, list[str]] = {}
    for subscription in readers:
        if subscription.wants_message:
            names.setdefault(subscription.connection, []).append(subscription.name)
    if names:
        _send_message(served, names, notes)
    if listeners and (others := list(filterfalse(names.__contains__, listeners))):
        others[0].outboxes.broadcast(others, frames.new_message(served.line))
    for subscription in subscriptions:
        if subscription.window:
            subscription.window.note(room.id, record.seq)
        if subscription.wants_labels and not subscription.connection.closed:
            labels = hits[subscription]
            if type(record) is Message:
                applied_by = "server" if labels[-1] is room.label else record.user_id
                frame = _Labels(
                    list(map(as_object, labels)),
                    record.id,
                    applied_by,
                    subscription.name,
                    room.id,
                    record.seq,
                    record.timestamp,
                    record.type in ADDRESSED,
                )
            else:
                assert type(record) is LabelsAssigned
                frame = _Labels(
                    labels,
                    record.target_msg_id,
                    record.applied_by,
                    subscription.name,
                    room.id,
                    record.seq,
                    record.timestamp,
                    False,
                    record.backfill,
                )
            frame.removed = served.is_removed
            subscription.connection.send(frames.event(EventName.LABEL_ASSIGNED, frame))


def _due_their_target(room: Room, served: Served, hit: Iterable[Subscription], match: Match) -> list[Subscription]:
    """Those that a label record brings its message."""
    readers = list(filter(_wants_message, hit))
    have_it = _already_served(room, served, list(filter(_wants_labels, readers)), match) if readers else None
    return list(filterfalse(have_it.__contains__, readers)) if have_it else readers


def _send_message(served: Served, names: dict[Connection, list[str]], notes: Notes | None) -> None:
    record, line, cause = served.record, served.line, None
    if type(record) is LabelsAssigned:
        if not (target := served.subject()):
            return
        line, cause = target.line, caused_by(record.seq, record.timestamp)
        if record.backfill:
            cause["backfill"] = True
    for connection, matched in names.items():
        fields = {"subscriptions": matched, **cause} if cause else {"subscriptions": matched}
        if notes:
            fields.update(notes.get(connection, ()))
        connection.send(frames.extended(frames.MESSAGE_PREFIX, line, fields))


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
