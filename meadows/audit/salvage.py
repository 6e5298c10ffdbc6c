"""Finding the whole records among damaged bytes."""

import json
import re
from typing import NamedTuple

from meadows.events.records import Record, decode

_OBJECT_START = re.compile(r'\{\s*"')
_INSIDE_ANOTHER = re.compile(r"\s*[\]},]")
_SEPARATORS = b" \t\r\n\xef\xbb\xbf"  # files joined with `cat` have byte-order marks in the middle
_scan = json.JSONDecoder().raw_decode


class Found(NamedTuple):
    start: int
    end: int
    record: Record


def split_records(data: bytes) -> tuple[list[Found], list[bytes]]:
    """The records, and the remains before, between and after them: one more of those than of records."""
    text = data.decode("latin-1")  # a character for each byte, so that offsets agree
    found: list[Found] = []
    remains: list[bytes] = []
    position = taken = 0
    while opening := _OBJECT_START.search(text, position):
        start = opening.start()
        try:
            position = _scan(text, start)[1]
        except (ValueError, RecursionError):
            position = start + 1
            continue
        try:
            record = decode(data[start:position])
        except ValueError:
            continue
        # A user's metadata may look like a record, and must never become one.
        if not _is_nested(text, start, position):
            found.append(Found(start, position, record))
            remains.append(data[taken:start])
            taken = position
    remains.append(data[taken:])
    return found, [each if each.strip(_SEPARATORS) else b"" for each in remains]


def _is_nested(text: str, start: int, end: int) -> bool:
    """A record that was appended to a torn line may follow a colon too, but at once, and it ends that line."""
    before = text[max(start - 64, 0) : start]
    was_appended = not before[-1:].isspace() and text.startswith(("\n", "\r"), end)
    return bool(_INSIDE_ANOTHER.match(text, end)) or (before.rstrip().endswith((":", "[", ",")) and not was_appended)
