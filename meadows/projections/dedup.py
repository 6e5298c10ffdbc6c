"""Which labels a message has. They are read from its own records, so that labels take no memory and no index."""

from collections.abc import Iterable

from meadows.events.labelling import facts
from meadows.events.records import LabelsAssigned
from meadows.projections.group import Group
from meadows.projections.timeline import LABELLED, Place
from meadows.protocol import Message
from meadows.protocol.labels import AnyLabel, LabelIdentity
from meadows.protocol.limits import CROWDED_LABELS

_REMEMBERED_FROM_RECORDS = 4
_REMEMBERED_MESSAGES = 64


class Labelling:
    def __init__(self, message: Message | None = None) -> None:
        self.labels: set[LabelIdentity] = set()
        self.piled_on: dict[str, int] = {}
        """Labels by bot, counted from when the message became crowded."""
        self.records = 0
        self._assigned = 0
        if message:
            self._add(facts(message))

    def fold(self, record: LabelsAssigned) -> None:
        if self._assigned >= CROWDED_LABELS:
            self.piled_on[record.applied_by] = self.piled_on.get(record.applied_by, 0) + len(record.labels)
        self._assigned += len(record.labels)
        self.records += 1
        self._add(record.labels)

    def copy(self) -> "Labelling":
        twin = Labelling()
        vars(twin).update(vars(self), labels=set(self.labels), piled_on=dict(self.piled_on))
        return twin

    def _add(self, labels: Iterable[AnyLabel]) -> None:
        self.labels.update([(each.origin, each.label, each.semver) for each in labels])


class Dedup:
    def __init__(self) -> None:
        self._remembered: dict[tuple[Group, int], Labelling] = {}
        """For the messages with many label records, or each further one would cost reading them all."""

    def of(self, group: Group, message: Place) -> Labelling:
        """The caller may change the result."""
        seqs = group.annotations.labels(message.seq)
        known = self._remembered.pop((group, message.seq), None) if self._remembered else None
        known = known or Labelling(group.message(message) if message.marks & LABELLED else None)
        for seq in seqs[known.records :]:
            if isinstance(record := group.record(group.timeline.place(seq)), LabelsAssigned):
                known.fold(record)
        if len(seqs) < _REMEMBERED_FROM_RECORDS:
            return known
        self._remembered[group, message.seq] = known
        if len(self._remembered) > _REMEMBERED_MESSAGES:
            del self._remembered[next(iter(self._remembered))]
        return known.copy()
