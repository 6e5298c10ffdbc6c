"""What hangs on each message: its labels, the reactions that stand, its changes, and the messages that follow it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from meadows.projections.blocks import IN_BLOCK, Blocks
from meadows.projections.saved import digest


class Annotations:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks

    def add_labels(self, message: int, seq: int, user_id: str) -> None:
        block = self._blocks.to_change(message)
        block.labels.setdefault(message, []).append(seq)
        block.labellers[message & IN_BLOCK] |= _bit_of(user_id)

    def may_have_labelled(self, message: int, user_id: str) -> bool:
        return bool(self._blocks.of(message).labellers[message & IN_BLOCK] & _bit_of(user_id))

    def add_reaction(self, message: int, user_id: str, emoji: str, seq: int) -> None:
        self._blocks.to_change(message).reactions.setdefault(message, {})[digest(user_id, emoji)] = seq

    def take_back_reaction(self, message: int, user_id: str, emoji: str, seq: int) -> None:
        standing = self._blocks.to_change(message).reactions.get(message)
        if standing and standing.get(key := digest(user_id, emoji)) == seq:
            del standing[key]

    def add_removal(self, message: int, seq: int) -> None:
        self._blocks.to_change(message).removals.setdefault(message, seq)

    def add_change(self, message: int, seq: int) -> None:
        self._blocks.to_change(message).changes[message] = seq

    def add_closing(self, form: int, seq: int) -> None:
        self._blocks.to_change(form).closings.setdefault(form, seq)

    def add_answer(self, form: int, user_id: str, seq: int) -> None:
        self._blocks.to_change(form).answers.setdefault(form, {})[digest(user_id)] = seq

    def add_follower(self, message: int, seq: int) -> None:
        self._blocks.to_change(message).followers.setdefault(message, []).append(seq)

    def labels(self, message: int) -> Sequence[int]:
        """The label records, oldest first."""
        return self._blocks.of(message).labels.get(message, ())

    def labels_and_reactions(self, message: int, most: int) -> Sequence[int]:
        """The label records and the reactions that stand, at most so many of each."""
        block = self._blocks.of(message)
        labels, standing = block.labels.get(message, ())[:most], block.reactions.get(message)
        return (*labels, *islice(standing.values(), most)) if standing else labels

    def reaction(self, message: int, user_id: str, emoji: str) -> int:
        """The seq of that reaction if it stands, or else 0."""
        standing = self._blocks.of(message).reactions.get(message)
        return standing.get(digest(user_id, emoji), 0) if standing else 0

    def removal(self, message: int) -> int:
        return self._blocks.of(message).removals.get(message, 0)

    def change(self, message: int) -> int:
        """The latest edit of a message, or the latest result of an answer."""
        return self._blocks.of(message).changes.get(message, 0)

    def closing(self, form: int) -> int:
        return self._blocks.of(form).closings.get(form, 0)

    def answer(self, form: int, user_id: str) -> int:
        return self._blocks.of(form).answers.get(form, {}).get(digest(user_id), 0)

    def followers(self, message: int) -> Sequence[int]:
        """Oldest first."""
        return self._blocks.of(message).followers.get(message, ())


@lru_cache(1_024)
def _bit_of(user_id: str) -> int:
    return 1 << digest(user_id) % 32
