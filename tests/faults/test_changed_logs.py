"""Other programs at work on the files: editing, rotating, copying and restoring them."""

import asyncio
import shutil

import pytest

from tests.support.disks import SwitchedDisk
from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.wire import until


async def contents(wire, group_id="general"):
    page = await wire.ask("fetch_history", {"group_id": group_id, "limit": 1_000}, "fetch_history_result")
    return [record["content"] for record in page["messages"]]


async def health(site):
    async with site.http.get(f"{site.url}/healthz") as response:
        return (await response.json())["status"]


def replace(path, data):
    """As `sed -i` and most editors do."""
    path.with_suffix(".new").write_bytes(data)
    path.with_suffix(".new").replace(path)


@pytest.mark.parametrize("save", [replace, lambda path, data: path.write_bytes(data)], ids=["replaced", "in place"])
@pytest.mark.parametrize("first", ["read", "write"])
async def test_an_edited_log_is_taken_up_and_nothing_acknowledged_is_lost(local, caplog, save, first):
    user, other = await local.connect("user-a"), await local.connect("user-b")
    for text in ("the password is hunter2", "after it"):
        await user.do("message", {"content": text})
    path = local.directory / "general.jsonl"
    save(path, path.read_bytes().replace(b"hunter2", b"***"))
    expected = ["the password is ***", "after it"]
    if first == "read":
        assert await contents(user) == expected
    acks = await asyncio.gather(*[await user.send("message", {"content": str(number)}) for number in range(50)])
    assert all(ack["ok"] for ack in acks)
    assert len(await other.take("message")) == 52
    assert "general.jsonl was changed by another program" in caplog.text
    await assert_live_equals_fresh_fold(local.hub)
    assert await contents(await (await local.restart()).connect("user-a")) == expected + [str(n) for n in range(50)]


async def test_a_log_that_is_replaced_during_a_commit_acknowledges_nothing(site):
    await site.start(disk := SwitchedDisk())
    user, path = await site.connect("user-a"), site.directory / "general.jsonl"
    before = path.read_bytes()
    disk.running.clear()
    ack = await user.send("message", {"content": "into the old file"})
    await until(lambda: disk.stalled)
    replace(path, before)
    disk.running.set()
    assert (await ack)["code"] == "storage_failed"
    await user.do("message", {"content": "next"})
    assert await contents(user) == ["next"]


@pytest.mark.parametrize(
    "lose",
    [
        lambda path: path.rename(path.with_suffix(".1")),
        lambda path: path.write_bytes(b""),
        lambda path: replace(path, b"".join(path.read_bytes().splitlines(keepends=True)[:-1])),
    ],
    ids=["rotated", "emptied", "an older copy"],
)
async def test_a_log_that_has_lost_records_is_out_of_service_until_it_is_put_back(local, lose):
    user, path = await local.connect("user-a"), local.directory / "ops.jsonl"
    await user.do("create_group", {"group_id": "ops"})
    await user.do("message", {"group_id": "ops", "content": "kept"})
    whole = path.read_bytes()
    lose(path)
    for event in ("message", "fetch_history", "create_group"):
        assert (await user.call(event, {"group_id": "ops", "content": "x"}))["code"] == "group_damaged"
    assert await health(local) == "degraded"
    await user.do("message", {"content": "general runs"})

    path.write_bytes(whole)
    await until(lambda: "ops" in local.hub.router.rooms)
    await user.do("message", {"group_id": "ops", "content": "again"})
    assert await contents(user, "ops") == ["kept", "again"]
    assert await health(local) == "ok"


async def test_a_deleted_log_that_nobody_uses_is_noticed_and_rescued(local):
    await (await local.connect("user-a")).do("message", {"content": "kept"})
    whole = (local.directory / "general.jsonl").read_bytes()
    (local.directory / "general.jsonl").unlink()
    await until(lambda: local.hub.state.outages and not local.hub.upkeep.is_mending)
    assert (local.directory / "originals" / "general.jsonl.replaced").read_bytes() == whole


async def test_a_private_stream_that_is_emptied_keeps_its_revocations(local):
    moderator = await local.connect("user-m", "moderate")
    token = {"token": local.token("user-b")}
    await moderator.do("revoke_tokens", {"user_id": "user-b"})
    (local.directory / "private" / "revocations.jsonl").write_bytes(b"")
    assert (await moderator.call("revoke_tokens", {"user_id": "user-c"}))["code"] == "log_damaged"
    assert (await (await local.stranger()).call("authenticate", token))["code"] == "token_revoked"


async def test_creating_a_group_whose_file_has_appeared_takes_that_file_up(local, tmp_path):
    user = await local.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    await user.do("message", {"group_id": "ops", "content": "from before"})
    await local.stop()
    shutil.move(local.directory / "ops.jsonl", tmp_path)
    user = await (await local.start()).connect("user-a")
    shutil.move(tmp_path / "ops.jsonl", local.directory)
    (local.directory / "notes.jsonl").write_text('{"user_id": "user-a", "content": "by hand"}\n')
    assert (await user.call("create_group", {"group_id": "ops"}))["code"] == "group_exists"
    assert (await user.call("create_group", {"group_id": "notes"}))["code"] == "group_damaged"
    assert await contents(user, "ops") == ["from before"]


async def test_an_old_copy_does_not_bring_a_deleted_group_back(local, log):
    user, path = await local.connect("user-a"), local.directory / "ops.jsonl"
    await user.do("create_group", {"group_id": "ops"})
    old = path.read_bytes()
    await user.do("delete_group", {"group_id": "ops"})
    await local.stop()
    path.write_bytes(old)
    assert [row["kind"] for row in log("verify", "--json").rows] == ["copy"]
    user = await (await local.start()).connect("user-a")
    assert [group["id"] for group in user.welcome["group_list"]["groups"]] == ["general"]
    await user.do("create_group", {"group_id": "ops"})


@pytest.mark.parametrize("renamed_inside", [False, True])
async def test_a_copy_of_a_log_is_not_served(local, log, renamed_inside):
    target = (await (await local.connect("user-a")).do("message", {"content": "x"}))["id"]
    await local.stop()
    data = (local.directory / "general.jsonl").read_bytes()
    copy = data.replace(b'"general"', b'"general_backup"') if renamed_inside else data
    (local.directory / "general_backup.jsonl").write_bytes(copy)
    assert {row["kind"] for row in log("verify", "--json").rows} == {"copy"}
    user = await (await local.start()).connect("user-a")
    await user.do("remove_message", {"message_id": target})
    assert local.records()[-1]["event"] == "message_removed"
    assert (await user.call("join_group", {"group_id": "general_backup"}))["code"] == "group_damaged"
