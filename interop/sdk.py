"""Programs written for the published SDK, run unchanged on it and on this one."""

import sys
from pathlib import Path

from interop.rig import CHECKOUT
from interop.rig.programs import Program
from interop.rig.servers import Server

_NAMES = """
import importlib
for name in ("bot", "client", "protocol", "jsonlogic"):
    print(*(f"{name}.{each}" for each in importlib.import_module(f"meadows.{name}").__all__ if each[0] != "_"))
"""

_BOT = """
from meadows.bot import LLMBot

class Parrot(LLMBot):
    BOT_NAME = "parrot"
    BOT_COMMANDS = [{"name": "ask", "description": "Repeats the end of its prompt."}]

    def query_llm(self, prompt):
        return "Heard " + prompt.splitlines()[-1]

Parrot().connect()
"""

_CLIENT = """
import asyncio, os, pathlib
from meadows.client import MeadowClient, MeadowClientError
from meadows.protocol import AVAILABLE_PERMISSIONS, RESERVED_ORIGINS, EventName, JWTRole, Label, build_claims
from meadows.protocol import MAX_LABEL_METADATA_LENGTH, parse_everyone, validate_label_metadata

assert issubclass(MeadowClientError, Exception)
assert "mention-all" in AVAILABLE_PERMISSIONS and RESERVED_ORIGINS == {"meadows", "system"}
assert [parse_everyone(each) for each in ("hi @all", "@everyone!", "@allen")] == [True, True, False]
validate_label_metadata(Label("a", "b", "1.0.0", {"text": "short"}))
try:
    validate_label_metadata(Label("a", "b", "1.0.0", {"text": "x" * MAX_LABEL_METADATA_LENGTH}))
    raise SystemExit("The metadata was too long.")
except ValueError:
    pass

async def main():
    client = MeadowClient(
        server_url=os.environ["MEADOWS_SERVER_URL"],
        claims=build_claims(name="grace", role=JWTRole.USER),
        jwt_secret=pathlib.Path("jwt.key").read_bytes(),
    )
    joined, answered = asyncio.Event(), asyncio.Event()

    async def join(_):
        joined.set()

    async def hear(message):
        if message["user_id"] == "bot-parrot":
            print(message["content"])
            answered.set()

    client.on(EventName.JOINED_GROUP, join)
    client.on(EventName.MESSAGE, hear)
    await client.connect()
    await joined.wait()
    await client.send_message(content="@parrot ask who is there", group_id="general")
    await answered.wait()
    await client.disconnect()

asyncio.run(main())
"""


async def programs_move_over(server: Server, python: Path) -> None:
    """Each public name of the published SDK is in this one, and an LLMBot and a client do the same on both."""
    with (
        Program("theirs", server.folder, python, "-c", _NAMES) as theirs,
        Program("names", server.folder, sys.executable, "-c", _NAMES, PYTHONPATH=str(CHECKOUT)) as ours,
    ):
        lacking = set((await theirs.succeeds()).split()) - set((await ours.succeeds()).split())
    assert not lacking, lacking
    await server.start()
    await parrot_answers(server, python, PYTHONPATH="")
    await parrot_answers(server, Path(sys.executable), PYTHONPATH=str(CHECKOUT))


async def parrot_answers(server: Server, python: Path, **variables: str) -> None:
    watcher = await server.connect("user-watcher")
    with server.run_client("bot-parrot", python, "-c", _BOT, **variables):
        while not (await watcher.next("bot_list"))["bots"]:
            pass
        said = await server.run_client("user-nobody", python, "-c", _CLIENT, **variables).succeeds()
    assert "Heard grace: ask who is there\n" in said, said
    await watcher.next("bot_unregistered")
