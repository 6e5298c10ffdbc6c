"""The latest form with each answer label. The published page names only that label when it answers."""

import msgspec

from meadows.projections.saved import FORMS_SLOT, Saved, digest
from meadows.protocol import Label, Message
from meadows.protocol.names import CHAT_TYPES

_DECODER = msgspec.msgpack.Decoder(dict[int, int])


class Forms:
    def __init__(self, saved: Saved) -> None:
        self._saved = saved

    def fold(self, message: Message) -> None:
        if message.type in CHAT_TYPES and isinstance(answer := message.form_handling.get("answer_label"), list):
            seqs = self._saved.get(FORMS_SLOT, _DECODER) or {}
            seqs[digest(*map(str, answer[:3]))] = message.seq
            self._saved.put(FORMS_SLOT, seqs)

    def latest(self, answer_label: Label) -> int:
        return (self._saved.get(FORMS_SLOT, _DECODER) or {}).get(digest(*answer_label[:3]), 0)
