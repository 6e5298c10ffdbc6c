"""Which of a message's labels are facts about it, and which only say where it should go."""

from collections.abc import Sequence

from meadows.protocol import Label, Message, MessageType

_ADDRESSED = frozenset({MessageType.RPC_REQUEST, MessageType.FORM_SUBMISSION})


def facts(message: Message) -> Sequence[Label]:
    """The labels that must be the sender's own and that enter the dedup index."""
    return () if message.type in _ADDRESSED else routed_labels(message)


def routed_labels(message: Message) -> Sequence[Label]:
    """All but a form's answer label, which is routed on its submissions instead."""
    if message.metadata and message.type not in _ADDRESSED:
        answer = message.form_handling.get("answer_label")
        return [label for label in message.labels if list(label[:3]) != answer]
    return message.labels
