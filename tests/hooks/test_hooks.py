import asyncio
import gzip
import hmac
import io
import json

import pytest
from typer.testing import CliRunner

from meadows.cli import app
from meadows.protocol import limits
from tests.support.disks import SwitchedDisk
from tests.support.wire import KEY

GITHUB = {"X-GitHub-Event": "ping", "X-GitHub-Delivery": "0b989ba4-242f-11e5-81e1-c7b6966d2516"}


async def make(wire, name="ci", group_id="general", **more):
    return (await wire.do("create_hook", {"group_id": group_id, "name": name, **more}))["path"]


async def post(site, path, body=None, **options):
    if "data" not in options:
        options["json"] = {"message": "hello"} if body is None else body
    async with site.http.post(site.url + path, **options) as response:
        return response.status, await (response.json() if "json" in response.content_type else response.text())


async def status(site, path):
    return (await post(site, path))[0]


async def listed(wire):
    return {each["name"]: each["stopped"] for each in (await wire.do("list_hooks"))["hooks"]}


def posts(site, group_id="general"):
    return [each for each in site.records(group_id) if each.get("type") == "webhook"]


@pytest.fixture
async def maker(local):
    return await local.connect("user-maker", "bot-invite", "mention-all")


async def test_a_bot_gets_the_whole_body_by_the_hooks_label(local, maker):
    path, bot = await make(maker, "Night Build"), await local.connect("bot-triage")
    wanted = {"==": [{"var": "label"}, "night-build"]}
    await bot.do("register_label_subscription", {"name": "s", "predicate": wanted, "deliver": "message_only"})
    body = {"message": "done", "deep": [{"n": 2**70}], "group_id": "ops", "type": "rpc_request", "meadows": {"a": 1}}
    answer = await post(local, path, body)
    message = await bot.next("message")
    assert answer == (200, {"status": "ok", "message_id": message["id"]})
    assert (message["type"], message["group_id"], message["subscriptions"]) == ("webhook", "general", ["s"])
    assert message["labels"] == [["bot-hook:night-build", "night-build", "1.0.0", {"format": "plain"}]]
    assert message["metadata"] == {"hook": {"name": "night-build", "format": "plain", "body": body}}
    assert await post(local, path, data={"payload": '{"text": "*hi*"}'}) == (200, "ok")
    assert (await bot.next("message"))["content"] == "**hi**"


async def test_a_post_rings_no_room_and_runs_no_command(local, maker):
    path, bot = await make(maker), await local.connect("bot-deploy")
    await bot.do("register_bot")
    for text in ("@deploy now", " @everyone <!everyone>", "<!deploy> now"):
        await post(local, path, {"text": text})
    assert [each["is_everyone"] for each in posts(local)] == [False] * 3
    assert [event for event, _ in await bot.take("message", "bot_command")] == ["message"] * 3


async def test_the_secrets_are_in_no_file_log_or_frame(local, maker, caplog):
    caplog.set_level("DEBUG")
    made = await maker.do("create_hook", {"group_id": "general", "name": "git", "signed": True})
    data = json.dumps({"hook": {"config": {"url": local.url + made["path"]}}}).encode()
    signature = "sha256=" + hmac.new(made["signing_secret"].encode(), data, "sha256").hexdigest()
    await local.restart()
    for given, sent, expected in [("", data, 403), ("é", data, 403), (signature, data + b" ", 403)]:
        assert (await post(local, made["path"], data=sent, headers={"X-Hub-Signature-256": given}))[0] == expected
    assert (await post(local, made["path"], data=data, headers={"X-Hub-Signature-256": signature, **GITHUB}))[0] == 200
    assert posts(local)[0]["metadata"]["hook"]["body"]["hook"]["config"]["url"] == f"{local.url}/hooks/SECRET"
    moderator = await local.connect("user-mod", "moderate")
    seen = str([moderator.welcome, await moderator.do("list_hooks"), caplog.text]).encode()
    await local.stop()
    seen += b"".join(path.read_bytes() for path in local.directory.rglob("*") if path.is_file())
    assert b"hook_created" in seen
    assert made["path"].rpartition("/")[2].encode() not in seen and made["signing_secret"].encode() not in seen


async def test_a_redelivery_is_stored_once_by_each_hook(local, maker):
    one, other = await make(maker), await make(maker, "other")
    answers = await asyncio.gather(*(post(local, one, headers=GITHUB) for _ in range(5)))
    await local.restart()
    assert answers == [await post(local, one, headers=GITHUB)] * 5
    await post(local, other, headers=GITHUB)
    await post(local, one, headers={**GITHUB, "X-GitHub-Delivery": "another"})
    assert [each["bot_name"] for each in posts(local)] == ["hook:ci", "hook:other", "hook:ci"]


@pytest.mark.parametrize("ending", ["deleted", "group deleted", "revoked", "hook revoked", "removed", "left"])
async def test_a_hook_that_has_ended_never_works_again(local, maker, ending):
    boss = await local.connect("user-boss", "moderate")
    member = {"group_id": "ops", "user_id": "user-maker"}
    await boss.do("create_group", {"group_id": "ops", "private": True})
    await boss.do("add_member", member)
    path = await make(maker, group_id="ops")
    assert await status(local, path) == 200
    wire, *event = {
        "deleted": (boss, "delete_hook", {"name": "ci"}),
        "group deleted": (boss, "delete_group", member),
        "revoked": (boss, "revoke_tokens", member),
        "hook revoked": (boss, "revoke_tokens", {"user_id": "bot-hook:ci"}),
        "removed": (boss, "remove_member", member),
        "left": (maker, "leave_group", member),
    }[ending]
    await wire.do(*event)
    assert await post(local, path) == await post(local, "/hooks/never-made")
    assert await listed(boss) == ({} if ending == "deleted" else {"ci": True})

    await boss.call("create_group", {"group_id": "ops"})
    await boss.do("add_member", member)
    await local.restart()
    assert await status(local, path) == 404
    fresh = await make(await local.connect("user-maker", "bot-invite"), group_id="ops")
    assert (await status(local, fresh), await status(local, path)) == (200, 404)


async def test_who_may_make_see_and_delete_one(local, maker, monkeypatch):
    owner, other = await local.connect("user-owner"), await local.connect("user-other", "bot-invite")
    boss, robot = await local.connect("user-boss", "moderate"), await local.connect("bot-mod", "moderate")
    await owner.do("create_group", {"group_id": "open"})
    await maker.do("create_group", {"group_id": "hush", "private": True})
    direct = (await other.do("open_direct", {"user_id": "user-maker"}))["group_id"]
    await make(maker, "a", "open")
    await post(local, await make(maker, "b", "hush"))
    assert (await maker.next("message"))["group_id"] == "hush"
    assert not await other.take("message")
    assert [list(await listed(each)) for each in (maker, boss, owner, robot, other)] == [
        ["a", "b"],
        ["a", "b"],
        ["a"],
        ["a"],
        [],
    ]
    monkeypatch.setattr(limits, "HOOKS_PER_MAKER", 2)
    for wire, event, name, group_id, code in [
        (owner, "create_hook", "c", "open", "forbidden"),
        (other, "create_hook", "c", "hush", "unknown_group"),
        (other, "create_hook", "c", direct, "forbidden"),
        (other, "create_hook", "A", "open", "name_taken"),
        (other, "create_hook", "a/b", "open", "invalid_name"),
        (maker, "create_hook", "c", "open", "too_many_hooks"),
        (other, "delete_hook", "a", "", "unknown_hook"),
    ]:
        assert (await wire.call(event, {"name": name, "group_id": group_id}))["code"] == code
    await owner.do("delete_hook", {"name": "a"})
    assert await listed(maker) == {"b": False}


async def test_a_body_too_large_or_deep_to_keep_still_gives_a_message(local, maker):
    path = await make(maker)
    large = json.dumps({"text": "large", "more": "x" * 20_000_000}).encode()
    deep = b'{"text": "deep", "more": %b1%b}' % (b"[" * 40, b"]" * 40)
    assert [(await post(local, path, data=io.BytesIO(each)))[0] for each in (large, deep)] == [200, 200]
    kept = [(each["content"], each["metadata"]["hook"].get("omitted_bytes")) for each in posts(local)]
    assert kept == [("large", len(large)), ("deep", len(deep))]
    packed = gzip.compress(b" " * (limits.HOOK_BODY_BYTES + 1))
    assert (await post(local, path, data=packed, headers={"Content-Encoding": "gzip"}))[0] == 413
    assert (await post(local, path, data=b"{"))[0] == 400


async def test_a_failed_write_is_answered_so_that_the_sender_tries_again(site):
    await site.start(disk=(disk := SwitchedDisk()))
    path = await make(await site.connect("user-maker", "bot-invite"))
    disk.failing = "sync"
    assert (await post(site, path, headers=GITHUB))[0] == 503
    disk.failing = None
    assert (await post(site, path, headers=GITHUB))[0] == 200
    assert len(posts(site)) == 1


async def test_a_burst_under_default_settings_is_all_stored_and_a_bot_may_answer_each(site):
    await site.start(bot_rate_limit=30, rpc_rate_limit=6_000, write_rate_limit=250_000)
    path, bot = await make(await site.connect("user-maker", "bot-invite")), await site.connect("bot-pager")
    lanes = asyncio.Semaphore(100)  # The test holds both ends, and may have only 1,024 files open.

    async def send(number):
        async with lanes:
            return (await post(site, path, {"n": number, "more": "x" * 10_000}))[1]["message_id"]

    ids = await asyncio.gather(*map(send, range(1_000)))
    assert sorted(each["metadata"]["hook"]["body"]["n"] for each in posts(site)) == list(range(1_000))
    replies = [await bot.send("message", {"content": "paged", "caused_by": each}) for each in ids]
    assert all(ack["ok"] for ack in await asyncio.gather(*replies))


async def test_from_the_shell(site):
    await site.start(public_url="https://chat.example/")

    async def run(*words):
        environment = {"MEADOWS_JWT_SECRET": KEY, "MEADOWS_SERVER_URL": site.url}
        result = await asyncio.to_thread(CliRunner().invoke, app, ["hook", *words], env=environment)
        assert result.exit_code == 0, result.exception
        return result.stdout.split()

    (address,) = await run("create", "ci")
    path = address.removeprefix("https://chat.example")
    assert await status(site, path) == 200
    assert len(await run("create", "git", "--signed")) == 2
    await run("delete", "ci")
    assert await run("list") == ["git", "general", "user-shell", "yes", "active"]
    assert await status(site, path) == 404
