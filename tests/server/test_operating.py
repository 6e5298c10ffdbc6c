import asyncio
import os
import subprocess
import sys

import pytest

from tests.support.wire import KEY, token_for


def meadows(*arguments, cwd, **variables):
    command = [sys.executable, "-m", "meadows", *arguments]
    return subprocess.run(command, cwd=cwd, env={**os.environ, **variables}, capture_output=True, text=True, timeout=60)


async def test_sigterm_finishes_pending_commits_despite_a_stalled_reader(process):
    await process.start()
    stalled, user = await process.connect("user-stalled"), await process.connect("user-a")
    stalled.reader.cancel()
    acks = [await user.send("message", {"content": "x" * 5_000}) for _ in range(1_500)]
    await acks[1_000]
    process.process.terminate()
    assert await asyncio.wait_for(process.process.wait(), 30) == 0
    acknowledged = [ack["id"] for ack in await asyncio.gather(*acks) if ack["ok"]]
    assert [record["id"] for record in process.records() if "id" in record] == acknowledged
    assert "Traceback" not in process.output


async def test_metrics_and_logs_hold_no_content_or_secret(process):
    await process.start()
    user, token = await process.connect("user-secret"), token_for("user-secret")
    await user.do("message", {"content": "secret"})
    await user.call("message", {"group_id": "secret", "content": "x"})
    reader, writer = await asyncio.open_connection("127.0.0.1", process.port)
    writer.write(f"GET / HTTP/1.1\r\nAuthorization : Bearer {token}\r\n\r\n".encode())
    assert b" 400 " in await reader.readline()
    writer.close()
    async with process.http.get(f"{process.url}/metrics") as response:
        metrics = await response.text()
    async with process.http.get(f"{process.url}/healthz") as response:
        assert (await response.json())["status"] == "ok"
    for line in (
        'meadows_refusals_total{code="unknown_group"} 1.0',
        "meadows_connections 1.0",
        "meadows_commit_backlog 0.0",
    ):
        assert line in metrics
    assert "meadows_commit_seconds_count 3.0" in metrics
    assert "secret" not in metrics
    assert token[-20:] not in process.output


async def test_the_token_command_prints_only_a_token(local, tmp_path):
    made = meadows("token", "x", "--bot", "-p", "moderate", "--expiry", "1w", cwd=tmp_path, MEADOWS_JWT_SECRET=KEY)
    assert (made.stdout.count("\n"), made.stderr) == (1, "")
    wire = await local.stranger()
    assert (await wire.do("authenticate", {"token": made.stdout}))["user_id"] == "bot-x"
    assert (await wire.next("my_permissions"))["permissions"] == ["moderate"]


@pytest.mark.parametrize(
    ("arguments", "variables", "said"),
    [
        (["token", "x", "-p", "admin"], {}, "'admin' is not one of"),
        (["serve"], {"MEADOWS_NTFY_SERVERS": "ntfy.example"}, "MEADOWS_NTFY_SERVERS"),
        (["serve", "--jwt-secret", "short"], {}, "shorter than 32 bytes"),
    ],
)
def test_a_mistake_gets_one_plain_line(tmp_path, arguments, variables, said):
    result = meadows(*arguments, cwd=tmp_path, **variables)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert said in result.stderr


async def test_a_port_in_use_is_named(local, tmp_path):
    result = meadows("serve", "--port", str(local.port), "--messages-dir", "other", cwd=tmp_path)
    assert f"Port {local.port} is in use" in result.stderr
