"""Printing text that others wrote."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With whatever could steer a terminal written out as an escape. Tabs and line feeds stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def log_line(level: str, name: str, message: object) -> str:
    """Later lines are indented, so that none can pass for an entry of its own."""
    return printable(f"[{level}] [{name}] {message}").replace("\n", "\n    ") + "\n"
