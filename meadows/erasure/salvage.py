"""Finding the whole records among damaged bytes."""

import json
import re
from collections.abc import Iterator

from meadows.events.records import Record, decode

_OBJECT_START = re.compile(r'\{\s*"')
_INSIDE_ANOTHER = re.compile(r"\s*[\]},]")
_scan = json.JSONDecoder().raw_decode


def pieces_of(data: bytes) -> Iterator[tuple[bytes, Record | None]]:
    """All the bytes in order: each whole record, and with None what lies before, between and after them."""
    text = data.decode("latin-1")  # Each byte becomes one character, so offsets agree.
    position = taken = 0
    while opening := _OBJECT_START.search(text, position):
        start, position = opening.span()
        try:
            position = _scan(text, start)[1]
            record = decode(data[start:position])
        except (ValueError, RecursionError):
            continue
        # A user's metadata may look like a record, and must never become one.
        if not _is_nested(text, start, position):
            yield data[taken:start], None
            yield data[start:position], record
            taken = position
    yield data[taken:], None


def _is_nested(text: str, start: int, end: int) -> bool:
    """A record that was appended to a torn line may follow a colon too, but at once, and it ends that line."""
    before = text[max(start - 64, 0) : start]
    was_appended = not before[-1:].isspace() and text.startswith(("\n", "\r"), end)
    return bool(_INSIDE_ANOTHER.match(text, end)) or (before.rstrip().endswith((":", "[", ",")) and not was_appended)
