"""Printing text that others wrote."""

import re

from meadows.protocol.text import printable


def printable_lines(text: str) -> str:
    """Line feeds and tabs stay as they are."""
    return re.sub(r"[^\n\t]+", lambda part: printable(part[0]), text)


def log_line(level: str, name: str, message: object) -> str:
    """Later lines are indented, so that none can pass for an entry of its own."""
    return printable_lines(f"[{level}] [{name}] {message}").replace("\n", "\n    ") + "\n"
