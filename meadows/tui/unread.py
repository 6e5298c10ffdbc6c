"""The messages that came in a group since the user last looked at it."""

from collections import deque

COUNTED = 1_000


class Unread:
    """It holds seqs and not a count, so that it can let go of what a restored backup has undone."""

    def __init__(self) -> None:
        self._messages: deque[int] = deque(maxlen=COUNTED)
        self.mentions: deque[int] = deque(maxlen=COUNTED)

    @property
    def badge(self) -> str:
        if not (count := len(self._messages)):
            return ""
        return f"{'@' if self.mentions else ''}{count if count < COUNTED else f'{COUNTED - 1}+'}"

    def add(self, seq: int, *, is_mention: bool) -> None:
        self._messages.append(seq)
        if is_mention:
            self.mentions.append(seq)

    def drop_after(self, seq: int) -> None:
        for seqs in (self._messages, self.mentions):
            while seqs and seqs[-1] > seq:
                seqs.pop()
