"""`Model`: which language model to ask, and where."""

import math
import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Self
from urllib.parse import urlsplit

from meadows.bot.llm.replies import ModelError, ToolCall
from meadows.client import Payload
from meadows.protocol import Refusal
from meadows.protocol.extras import require_extra

_TIMEOUT_SECONDS = 60.0


@dataclass(frozen=True)
class Model:
    """One on an OpenAI-compatible endpoint. `timeout` is the seconds that it may stay silent."""

    url: str
    name: str
    key: str = field(default="", repr=False)
    timeout: float = _TIMEOUT_SECONDS

    def __post_init__(self) -> None:
        try:
            require_extra("llm", "openai", "A language model")
        except Refusal as refusal:
            raise ModelError(refusal.error) from None
        import_module("meadows.bot.llm.endpoint")  # It is slow, and better done before the first question.

    @classmethod
    def from_environment(cls) -> Self:
        """There is no default, and no other program's setting is used, so that no text leaves unasked."""
        url, name, key, timeout = (
            os.environ.get(f"MEADOWS_LLM_{each}", "").strip() for each in ("URL", "MODEL", "KEY", "TIMEOUT")
        )
        if not (url and name):
            raise ModelError("No model is set. Start this bot with `MEADOWS_LLM_URL` and `MEADOWS_LLM_MODEL`.")
        if not _is_address(url):
            raise ModelError("`MEADOWS_LLM_URL` is not an address. Write it like `http://localhost:11434/v1`.")
        if not (key.isascii() and key.isprintable()):
            raise ModelError("`MEADOWS_LLM_KEY` has a character that no key has. Copy it again.")
        try:
            seconds = float(timeout or _TIMEOUT_SECONDS)
        except ValueError:
            seconds = 0
        if not 0 < seconds < math.inf:
            raise ModelError("`MEADOWS_LLM_TIMEOUT` must be a number of seconds, such as 60.")
        return cls(url, name, key, seconds)

    def stream(self, turns: Sequence[Payload], tools: Sequence[Payload] = ()) -> AsyncIterator[str | ToolCall]:
        """The reply's text as it comes, and then the calls that it asks for. Raises ModelError."""
        from meadows.bot.llm.endpoint import Endpoint

        return Endpoint(self.url, self.key, self.timeout).stream(self.name, turns, tools)

    async def answer(self, prompt: str) -> str:
        """The whole reply to one prompt. Raises ModelError."""
        pieces = self.stream([{"role": "user", "content": prompt}])
        return "".join([piece async for piece in pieces if isinstance(piece, str)])


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable())
    except ValueError:
        return False
