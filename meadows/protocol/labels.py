"""Labels: facts about messages. Envelopes carry them as arrays, everything else as objects."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from meadows.protocol.names import MessageKind

LabelIdentity = tuple[str, str, str]


class Label(NamedTuple):
    """The first three fields are the identity; `metadata` only enriches it."""

    origin: str
    label: str
    semver: str
    metadata: dict[str, Any] | None = None

    def __str__(self) -> str:
        return f"{self.origin}:{self.label}@{self.semver}"


class LabelObject(Struct, gc=False):
    origin: str
    label: str
    semver: str
    metadata: dict[str, Any] | None = None


class AppliedLabel(Struct, frozen=True, gc=False):
    """One label on one message. Two identities may each apply the same."""

    applied_by: str
    origin: str
    label: str
    semver: str


AnyLabel = Label | LabelObject

RESERVED_ORIGINS = frozenset({"meadows", "system"})
FORM_LABEL = Label("meadows", MessageKind.INTERACTIVE_FORM.value, "1.0.0")


def room_label(group_id: str) -> Label:
    return Label("meadows", f"room:{group_id}", "1.0.0")


def as_object(label: AnyLabel) -> LabelObject:
    return LabelObject(*label) if isinstance(label, Label) else label


def as_array(label: AnyLabel) -> Label:
    return label if isinstance(label, Label) else Label(label.origin, label.label, label.semver, label.metadata)


def request_id_of(labels: Iterable[AnyLabel]) -> str | None:
    """The id that ties an RPC response to its request."""
    for label in labels:
        if (metadata := label.metadata) and (request_id := metadata.get("request_id")) not in (None, ""):
            return str(request_id)
    return None
