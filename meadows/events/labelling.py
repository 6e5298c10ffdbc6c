"""Which labels a record is routed on, and which of them are facts about a message."""

from collections.abc import Iterable, Sequence

from meadows.events.records import LabelsAssigned, LabelsSuperseded, Record
from meadows.protocol import Label, Message, MessageType
from meadows.protocol.labels import AnyLabel, AppliedLabel, as_array
from meadows.protocol.names import CHAT_TYPES

ADDRESSED = frozenset({MessageType.RPC_REQUEST, MessageType.FORM_SUBMISSION})
"""The labels on these are addresses."""


def routed_labels(record: Record, room_label: Label) -> Sequence[AnyLabel]:
    """What subscriptions are matched against. Only a chat message has its room's label."""
    if type(record) is not Message:
        return record.labels if type(record) is LabelsAssigned else ()
    if record.type not in CHAT_TYPES:
        return own_labels(record)
    return (room_label, *own_labels(record)) if record.labels else (room_label,)


def own_labels(message: Message) -> Sequence[Label]:
    """All but a form's answer label, which is routed on the form's answers instead."""
    if message.metadata and message.type not in ADDRESSED:
        answer = message.form_handling.get("answer_label")
        return [label for label in message.labels if list(label[:3]) != answer]
    return message.labels


def facts(message: Message) -> Sequence[Label]:
    """The labels that say something about the message. Those on a request or an answer only say where it goes."""
    return () if message.type in ADDRESSED else own_labels(message)


def standing_labels(message: Message, later: Iterable[Record]) -> list[Label]:
    """A message's own and those that these records have assigned, less those that they have superseded."""
    standing = {AppliedLabel(message.user_id, *each[:3]): each for each in facts(message)}
    for record in later:
        if isinstance(record, LabelsAssigned):
            for each in map(as_array, record.labels):
                standing.setdefault(AppliedLabel(record.applied_by, *each[:3]), each)
        elif isinstance(record, LabelsSuperseded):
            for applied in record.labels:
                standing.pop(applied, None)
    return list(standing.values())
