"""The messages that came in a group since the user last looked at it."""

from collections import deque

from meadows.protocol.positions import Position

COUNTED = 1_000


class Unread:
    """It holds positions and not a count, so that it can let go of what a restored backup has undone."""

    def __init__(self) -> None:
        self.messages: deque[Position] = deque(maxlen=COUNTED)
        self.mentions: deque[Position] = deque(maxlen=COUNTED)

    @property
    def badge(self) -> str:
        if not (count := len(self.messages)):
            return ""
        return f"{'@' if self.mentions else ''}{count if count < COUNTED else f'{COUNTED - 1}+'}"

    def add(self, position: Position, *, is_mention: bool) -> None:
        self.messages.append(position)
        if is_mention:
            self.mentions.append(position)

    def rewind(self, seq: int, as_of: str) -> None:
        """Drops what followed `seq` in the history that was known at `as_of`. Younger messages are of the new one."""
        self.messages, self.mentions = (
            deque((each for each in positions if each.seq <= seq or each.timestamp > as_of), COUNTED)
            for positions in (self.messages, self.mentions)
        )
