"""What each format makes of a body."""

from collections.abc import Iterable
from typing import NamedTuple

MESSAGE_CHARS = 40_000
"""Slack cuts a message here too."""


class Summary(NamedTuple):
    format: str
    content: str
    """Markdown."""
    event: str = ""
    """GitHub's event, or an alert group's status."""


def joined(parts: Iterable[str], separator: str = "\n") -> str:
    """Those that are not empty. It stops asking for parts once the message is full, which bounds a body's cost."""
    kept, size = [], 0
    for part in filter(None, parts):
        kept.append(part)
        if (size := size + len(part) + len(separator)) > MESSAGE_CHARS:
            return separator.join(kept)[: MESSAGE_CHARS - 1] + "…"
    return separator.join(kept)
