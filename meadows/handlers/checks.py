"""The rules for ids, content, labels and metadata, wherever they come in."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from meadows.jsonlogic.versions import is_version
from meadows.protocol import FORM_LABEL, Label, Refusal, limits
from meadows.protocol.envelope import form_handling_in
from meadows.protocol.labels import RESERVED_ORIGINS, AnyLabel, as_array
from meadows.protocol.refusal import shown

_MESSAGE_ID = re.compile(r"[0-9]{13}-[0-9a-f]{12}")


def check_message_id(message_id: str) -> None:
    if not _MESSAGE_ID.fullmatch(message_id):
        raise Refusal(
            "invalid_id",
            f"{shown(message_id)} is not a message id: 13 digits of milliseconds, '-', 12 lower-case hex "
            "digits. Leave it out to have one made.",
        )


def check_content(content: str, *, may_be_empty: bool = False) -> None:
    if len(content) > limits.CONTENT_CHARS:
        raise Refusal("content_too_large", f"Content may hold {limits.CONTENT_CHARS:,} characters. Split it up.")
    if (not content or content.isspace()) and not may_be_empty:
        raise Refusal("content_required", "The message is empty. Give it some content.")


def checked_labels(sent: Sequence[AnyLabel]) -> tuple[Label, ...]:
    """Well-formed labels, the first of each identity."""
    if len(sent) > limits.LABELS_PER_EVENT:
        raise Refusal("too_large", f"One event may carry at most {limits.LABELS_PER_EVENT} labels. Send fewer.")
    labels: dict[tuple[str, str, str], Label] = {}
    for each in sent:
        label = each if type(each) is Label else as_array(each)
        origin, name, version, metadata = label
        if not (0 < len(origin) <= limits.NAME_CHARS and 0 < len(name) <= limits.NAME_CHARS):
            raise Refusal("invalid_label", f"A label's origin and name need 1 to {limits.NAME_CHARS} characters.")
        if len(version) > limits.NAME_CHARS or not is_version(version):
            raise Refusal("invalid_label", f"{shown(version)} is not SemVer. Write three numbers, like 1.0.0.")
        if origin in RESERVED_ORIGINS and label[:3] != FORM_LABEL[:3]:
            raise Refusal("reserved_origin", f"The origin {origin} is the server's. Use your own id as origin.")
        if metadata and is_longer(metadata, limits.LABEL_METADATA_CHARS):
            raise Refusal(
                "too_large",
                f"A label's metadata may hold at most {limits.LABEL_METADATA_CHARS:,} characters of JSON. Send less.",
            )
        labels.setdefault((origin, name, version), label)
    return tuple(labels.values())


def is_longer(value: object, characters: int) -> bool:
    """As JSON."""
    return len(encoded := msgspec.json.encode(value)) > characters and len(encoded.decode()) > characters


def check_origins(facts: Iterable[Label], sender_id: str) -> None:
    """Or anyone could state a fact in another's name."""
    for label in facts:
        if label.origin != sender_id and label.origin.startswith(("bot-", "user-")):
            raise Refusal(
                "foreign_origin",
                f"The origin {shown(label.origin)} is someone else's. Use {shown(sender_id)}.",
            )


def answer_label_in(handling: dict[str, Any]) -> Label | None:
    if (written := handling.get("answer_label")) is None:
        return None
    try:
        return checked_labels([msgspec.convert(written, AnyLabel)])[0]
    except msgspec.ValidationError:
        raise Refusal("invalid_label", "Write answer_label as [origin, label, semver].") from None


def sanitised(metadata: dict[str, Any]) -> dict[str, Any] | None:
    """Under `meadows` only `form_handling` is kept. Other keys are the sender's business."""
    kept = {key: value for key, value in metadata.items() if key != "meadows"}
    if handling := form_handling_in(metadata):
        if answer := answer_label_in(handling):
            handling = {**handling, "answer_label": list(answer[:3])}
        kept["meadows"] = {"form_handling": handling}
    return kept or None
