"""What the label records of a page or a fetch say about one message."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from meadows.client import Payload
from meadows.protocol import Label


class Assigned(NamedTuple):
    label: Label
    applied_by: str
    timestamp: str
    stands: bool


def assigned_in(records: Iterable[Payload]) -> Iterator[Assigned]:
    """The records are all about one message. The labels in its own envelope are not among these."""
    given: list[tuple[Label, Payload]] = []
    superseded: set[tuple[str, ...]] = set()
    for record in records:
        if record.get("event") == "label_assigned":
            given += [(Label(*map(each.get, Label._fields)), record) for each in record["labels"]]
        elif record.get("event") == "labels_superseded":
            superseded |= {tuple(map(each.get, ("applied_by", *Label._fields[:3]))) for each in record["labels"]}
    for label, record in given:
        yield Assigned(label, by := record["applied_by"], record["timestamp"], (by, *label[:3]) not in superseded)
