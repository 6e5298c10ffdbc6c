"""Which labels each message has, and how many each bot has piled on a crowded one."""

from array import array
from collections import Counter
from collections.abc import Sequence

from meadows.protocol.labels import AnyLabel
from meadows.protocol.limits import CROWDED_LABELS


class Dedup:
    def __init__(self, first_seq: int) -> None:
        self.labelled: dict[tuple[str, str, str, int], int] = {}
        """By label and stretch of 256 seqs, a bit for each message there that has the label."""
        self.piled_on: Counter[tuple[int, str]] = Counter()
        """Labels by message and bot, counted only once the message is crowded, to spare memory."""
        self._first_seq = first_seq
        self._totals = array("I")

    def has(self, label: AnyLabel, seq: int) -> bool:
        return bool(self.labelled.get((label.origin, label.label, label.semver, seq >> 8), 0) >> (seq & 255) & 1)

    def add(self, labels: Sequence[AnyLabel], seq: int) -> None:
        labelled = self.labelled
        for label in labels:
            key = (label.origin, label.label, label.semver, seq >> 8)
            labelled[key] = labelled.get(key, 0) | 1 << (seq & 255)

    def remove(self, labels: Sequence[AnyLabel], seq: int) -> None:
        for label in labels:
            key = (label.origin, label.label, label.semver, seq >> 8)
            if bits := self.labelled.pop(key, 0) & ~(1 << (seq & 255)):
                self.labelled[key] = bits

    def count(self, seq: int, bot: str, labels: int) -> None:
        at = seq - self._first_seq
        if at >= len(self._totals):
            self._totals.frombytes(bytes(self._totals.itemsize * (at - len(self._totals) + 1 + at // 16)))
        if self._totals[at] >= CROWDED_LABELS:
            self.piled_on[seq, bot] += labels
        self._totals[at] += labels

    def uncount(self, seq: int, bot: str, labels: int) -> None:
        at = seq - self._first_seq
        self._totals[at] -= labels
        if self._totals[at] >= CROWDED_LABELS:
            self.piled_on[seq, bot] -= labels
