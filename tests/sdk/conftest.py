import asyncio
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from meadows.cli import app
from meadows.client import MeadowClient, Refusal
from tests.support.proxy import Proxy
from tests.support.wire import token_for


@pytest.fixture
async def clients():
    """Makes clients and disconnects them afterwards. Each keeps its log lines in `lines`."""
    made = []

    def make(site, identity, *permissions, **options):
        lines = []
        token = token_for(identity, permissions, **options)
        made.append(client := MeadowClient(site.url, token, log=lambda message, level: lines.append(message)))
        client.lines = lines
        return client

    yield make
    for client in made:
        await client.disconnect()


@pytest.fixture
async def join(local, clients):
    async def connected(identity, *permissions):
        await (client := clients(local, identity, *permissions)).connect()
        return client

    return connected


@pytest.fixture
async def proxied(clients):
    """Connects ada to a running hub through a proxy, and returns both."""
    made = []

    async def connect(site, *permissions):
        made.append(proxy := await Proxy(site.port).start())
        await (
            ada := clients(SimpleNamespace(url=f"http://127.0.0.1:{proxy.port}"), "user-ada", *permissions)
        ).connect()
        return ada, proxy

    yield connect
    for proxy in made:
        proxy.close()


@pytest.fixture
async def start(local):
    """Starts bots on the local hub and stops them afterwards."""
    started = []

    async def start_bot(bot, site=local):
        started.append(bot)
        await bot.start(site.url, token_for(f"bot-{bot.BOT_NAME}"))
        return bot

    yield start_bot
    for bot in started:
        await bot.stop()


@pytest.fixture
def command(shell, monkeypatch):
    """Like `shell`, but in this process, which is much quicker. It takes no stdin, and runs one at a time."""
    monkeypatch.chdir(shell.folder)

    async def run(*arguments, **variables):
        environment = {"MEADOWS_SERVER_URL": shell.url, **variables}
        result = await asyncio.to_thread(CliRunner().invoke, app, arguments, env=environment)
        assert isinstance(result.exception, Refusal | SystemExit | None), result.exception
        refusal = f"meadows: {result.exception.error}" if isinstance(result.exception, Refusal) else ""
        return result.exit_code, result.stdout.strip(), (result.stderr + refusal).strip()

    return run
