import asyncio
import os
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from meadows.bot import BaseBot, Bot
from meadows.bot.examples.math_service_bot import calculate
from meadows.bot.tools import tool_name
from meadows.cli import app


@asynccontextmanager
async def agent_of(hub, *, bot=True, **options):
    """The official client, with `meadows mcp` in a process of its own."""
    event, field = ("request_bot_jwt", "bot_name") if bot else ("request_user_jwt", "username")
    token = hub.emit(event, {field: "agent", "permissions": []})["token"]
    command = StdioServerParameters(
        command=sys.executable,
        args=["-c", "from meadows.cli import main; main()", "mcp", "--url", hub.url],
        env={**os.environ, "MEADOWS_JWT_TOKEN": token},
    )
    async with Client(command, **options) as client:
        yield Agent(client)


class Agent:
    def __init__(self, client):
        self.client = client

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def does(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content or result.content[0].text

    async def fails(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text

    async def reads(self, tool, **arguments):
        return [each.get("content") for each in (await self.does(tool, **arguments))["messages"]]


class Odd(BaseBot):
    BOT_NAME = "odd"

    def _about(self):
        return {"services": [{"name": "größe", "description": "", "schema": {"type": "object", "properties": 5}}]}


async def test_an_agent_calls_services_and_finds_reads_posts_and_traces(hub):
    math = Bot("math-svc")
    math.service("math")(calculate)

    @math.on_message
    async def mark(event):
        await event.label("seen", by="math")
        await event.label("mistake")
        await event.unlabel("mistake")

    hub.add(math)
    said = [hub.say(text, user="ada") for text in ("one", "postgres is down", "three")]
    async with agent_of(hub) as agent:
        tools = await agent.tools()
        assert list(tools) == ["groups", "search", "read", "trace", "post", "math-svc__math"]
        assert tools["math-svc__math"].input_schema["properties"]["a"]["type"] == "number"
        assert await agent.does("math-svc__math", operation="power", a=2, b=10) == "1024"
        assert "no answer" in await agent.fails("math-svc__math", operation="divide", a=1, b=0)
        assert "`b` is missing" in await agent.fails("math-svc__math", operation="add", a=1)
        assert not [each for each in hub.records(user="ada") if each.get("type", "").startswith("rpc")]

        (hit,) = (await agent.does("search", query="Postgres from:ada"))["messages"]
        assert (hit["id"], hit["labels"]) == (said[1].id, [["bot-math-svc", "seen", "1.0.0", {"by": "math"}]])
        page = await agent.does("read", limit=2)
        assert page["messages"][0] == hit
        assert await agent.reads("read", before=page["before"]) == ["one"]
        posted = await agent.does("post", content="Restarting it", reply_to=hit["id"])
        assert (posted["user_id"], posted["reply_to"]) == ("bot-agent", hit["id"])
        assert await agent.reads("trace", message_id=hit["id"]) == ["postgres is down", "Restarting it"]

        assert "limit" in await agent.fails("read", limit=0)
        assert "grop" in await agent.fails("post", content="x", grop="den")
        assert "no tool" in await agent.fails("nothing")
        hub.add(Odd)
        assert (await agent.tools())[tool_name("odd", "größe")].input_schema["required"] == ["text"]
        assert "does not offer" in await agent.fails(tool_name("odd", "größe"), text="x")


async def test_an_agent_has_its_tokens_rights_and_no_more(hub):
    den = hub.private_group("den", user="ada")
    secret = hub.say("the secret plan", user="ada", group=den)
    hub.say("hello", user="bob")
    aside = hub.say("a secret aside", user="ada", to="bob")
    async with agent_of(hub, bot=False, mode="legacy") as agent:
        assert await agent.does("groups") == {"groups": [{"id": "general", "private": False}]}
        assert await agent.reads("search", query="secret") == []
        assert await agent.reads("read") == ["hello"]
        assert await agent.fails("read", group=den) == (await agent.fails("read", group="nox")).replace("nox", den)
        for message in (secret, aside):
            assert "secret" not in await agent.fails("trace", message_id=message.id)
        await agent.fails("post", content="let me in", group=den)
        await agent.fails("post", content="what?", reply_to=aside.id)

        whisper = hub.emit("message", {"content": "between us", "to": ["user-agent"]}, user="ada")
        assert (await agent.does("post", content="agreed", reply_to=whisper["id"]))["to"] == ["user-ada"]
        hub.emit("add_member", {"group_id": den, "user_id": "user-agent"}, user="ada")
        assert await agent.reads("read", group=den) == ["the secret plan"]

        hub.emit("revoke_tokens", {"user_id": "user-agent"})
        async with asyncio.timeout(20):
            while "revoked" not in await agent.fails("read"):
                pass


@pytest.mark.parametrize("is_installed", [True, False])
def test_it_needs_its_extra_and_a_token_even_beside_the_key(monkeypatch, is_installed):
    monkeypatch.setenv("MEADOWS_JWT_SECRET", "k" * 32)
    if not is_installed:
        monkeypatch.setitem(sys.modules, "mcp", None)
    error = CliRunner().invoke(app, ["mcp"]).exception.error
    assert ("MEADOWS_JWT_TOKEN" if is_installed else 'pip install ".[mcp]"') in error


def test_different_services_have_different_tool_names():
    pairs = [("a", "b__c"), ("a__b", "c"), ("a_", "b"), ("a", "_b"), ("a", "é"), ("a", "è"), ("a", "x" * 99)]
    names = {tool_name(*pair) for pair in pairs}
    assert len(names) == len(pairs)
    assert all(name.isascii() and len(name) <= 64 for name in names)
