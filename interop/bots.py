"""The specification's walk-throughs, with the published example bots and client unchanged."""

import asyncio
import json
import re
import shutil
from pathlib import Path

from interop.rig import Unavailable
from interop.rig.programs import Program, until
from interop.rig.servers import Server

_MODULES = {
    "sentiment": "sentiment_bot",
    "listener": "label_listener_bot",
    "echo-svc": "echo_service_bot",
    "math-svc": "math_service_bot",
    "caller": "rpc_caller_bot",
    "todo": "todo_bot",
}

_CLIENT = """
import asyncio, os
from meadows.client import MeadowClient
from meadows.protocol import JWTRole, build_claims

async def main():
    client = MeadowClient(
        server_url=os.environ["MEADOWS_SERVER_URL"],
        token=os.environ["MEADOWS_JWT_TOKEN"],
        claims=build_claims(name="grace", role=JWTRole.USER),
    )
    joined = asyncio.Event()
    client.on("joined_group", lambda _: joined.set())
    await client.connect()
    await joined.wait()
    answer = await client.call_rpc("service:math", "multiply 6 7", origin="bot-math-svc", timeout=20)
    await client.send_message(content=f"The service says {answer}")
    await asyncio.Event().wait()

asyncio.run(main())
"""


async def sentiment_raises_the_alert(server: Server, python: Path) -> None:
    """An angry message is labelled by the sentiment bot, and the listener raises ANGER ALERT for it alone."""
    _, listener = await _start_with(server, python, "sentiment", "listener")
    calm = await _curl(server, "user-ada", "general", {"content": "The meeting is at noon"})
    angry = await _curl(server, "user-ada", "general", {"content": "I am furious about this!"})
    await listener.says(f"ANGER ALERT on msg {angry}")
    await listener.says(f"1 labels for msg {calm}")
    assert listener.output.count("ANGER ALERT") == 1


async def caller_reaches_both_services(server: Server, python: Path) -> None:
    """@caller gets each answer from the echo and math services, once and under its own request id."""
    caller, *_ = await _start_with(server, python, "caller", "echo-svc", "math-svc")
    ada = await server.connect("user-ada")
    for service, request, answer in (
        ("echo", "hello world", "Echo: hello world"),
        ("math", "add 2 3", "5"),
        ("math", "power 2 10", "1024"),
    ):
        ada.emit("message", {"content": f"@caller {service} {request}"})
        await caller.says(f"): {answer}\n")
        sent = re.search(rf"Sent {service} request (\w+): {request}", caller.output)
        assert sent and f"RPC response (req={sent[1]}): {answer}\n" in caller.output
    assert caller.output.count("RPC response") == 3


async def webhook_rpc_is_found_in_the_log(server: Server, python: Path) -> None:
    """RPC requests sent with curl are answered, and grep finds each with its response in the group's log."""
    await _start_with(server, python, "echo-svc", "math-svc")
    await (await server.connect("user-ada")).ask("create_group", {"group_id": "test"}, "group_created")
    log = server.messages / "test.jsonl"
    calls = {"req-001": ("echo", "hello", "Echo: hello"), "req-002": ("math", "add 2 3", "5")}
    for request_id, (service, content, _) in calls.items():
        label = [f"bot-{service}-svc", f"service:{service}", "1.0.0", {"request_id": request_id}]
        await _curl(server, "bot-caller", "test", {"content": content, "type": "rpc_request", "labels": [label]})
    await until(lambda: log.read_bytes().count(b"rpc_response") == 2, "both responses")
    for request_id, (_, content, answer) in calls.items():
        found = map(json.loads, (await _tool(server, "grep", request_id, str(log))).splitlines())
        story = [(record["type"], record["content"]) for record in found]
        assert story == [("rpc_request", content), ("rpc_response", answer)], story


async def todo_form_is_answered(server: Server, python: Path) -> None:
    """The todo bot's form arrives whole, its answer reaches the bot, and a button of the list works."""
    await _start_with(server, python, "todo")
    ada = await server.connect("user-ada")
    form = await ada.ask("message", {"content": "@todo add"}, "message", user_id="bot-todo")
    handling = form["metadata"]["meadows"]["form_handling"]
    assert ["meadows", "interactive-form", "1.0.0"] in form["labels"]
    assert 'name="title"' in handling["form"]
    answer = {"reply_to": form["id"], "answer_label": handling["answer_label"], "form_data": {"title": "café order"}}
    await ada.ask("form_submission", answer, "message", content="Added todo: **café order**")
    listing = (await ada.next("message", content="Todos (1):"))["metadata"]["meadows"]["form_handling"]["form"]
    toggle = re.search(r'data-action="(@todo /toggle [^"]+)"', listing)
    assert toggle, listing
    toggled = await ada.ask("message", {"content": toggle[1]}, "message", user_id="bot-todo")
    assert "café order" in json.dumps(toggled, ensure_ascii=False), toggled


async def client_calls_as_a_user(server: Server, python: Path) -> None:
    """MeadowClient, signed in as a user, gets call_rpc's answer and posts it."""
    await _start_with(server, python, "math-svc")
    ada = await server.connect("user-ada")
    server.run_client("user-grace", python, "-c", _CLIENT)
    assert (await ada.next("message", user_id="user-grace"))["content"] == "The service says 42"


async def _start_with(server: Server, python: Path, *names: str) -> list[Program]:
    await server.start()
    running = [
        server.run_client(f"bot-{name}", python, "-m", f"meadows.bot.examples.{_MODULES[name]}") for name in names
    ]
    await asyncio.gather(*(_subscribed(bot) for bot in running))
    # A bot says that it has subscribed before the frame is out. Its answer to a command follows that frame.
    prober = await server.connect("user-prober")
    for name in names:
        await prober.ask("message", {"content": f"@{name} help"}, "message", user_id=f"bot-{name}")
    return running


async def _subscribed(bot: Program) -> None:
    await bot.says("emitted register_bot", seconds=60)
    await bot.says("Re-registered label subscription")


async def _curl(server: Server, identity: str, group_id: str, body: object) -> str:
    headers = ["-H", f"Authorization: Bearer {server.token(identity)}", "-H", "Content-Type: application/json"]
    flags = ["--silent", "--noproxy", "*", *headers, "-d", json.dumps(body)]
    answer = json.loads(await _tool(server, "curl", *flags, f"{server.url}/r/{group_id}"))
    assert answer.get("status") == "ok", answer
    return str(answer["message_id"])


async def _tool(server: Server, name: str, *arguments: str) -> str:
    if not shutil.which(name):
        raise Unavailable(f"{name} is not on PATH.")
    with Program(name, server.folder, name, *arguments) as tool:
        return await tool.succeeds()
