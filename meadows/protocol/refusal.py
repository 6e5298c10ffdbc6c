"""The one way to say no."""

from typing import Any


class Refusal(Exception):
    """A request that was turned down: `code` is for programs, `error` says what to do about it."""

    def __init__(self, code: str, error: str, **details: Any) -> None:
        super().__init__(error)
        self.code = code
        self.error = error
        self.details = details

    def payload(self) -> dict[str, Any]:
        return {"code": self.code, "error": self.error, **self.details}


def shown(value: object) -> str:
    """A user's value as it may appear in an error or a log line: quoted, escaped and short."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."
