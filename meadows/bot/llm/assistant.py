"""`Assistant`: a model's answer to a mention, with the conversation as context and the hub's services as tools."""

from collections.abc import AsyncIterator, Collection

import msgspec

from meadows.bot.anybot import AnyBot
from meadows.bot.events import MentionEvent
from meadows.bot.llm.model import Model
from meadows.bot.llm.replies import ModelError, ToolCall
from meadows.bot.llm.turns import turns_of
from meadows.bot.tools import Tool, Toolbox, tool_name
from meadows.client import Payload, ServiceError
from meadows.protocol import Refusal

_ROUNDS = 5
_CALLS_A_ROUND = 8
_MOST_TOOLS = 128
"""OpenAI's API takes no more."""
_RESULT_CHARS = 8_000


class Assistant:
    """`services` names those that the model may call; None is all."""

    def __init__(self, bot: AnyBot, model: Model, instructions: str, services: Collection[str] | None = None) -> None:
        self._bot = bot
        self._model = model
        self._instructions = instructions
        self._services = services
        self._toolbox = Toolbox(bot.client)

    async def answer(self, mention: MentionEvent) -> AsyncIterator[str]:
        """Return it from `on_mention`. A ModelError on the way becomes a reply of its own."""
        async with mention.typing():
            turns = [{"role": "system", "content": self._instructions}, *await turns_of(mention)]
            tools = await self._tools_for(mention)
            offered = [_described(name, tool) for name, tool in tools.items()]
            for rounds_left in range(_ROUNDS, -1, -1):
                said, calls = "", []
                async for piece in self._model.stream(turns, offered):
                    if isinstance(piece, ToolCall):
                        calls.append(piece)
                    else:
                        said += piece
                        yield piece
                if not calls:
                    return
                if not rounds_left or len(calls) > _CALLS_A_ROUND:
                    raise ModelError("The model asked for too many tool calls, and gave no answer.")
                if said.strip():
                    yield "\n\n"
                turns.append({"role": "assistant", "content": said, "tool_calls": [_asked(call) for call in calls]})
                for call in calls:
                    result = await _result_of(call, tools.get(call.name), mention)
                    turns.append({"role": "tool", "tool_call_id": call.id, "content": result[:_RESULT_CHARS]})

    async def _tools_for(self, mention: MentionEvent) -> dict[str, Tool]:
        """Those whose bots are known to be outside the audience are left out, since a call could not reach them."""
        if mention.group_id in self._bot.client.audiences.directs:
            return {}
        audience, tools = mention.data.get("to"), dict[str, Tool]()
        for tool in await self._toolbox.tools():
            is_allowed = self._services is None or tool.service in self._services
            if is_allowed and (audience is None or tool.provider in audience) and len(tools) < _MOST_TOOLS:
                tools.setdefault(tool_name(tool.service), tool)
        return tools


async def _result_of(call: ToolCall, tool: Tool | None, mention: MentionEvent) -> str:
    """A failure is told to the model, which can try again or say so."""
    if tool is None:
        return "Error: there is no such tool."
    try:
        arguments = msgspec.json.decode(call.arguments.strip() or "{}", type=dict)
    except (msgspec.DecodeError, RecursionError):
        return "Error: the arguments must be a JSON object."
    try:
        # The provider is not named, or the model could let that bot into a private conversation.
        return await mention.call(tool.service, tool.request(arguments))
    except (ServiceError, TimeoutError, Refusal) as error:
        return f"Error: {error}"


def _described(name: str, tool: Tool) -> Payload:
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": tool.schema}}


def _asked(call: ToolCall) -> Payload:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments or "{}"}}
