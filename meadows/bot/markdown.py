"""Putting people's text into a message, which is Markdown."""

import re

from meadows.protocol.refusal import shown

_MARK = re.compile(
    r"""[\\`*\[\]<>~|&]
    | (?<![^\W_])_ | _(?![^\W_])  # Inside a word it is no emphasis.
    | :(?=//)                     # A bare link would take the backslashes in it for its own.
    | ^[-+=\#@:]                  # These begin a list, a heading, a command or a table's rule.
    """,
    re.MULTILINE | re.VERBOSE,
)
_NUMBERED = re.compile(r"^([0-9]+)([.)])", re.MULTILINE)
_INDENT = re.compile(r"^[ \t]", re.MULTILINE)


def escape_markdown(text: object) -> str:
    """Text that reads as it was written: `2*3*4` keeps its stars, and it starts no list, link or command."""
    marked = _MARK.sub(r"\\\g<0>", re.sub(r"\r\n?", "\n", str(text)))
    return _INDENT.sub(lambda space: f"&#{ord(space[0])};", _NUMBERED.sub(r"\1\\\2", marked))


def shown_in_markdown(value: object) -> str:
    return escape_markdown(shown(value))
