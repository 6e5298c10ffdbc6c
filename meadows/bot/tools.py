"""The hub's services, described as language models and agents want their tools."""

import hashlib
import re
from typing import NamedTuple

from meadows.client import MeadowClient, Payload
from meadows.protocol import EventName

_NAME_CHARS = 64
_TEXT_SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


class Tool(NamedTuple):
    service: str
    provider: str
    description: str
    schema: Payload
    """A service that lists no parameters of its own takes one text."""

    def request(self, arguments: Payload) -> object:
        """An empty object is sent as nothing, since a lone text parameter would take `{}` for its value."""
        return arguments.get("text", "") if self.schema is _TEXT_SCHEMA else arguments or ""


class Toolbox:
    def __init__(self, client: MeadowClient) -> None:
        self._client = client
        self._listing: Payload = {"bots": []}
        client.on(EventName.BOT_LIST, lambda frame: self._listing.update(frame), inline=True)

    async def tools(self) -> list[Tool]:
        """Those of the other bots that are connected now."""
        await self._client.emit(EventName.BOT_LIST_BOTS)
        return [
            Tool(offer["name"], provider, offer.get("description", ""), _parameters_of(offer))
            for bot in self._listing["bots"]
            if (provider := f"bot-{bot['name']}") != self._client.id
            for offer in bot.get("services", ())
        ]


def tool_name(*parts: str) -> str:
    """Models take only short ASCII names. A digest keeps apart those that were changed or could be split otherwise."""
    name = "__".join(parts)
    if len(name) <= _NAME_CHARS and all(re.fullmatch(r"[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*", part) for part in parts):
        return name
    digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[: _NAME_CHARS - 15]}___{digest}"


def _parameters_of(offer: Payload) -> Payload:
    """A bot may list anything as its schema, and one of the wrong shape would get every tool refused."""
    schema: Payload = offer.get("schema") or {}
    properties, required = schema.get("properties", {}), schema.get("required", [])
    is_usable = (
        schema.get("type") == "object"
        and isinstance(properties, dict)
        and all(isinstance(each, dict) for each in properties.values())
        and isinstance(required, list)
        and all(isinstance(each, str) for each in required)
    )
    return schema if is_usable else _TEXT_SCHEMA
