"""Label routing: one record in, frames out. Live traffic and catch-up both come through here."""

from collections.abc import Callable, Collection, Iterator, Sequence
from operator import attrgetter

from meadows.events.records import LabelsAssigned, Record, decode
from meadows.projections import pages
from meadows.projections.addresses import routed_labels
from meadows.projections.timeline import CHAT
from meadows.protocol import EventName, Message, MessageType
from meadows.protocol.labels import AnyLabel, as_object
from meadows.protocol.names import CHAT_TYPES
from meadows.routing import frames
from meadows.routing.connection import Connection
from meadows.routing.rooms import Room
from meadows.routing.subscriptions import Subscription

Match = Callable[[AnyLabel], Sequence[Subscription]]
Hits = dict[Subscription, list[AnyLabel]]
"""The subscriptions that a record matched, each with the labels that it matched."""

_REQUEST = MessageType.RPC_REQUEST
_by_number = attrgetter("number")


def find_hits(room: Room, record: Record, match: Match) -> Hits:
    hits: Hits = {}
    labels: Sequence[AnyLabel]
    if type(record) is Message:
        if record.type in CHAT_TYPES:
            for subscription in match(room.label):
                hits[subscription] = [room.label]
        if not record.labels:
            return hits
        labels = routed_labels(record)
    elif type(record) is LabelsAssigned:
        labels = record.labels
    else:
        return hits
    for label in labels:
        for subscription in match(label):
            hits.setdefault(subscription, []).append(label)
    if hits and type(record) is LabelsAssigned and any(not each.wants_labels for each in hits):
        # Dropped here, so that a queue's turn or a window's room is not spent on nothing.
        for subscription in _already_served(room, record, [s for s in hits if not s.wants_labels], match):
            del hits[subscription]
    return hits


def deliver(
    room: Room, record: Record, line: bytes, hits: Hits, match: Match, audience: Collection[Connection] = ()
) -> None:
    """Each connection gets at most one `message`, first. `audience` gets it without having subscribed."""
    subscriptions = sorted(hits, key=_by_number) if len(hits) > 1 else list(hits)
    readers = [each for each in subscriptions if each.wants_message]
    extra: dict[str, object] = {}
    if isinstance(record, LabelsAssigned):
        target_id, applied_by = record.target_msg_id, record.applied_by
        served = _already_served(room, record, [each for each in readers if each.wants_labels], match)
        if readers := [each for each in readers if each not in served]:
            if not (target := room.group.parent_of(record)):
                return
            line, extra = room.group.stream.line(target), {"cause_seq": record.seq}
            if room.group.is_removed(target, record.seq):
                line = pages.as_removed(line)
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
        connection.send(frames.message(frames.extended(line, {"subscriptions": matched, **extra})))
    if others := [connection for connection in audience if connection not in names]:
        others[0].postbox.broadcast(others, frames.message(line))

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
            }
            subscription.connection.emit(EventName.LABEL_ASSIGNED, payload)


def _already_served(room: Room, record: LabelsAssigned, readers: list[Subscription], match: Match) -> set[Subscription]:
    """Those that an earlier label brought this message. Read from the log, so a replay agrees."""
    if not readers:
        return set()
    unserved = set(readers)
    for label, timestamp in _earlier_labels(room, record):
        unserved.difference_update(each for each in match(label) if timestamp is None or timestamp > each.since)
        if not unserved:
            break
    return set(readers) - unserved


def _earlier_labels(room: Room, record: LabelsAssigned) -> Iterator[tuple[AnyLabel, str | None]]:
    """Cheapest first. A message's own labels have no timestamp: they count for every subscription."""
    group = room.group
    if not (target := group.parent_of(record)):
        return
    if group.timeline.kind(target) == CHAT:
        yield room.label, None
    for seq in group.timeline.annotations.before(record.seq):
        if group.timeline.is_labels(seq) and isinstance(earlier := group.stream.record(seq), LabelsAssigned):
            yield from ((label, earlier.timestamp) for label in earlier.labels)
    if b'"labels"' in (line := group.stream.line(target)) and isinstance(message := decode(line), Message):
        yield from ((label, None) for label in routed_labels(message))
