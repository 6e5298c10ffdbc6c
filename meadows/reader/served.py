"""What the reader hands to routing."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from msgspec import Struct

from meadows.events.labelling import routed_labels
from meadows.events.records import GroupCreated, LabelsAssigned, Record
from meadows.projections.group import Group
from meadows.projections.timeline import LABELLED, REMOVED, UNLISTED, Place
from meadows.protocol.labels import AnyLabel, Label
from meadows.reader.audience import Audience, audience_of
from meadows.reader.presenting import Presenter


class GroupFacts(Protocol):
    """A group at the committed position, without any way to its records."""

    @property
    def id(self) -> str: ...
    @property
    def created(self) -> GroupCreated: ...
    @property
    def members(self) -> Mapping[str, str]: ...
    @property
    def last_seq(self) -> int: ...


class Served(Struct, gc=False):
    """One record as it may go out, decoded and encoded. Live routing and catch-up are both given these."""

    group_id: str
    record: Record
    line: bytes
    audience: Audience
    _marks: int
    _group: Group
    _presenter: Presenter

    @classmethod
    def read(cls, group: Group, place: Place, presenter: Presenter) -> "Served":
        record, line = presenter.read(group, place)
        return cls(
            group.id, record, line, audience_of(group, place.seq, place.marks, record), place.marks, group, presenter
        )

    @property
    def group(self) -> GroupFacts:
        return self._group

    @property
    def is_removed(self) -> bool:
        """True for a removed message, and for labels on one."""
        return bool(self._marks & REMOVED)

    def subject(self) -> "Served | None":
        """The message that this record annotates, or the reaction that it takes back."""
        group = self._group
        if not (seq := group.timeline.subject(self.record.seq)):
            return None
        return Served.read(group, group.timeline.place(seq), self._presenter)

    def earlier_labels(self, room_label: Label) -> Iterator[tuple[AnyLabel, str | None]]:
        """For a label record: what its message was routed on before, cheapest first, with the time of each.

        The labels that came with the message itself have no time.
        """
        group = self._group
        if not (seq := group.timeline.subject(self.record.seq)):
            return
        message = group.timeline.place(seq)
        if not message.kind & UNLISTED:
            yield room_label, None
        for earlier in reversed(group.annotations.labels(seq)):
            if earlier < self.record.seq:
                record = self._presenter.read(group, group.timeline.place(earlier))[0]
                if isinstance(record, LabelsAssigned):
                    yield from ((label, record.timestamp) for label in record.labels)
        if message.marks & LABELLED or message.kind & UNLISTED:
            own = routed_labels(self._presenter.read(group, message)[0], room_label)
            yield from ((label, None) for label in own)
