"""One streamed chat completion through the `openai` library, with each way that it fails put in plain words."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import openai
from openai.types.chat import ChatCompletionChunk

from meadows.bot.llm.replies import ModelError, ToolCall
from meadows.client import Payload, credentials
from meadows.protocol import limits
from meadows.protocol.text import printable

logger = logging.getLogger("meadows.llm")

_LONGEST_REPLY = 10
"""In timeouts, for an endpoint that never falls silent and never ends."""
_SENT_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_ADVICE = {
    400: "It may not take tools, or so long a conversation.",
    401: "Check `MEADOWS_LLM_KEY`.",
    403: "Check `MEADOWS_LLM_KEY`.",
    404: "Check `MEADOWS_LLM_URL` and `MEADOWS_LLM_MODEL`.",
    429: "It is busy or out of credit. Try again later.",
}
_BROKEN_OFF = "The model broke off before it had finished."
_DECLINED = "The model declined to answer."
_TOO_LONG = "The model stopped at the limit of an answer's length."


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)
    timeout: float

    async def stream(
        self, model: str, turns: Sequence[Payload], tools: Sequence[Payload]
    ) -> AsyncIterator[str | ToolCall]:
        reply, clock = _Reply(), asyncio.get_running_loop().time
        last_moment = clock() + _LONGEST_REPLY * self.timeout
        try:
            async with self._client() as client:
                async with asyncio.timeout(self.timeout):
                    chunks = await client.chat.completions.create(
                        model=model, messages=cast(Any, turns), tools=cast(Any, tools or openai.omit), stream=True
                    )
                reply.has_begun = True
                async with chunks:
                    while True:
                        async with asyncio.timeout_at(min(clock() + self.timeout, last_moment)):
                            chunk = await anext(chunks, None)
                        if chunk is None:
                            break
                        if text := reply.take(chunk):
                            yield text
        except (TimeoutError, openai.APITimeoutError):
            if clock() >= last_moment:
                raise ModelError(f"The model had not finished after {_LONGEST_REPLY * self.timeout:g} s.") from None
            raise ModelError(f"The model is too slow: it said nothing for {self.timeout:g} s.") from None
        except (openai.APIError, ValueError, TypeError, AttributeError) as error:  # The library checks no chunk.
            logger.warning("The model failed: %s", printable(self._without_key(f"{error} {error.__cause__ or ''}")))
            raise ModelError(_explained(error, reply.has_begun)) from None
        for call in reply.finish():
            yield call

    def _client(self) -> openai.AsyncOpenAI:
        """It follows no redirect, so the text goes only where it was meant to. Nor does it retry: a person waits."""
        http = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            trust_env=False,
            proxy=credentials.proxy_for(self.url),
            event_hooks={"request": [self._set_headers]},
        )
        return openai.AsyncOpenAI(base_url=self.url, api_key="unused", max_retries=0, timeout=None, http_client=http)

    async def _set_headers(self, request: Any) -> None:
        """The library adds headers from `OPENAI_...` variables, which were meant for another endpoint."""
        for name in [name for name in request.headers if name not in _SENT_HEADERS]:
            del request.headers[name]
        if self.key:
            request.headers["authorization"] = f"Bearer {self.key}"

    def _without_key(self, text: str) -> str:
        return (text.replace(self.key, "[key]") if self.key else text)[:1_000]


class _Reply:
    def __init__(self) -> None:
        self.has_begun = False
        self._calls: dict[object, ToolCall] = {}
        self._chars = 0
        self._has_text = False
        self._ending: str | None = None

    def take(self, chunk: ChatCompletionChunk) -> str:
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        self._ending = choice.finish_reason or self._ending
        if not (delta := choice.delta):
            return ""
        if delta.refusal:
            raise ModelError(_DECLINED)
        for part in delta.tool_calls or ():
            # Some endpoints send each call whole, and number none of them.
            call = self._calls.setdefault(len(self._calls) if part.index is None else part.index, ToolCall())
            call.id = part.id or call.id or f"call{len(self._calls):05}"
            if part.function:
                call.name = part.function.name or call.name
                call.arguments += part.function.arguments or ""
                self._chars += len(part.function.arguments or "")
        text = delta.content or ""
        self._has_text = self._has_text or bool(text.strip())
        self._chars += len(text)
        if self._chars > limits.CONTENT_CHARS:
            raise ModelError(_TOO_LONG)
        return text

    def finish(self) -> list[ToolCall]:
        if self._ending is None:
            raise ModelError(_BROKEN_OFF)
        if self._ending in ("length", "content_filter"):
            raise ModelError(_TOO_LONG if self._ending == "length" else _DECLINED)
        if not (self._has_text or self._calls):
            raise ModelError("The model gave an empty answer.")
        return list(self._calls.values())


def _explained(error: Exception, has_begun: bool) -> str:
    if isinstance(error, openai.APIStatusError):
        advice = _ADVICE.get(error.status_code, "The bot's log says why.")
        return f"The model's endpoint refused, with status {error.status_code}. {advice}"
    if has_begun:
        return _BROKEN_OFF
    return "The model's endpoint cannot be reached. Check that it runs, and `MEADOWS_LLM_URL`."
