"""Which labels a message has. They are read from its own records, so that labels take no memory and no index."""

from msgspec import Struct

from meadows.events.labelling import facts
from meadows.events.records import LabelsAssigned, LabelsSuperseded, Record
from meadows.projections.group import Group
from meadows.projections.timeline import LABELLED, Place
from meadows.protocol import Message
from meadows.protocol.labels import AppliedLabel
from meadows.protocol.limits import CROWDED_LABELS

_REMEMBERED_FROM_RECORDS = 4
_REMEMBERED_MESSAGES = 64


class Labelling(Struct, gc=False):
    labels: set[tuple[str, str, str, str]] = set()
    """Each with who applied it, or anyone could silence a bot that uses a plain origin by getting there first."""
    piled_on: dict[str, int] = {}
    """Labels by bot, counted from when the message became crowded."""
    records: int = 0
    assigned: int = 0
    superseded: frozenset[AppliedLabel] = frozenset()

    @classmethod
    def of(cls, message: Message) -> "Labelling":
        return cls({(message.user_id, *label[:3]) for label in facts(message)}) if message.labels else cls()

    def fold(self, record: Record) -> None:
        self.records += 1
        if type(record) is not LabelsAssigned:
            self.superseded = self.superseded.union(record.labels if type(record) is LabelsSuperseded else ())
            return
        if self.assigned >= CROWDED_LABELS:
            self.piled_on[record.applied_by] = self.piled_on.get(record.applied_by, 0) + len(record.labels)
        self.assigned += len(record.labels)
        self.labels.update([(record.applied_by, each.origin, each.label, each.semver) for each in record.labels])


class Dedup:
    def __init__(self) -> None:
        self._remembered: dict[tuple[Group, int], Labelling] = {}
        """For the messages with many label records, or each further one would cost reading them all."""

    def of(self, group: Group, message: Place) -> Labelling:
        """The caller may change the result."""
        seqs = group.annotations.labels(message.seq)
        if not seqs and not message.marks & LABELLED:
            return Labelling()
        known = self._remembered.pop((group, message.seq), None) if self._remembered else None
        known = known or (Labelling.of(group.message(message)) if message.marks & LABELLED else Labelling())
        for seq in seqs[known.records :]:
            known.fold(group.record(group.timeline.place(seq)))
        if len(seqs) < _REMEMBERED_FROM_RECORDS:
            return known
        self._remembered[group, message.seq] = known
        if len(self._remembered) > _REMEMBERED_MESSAGES:
            del self._remembered[next(iter(self._remembered))]
        return Labelling(set(known.labels), dict(known.piled_on), known.records, known.assigned, known.superseded)
