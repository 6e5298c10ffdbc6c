import asyncio
import json
import os
import shutil

import pytest

from meadows.events.disk import Disk
from meadows.events.loading import Damaged
from meadows.events.migrating import NewerFormat
from meadows.protocol import Refusal
from tests.support.disks import SwitchedDisk
from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.hubs import LocalHub
from tests.support.wire import until


async def contents(site, group_id="general"):
    reader = await site.connect("user-a")
    page = await reader.ask("fetch_history", {"group_id": group_id}, "fetch_history_result")
    return [record["content"] for record in page["messages"] if "content" in record]


@pytest.fixture
async def ops_log(local):
    """The log of a stopped hub, whose last lines are the messages "one" and "café"."""
    user = await local.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    for content in ("one", "café"):
        await user.do("message", {"group_id": "ops", "content": content})
    await local.stop()
    return local.directory / "ops.jsonl"


async def test_only_the_logs_are_needed_after_kill_9(process):
    await process.start()
    bot, user = await process.connect("bot-x"), await process.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    kept, removed = [(await user.do("message", {"group_id": "ops", "content": text}))["id"] for text in "ab"]
    label = {"target_msg_id": kept, "labels": [["bot-x", "l", "1.0.0"]]}
    await bot.do("label_assigned", label)
    await user.do("add_reaction", {"emoji": "👍", "target_message_id": kept})
    await user.do("remove_message", {"message_id": removed})
    before = await user.ask("join_group", {"group_id": "ops"}, "joined_group")
    await process.stop()
    for path in process.directory.rglob("*"):
        if path.is_file() and path.suffix != ".jsonl":
            path.unlink()

    await process.start()
    user, bot = await process.connect("user-a"), await process.connect("bot-x")
    assert user.welcome["authenticated"]["memberships"] == ["general", "ops"]
    after = await user.ask("join_group", {"group_id": "ops"}, "joined_group")
    assert after == {**before, "timestamp": after["timestamp"]}
    assert [record.get("removed") for record in before["messages"]] == [False, True, None, False]
    assert (await bot.do("label_assigned", label))["applied"] == 0


async def test_a_line_torn_inside_a_character_is_set_aside(site, ops_log, caplog):
    whole = ops_log.read_bytes()
    ops_log.write_bytes(cut := whole[: whole.index("é".encode()) + 1])
    user = await (await site.start()).connect("user-a")
    await user.do("message", {"group_id": "ops", "content": "next"})
    assert ops_log.with_suffix(".torn").read_bytes() == cut.rpartition(b"\n")[2]
    assert "ops.torn" in caplog.text
    assert await contents(await site.restart(), "ops") == ["one", "next"]


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.rstrip(),
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\xef\xbb\xbf\r\n" + data.replace(b"\n", b"\n \n\n") + b" ",
        lambda data: "\n".join(json.dumps(json.loads(line), sort_keys=True) for line in data.splitlines()).encode(),
    ],
    ids=["no final newline", "CRLF", "BOM", "blank lines", "reformatted"],
)
async def test_a_log_saved_by_an_editor_reads_like_a_clean_one(site, ops_log, save):
    ops_log.write_bytes(save(ops_log.read_bytes()))
    user = await (await site.start()).connect("user-a")
    await user.do("message", {"group_id": "ops", "content": "next"})
    assert await contents(site, "ops") == ["one", "café", "next"]
    await user.take()
    replay = {"name": "s", "group_id": "ops", "from": "start", "deliver": "message_only"}
    await user.ask("register_label_subscription", replay, "subscription_caught_up")
    assert [frame["content"] for _, frame in await user.take("message")] == ["one", "café", "next"]
    assert await contents(await site.restart(), "ops") == ["one", "café", "next"]


async def test_a_log_saved_as_utf_16_is_named_as_such(site, ops_log):
    ops_log.write_bytes(saved := ops_log.read_text("utf-8").encode("utf-16"))
    user = await (await site.start()).connect("user-a")
    assert "UTF-16" in (await user.call("join_group", {"group_id": "ops"}))["error"]
    assert ops_log.read_bytes() == saved


@pytest.mark.parametrize(
    ("line_number", "harm"),
    [
        (3, lambda line: line[:40] + b"\n"),
        (3, lambda line: b""),
        (1, lambda line: b"\0" * 9 + b"\n"),
        (1, lambda line: b""),
        (1, lambda line: b"{}\n"),
    ],
)
async def test_damage_stops_one_group_and_changes_nothing(site, ops_log, line_number, harm):
    lines = ops_log.read_bytes().splitlines(keepends=True)
    lines[line_number - 1] = harm(lines[line_number - 1])
    ops_log.write_bytes(damaged := b"".join(lines))
    user = await (await site.start()).connect("user-a")
    for event in ("message", "join_group", "fetch_history", "create_group", "delete_group"):
        refusal = await user.call(event, {"group_id": "ops", "content": "x"})
        assert refusal["code"] == "group_damaged"
        assert f"ops.jsonl is damaged at line {line_number}" in refusal["error"]
    await user.do("message", {"content": "general runs"})
    assert ops_log.read_bytes() == damaged
    async with site.http.get(f"{site.url}/healthz") as response:
        assert (await response.json())["status"] == "degraded"


async def test_a_damaged_private_stream_stops_the_start(local):
    await (await local.connect("user-a", "moderate")).do("revoke_tokens", {"user_id": "user-b"})
    await local.stop()
    path = local.directory / "private" / "revocations.jsonl"
    path.write_bytes(path.read_bytes().replace(b"tokens_revoked", b"\0"))
    with pytest.raises(Damaged, match=r"revocations\.jsonl is damaged at line 2"):
        await local.start()


async def test_a_newer_format_stops_the_start(site, ops_log):
    ops_log.write_bytes(ops_log.read_bytes().replace(b'"format":2', b'"format":3'))
    with pytest.raises(NewerFormat, match=r"ops\.jsonl has log format 3"):
        await site.start()


async def test_nobody_hears_of_a_record_before_it_is_synced(site):
    await site.start(disk := SwitchedDisk())
    sender, reader = await site.connect("user-a"), await site.connect("user-b")
    disk.running.clear()
    ack = await sender.send("message", {"content": "x"})
    await until(lambda: disk.stalled)
    page = await reader.send("fetch_history", {})
    await until(lambda: site.hub.log.backlog == 2)
    assert not ack.done()
    assert [name for name, _ in reader.frames if name != "members_updated"] == []
    disk.running.set()
    assert (await ack)["ok"] and (await page)["ok"]
    assert [name for name, _ in await reader.take("message", "fetch_history_result")] == [
        "message",
        "fetch_history_result",
    ]


@pytest.mark.parametrize("failing", ["write", "sync"])
async def test_a_failing_disk_refuses_writes_keeps_reads_and_recovers(site, failing):
    await site.start(disk := SwitchedDisk())
    bot, watcher = await site.connect("bot-x", "moderate", "user-invite"), await site.connect("user-a")
    target = (await bot.do("message", {"content": "before"}))["id"]
    await watcher.take()
    before = (site.directory / "general.jsonl").read_bytes()
    writes = [
        ("message", {"content": "during", "id": "0" * 13 + "-" + "0" * 12}),
        ("label_assigned", {"target_msg_id": target, "labels": [["bot-x", "l", "1.0.0"]]}),
        ("add_reaction", {"emoji": "x", "target_message_id": target}),
        ("remove_message", {"message_id": target}),
        ("create_group", {"group_id": "ops"}),
        ("request_user_jwt", {"username": "new"}),
        ("leave_group", {"group_id": "general"}),
    ]
    disk.failing = failing
    acks = await asyncio.gather(*[await bot.send(*write) for write in writes + writes[:2]])
    assert {ack["code"] for ack in acks} == {"storage_failed"}
    assert [frame for frame in await watcher.take() if frame[0] != "members_updated"] == []
    assert (site.directory / "general.jsonl").read_bytes() == before
    newcomer = await site.connect("user-new")
    assert [message["content"] for message in newcomer.welcome["joined_group"]["messages"]] == ["before"]

    disk.failing = None
    assert all(["seq" in await bot.do(*write) or write[0] == "request_user_jwt" for write in writes[:5]])
    assert (await newcomer.next("message"))["content"] == "during"
    await assert_live_equals_fresh_fold(site.hub)


async def test_one_failing_file_does_not_fail_its_neighbours(site):
    await site.start(disk := SwitchedDisk())
    user = await site.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    disk.failing, disk.only = "write", "ops.jsonl"
    acks = [await user.send("message", {"group_id": group, "content": "x"}) for group in ("ops", "general") * 20]
    assert [ack["ok"] for ack in await asyncio.gather(*acks)] == [False, True] * 20


async def test_a_group_can_be_deleted_and_made_again_in_one_breath(local):
    user = await local.connect("user-a")
    steps = ["create_group", "message", "delete_group"] * 3 + ["create_group"]
    acks = await asyncio.gather(*[await user.send(step, {"group_id": "ops", "content": "x"}) for step in steps])
    assert all(ack["ok"] for ack in acks)
    archived = {path.name for path in (local.directory / "archive").iterdir()}
    assert archived == {"ops.4.jsonl", "ops.8.jsonl", "ops.12.jsonl"}
    await assert_live_equals_fresh_fold(local.hub)


async def test_a_deletion_cut_short_is_finished_at_start(site, ops_log):
    with ops_log.open("ab") as file:
        file.write(b'{"event":"group_deleted","seq":5,"timestamp":""}\n')
    user = await (await site.start()).connect("user-a")
    assert (await user.do("create_group", {"group_id": "ops"}))["seq"] == 7
    assert (site.directory / "archive" / "ops.5.jsonl").exists()


async def test_a_second_server_is_refused(local):
    second = LocalHub(local.directory)
    with pytest.raises(Refusal, match="already running"):
        await second.start()
    await second.close()


async def test_a_copy_made_under_load_opens(local, tmp_path):
    user = await local.connect("user-a")
    acks = [await user.send("message", {"content": str(number)}) for number in range(3000)]
    await acks[100]
    await asyncio.to_thread(shutil.copytree, local.directory, tmp_path / "backup")
    await user.do("register_label_subscription", {"name": "s", "durable": True})
    shutil.copytree(local.directory / "private", tmp_path / "backup" / "private", dirs_exist_ok=True)

    restored = await LocalHub(tmp_path / "backup").start()
    try:
        kept = [record["content"] for record in restored.records() if "content" in record]
        assert len(kept) > 100
        assert kept == [str(number) for number in range(len(kept))]
        reader = await restored.connect("user-a")
        fresh = await reader.do("message", {"content": "after the restore"})
        await reader.do("register_label_subscription", {"name": "s", "durable": True})
        assert (await reader.next("label_assigned"))["seq"] == fresh["seq"]
    finally:
        await restored.close()


@pytest.mark.parametrize("harm", [b"", b"\n", b"{\n"], ids=["lost", "blanked", "garbled"])
async def test_damage_far_into_a_long_log_is_found_at_its_line(local, harm):
    user = await local.connect("user-a")
    await asyncio.gather(*[await user.send("message", {"content": "x"}) for _ in range(1_500)])
    await assert_live_equals_fresh_fold(local.hub)
    await local.stop()
    lines = (local.directory / "general.jsonl").read_bytes().splitlines(keepends=True)
    lines[999] = harm
    (local.directory / "general.jsonl").write_bytes(b"".join(lines))
    user = await (await local.start()).connect("user-a")
    assert f"at line {1_001 if harm.isspace() else 1_000}:" in user.welcome["error"]["error"]


@pytest.mark.parametrize("flag", [Disk.sync_flag, 0], ids=["as the system has it", "without O_DSYNC"])
async def test_each_write_to_a_log_is_synced_by_the_write_or_after_it(site, flag):
    fcntl, unsynced, written = pytest.importorskip("fcntl"), set(), []

    class WatchedDisk(Disk):
        sync_flag = flag

        def write(self, file, data):
            super().write(file, data)
            written.append(data)
            if not fcntl.fcntl(file, fcntl.F_GETFL) & os.O_DSYNC:
                unsynced.add(file)

        def sync(self, file):
            super().sync(file)
            unsynced.discard(file)

    user = await (await site.start(disk=WatchedDisk())).connect("user-a")
    for content in ["short"] * 60 + ["long" * 20_000]:
        await user.do("message", {"content": content})
        assert content.encode() in written[-1] and not unsynced


async def test_the_first_write_after_a_start_syncs_the_whole_log(ops_log, local, monkeypatch):
    user, synced = await (await local.start()).connect("user-a"), []
    monkeypatch.setattr(Disk, "sync", lambda _, file: synced.append(file.name))
    await user.do("message", {"group_id": "ops", "content": "three"})
    assert synced == [ops_log]


async def test_a_record_that_cannot_be_routed_does_not_keep_the_next_from_being_folded(local, monkeypatch):
    user, route = await local.connect("user-a"), local.hub.router.route

    def route_and_fail(served, sender):
        route(served, sender)
        raise RuntimeError

    with monkeypatch.context() as broken:
        broken.setattr(local.hub.router, "route", route_and_fail)
        assert (await user.call("create_group", {"group_id": "ops"}))["code"] == "internal_error"
    await user.do("message", {"group_id": "ops", "content": "after"})
    assert await contents(local, "ops") == ["after"]
    await assert_live_equals_fresh_fold(local.hub)
