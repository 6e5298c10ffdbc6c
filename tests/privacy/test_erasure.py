import asyncio
import json
import shutil
from contextlib import suppress
from itertools import count

import pytest

from meadows.erasure.erasing import erase
from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.records import ErasureOrdered
from tests.support.disks import DyingDisk, Killed
from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.wire import until

SUBSCRIBE = "register_label_subscription"
DURABLE = {"name": "s", "scope": "global", "durable": True, "deliver": "message_only"}
SUMMARY = "a long text MADE by the bot"
ID = "1" * 13 + "-" + "a" * 12


def files_with(directory, text):
    spellings = (text.encode(), json.dumps(text)[1:-1].encode())
    found = []
    for path in directory.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):  # SQLite's own files come and go.
            found += [path.name] * any(each in path.read_bytes() for each in spellings)
    return sorted(found)


@pytest.fixture
async def history(site):
    """`user-ada`'s own text says PERSONAL wherever it lies, and what bots made from it says MADE."""
    site.directory.mkdir()
    quote = {"id": ID, "author": "ada", "content": "PERSONAL é one", "timestamp": "2026-01-01T00:00:00"}
    old = [
        {"id": ID, "user_id": "user-ada", "content": "PERSONAL é one", "email": "PERSONAL@example.org"},
        {"user_id": "user-ada", "content": "PERSONAL é without an id"},
        {"user_id": "user-bob", "content": "kept", "quoted_message": quote},
    ]
    torn = '{"user_id": "user-ada", "content": "PERSONAL é cut sh'
    (site.directory / "general.jsonl").write_text("\n".join([*map(json.dumps, old), torn]), encoding="utf-8")
    await site.start()
    ada, bot = await site.connect("user-ada"), await site.connect("bot-x")
    await bot.do(SUBSCRIBE, DURABLE)
    form = {"content": "?", "metadata": {"meadows": {"form_handling": {"answer_label": ["bot-x", "a", "1.0.0"]}}}}
    await ada.do("create_group", {"group_id": "ops", "description": "PERSONAL"})
    for group_id in ("ops", "general"):
        own = {"metadata": {"a": "PERSONAL"}, "labels": [["o", "l", "1.0.0", {"a": "PERSONAL"}]], "group_id": group_id}
        said = (await ada.do("message", {"content": "PERSONAL two", **own}))["id"]
        about = {"quoted_message": {"id": said}, "group_id": group_id}
        await bot.do("label_assigned", {"target_msg_id": said, "labels": [["bot-x", "l", "1.0.0", {"a": "PERSONAL"}]]})
        await bot.do("link_click", {"message_id": said, "url": "https://example.org/PERSONAL"})
        reply = await bot.do("message", {"content": "MADE", "original_command": "PERSONAL two", **about})
        await bot.do("message", {"type": "rpc_request", "content": "MADE", "labels": [["o", "s", "1.0.0"]], **about})
        await bot.do("set_memory", {"group_id": group_id, "key": "list", "value": [SUMMARY], "message_id": said})
        await bot.do("set_memory", {"group_id": group_id, "key": "list", "value": [SUMMARY, "later"]})
        await bot.do("set_memory", {"group_id": group_id, "key": "other", "value": "kept"})
        for emoji in ("PERSONAL", "PERSONAL 2", "PERSONAL 2"):
            await ada.do("add_reaction", {"target_message_id": reply["id"], "emoji": emoji})
        asked = (await bot.do("message", {**form, "group_id": group_id}))["id"]
        given = await ada.do("form_submission", {"reply_to": asked, "form_data": {"a": "PERSONAL"}})
        await bot.do("form_result", {"submission_id": given["id"], "errors": {"a": "PERSONAL is no number"}})
        await ada.do("edit_message", {"message_id": said, "content": "PERSONAL three"})
    await ada.do("delete_group", {"group_id": "ops"})
    await bot.do("ack_subscription", {"name": "s", "group_id": "general", "seq": reply["seq"]})
    await bot.close()
    assert files_with(site.directory, "PERSONAL") == ["general.jsonl", "general.jsonl.format-0", "ops.19.jsonl"]
    return site


async def test_erasing_a_person_leaves_none_of_their_text(history, log):
    moderator, reader = await history.connect("user-m", "moderate"), await history.connect("user-bob")
    seqs = [record["seq"] for record in history.records()]
    assert (await reader.call("erase", {"user_id": "user-ada"}))["code"] == "forbidden"
    planned = await moderator.do("erase", {"user_id": "user-ada", "dry_run": True})
    assert len(files_with(history.directory, "PERSONAL")) == 3

    ack = await moderator.do("erase", {"user_id": "user-ada"})
    assert ack == planned and (ack["erased"], ack["derived_count"]) == (6, 6)
    assert [each["kind"] for each in ack["derived"]] == ["reply", "call", "memory"]
    assert files_with(history.directory, "PERSONAL") == []
    assert len(await reader.take("message_removed", "reaction_removed")) == 4
    assert [record["seq"] for record in history.records()][: len(seqs)] == seqs
    assert history.records("private/erasures")[1].items() >= {"erased_by": "user-m", "user_id": "user-ada"}.items()
    assert log("verify").code == 0
    await assert_live_equals_fresh_fold(history.hub)

    bot = await history.connect("bot-x")
    await moderator.do("erase", {"user_id": "user-ada", "derived": True})
    assert files_with(history.directory, "MADE") == []
    await bot.closed.wait()
    await reader.do("message", {"content": "after"})
    bot = await history.connect("bot-x")
    assert [each["value"] for each in (await bot.do("fetch_memory"))["entries"]] == [["[erased]", "later"], "kept"]
    await bot.ask(SUBSCRIBE, DURABLE, "subscription_caught_up")
    assert [(each["content"], each["removed"]) for _, each in await bot.take("message")] == [
        ("", True),
        ("?", False),
        ("", True),
        ("after", False),
    ]


async def test_erasing_what_was_made_keeps_what_others_share(local):
    bot, eve, moderator = (
        await local.connect("bot-x"),
        await local.connect("user-eve"),
        await local.connect("user-m", "moderate"),
    )
    handling = {"answer_label": ["bot-x", "a", "1.0.0"], "form": "<option>high</option>"}
    form = (await bot.do("message", {"content": "To do", "metadata": {"meadows": {"form_handling": handling}}}))["id"]
    cause = (await eve.do("form_submission", {"reply_to": form, "form_data": {"title": "NASTY*1", "rank": "high"}}))[
        "id"
    ]
    for key, value, by in (
        ("next", 2, cause),
        ("1", {"title": "NASTY*1", "rank": "high"}, cause),
        ("next", 3, None),
        ("2", "high", None),
    ):
        await bot.do("set_memory", {"key": key, "value": value, "message_id": by})
    await bot.do("edit_message", {"message_id": form, "content": "1. NASTY\\*1 (high) 2. toner (high)"})
    await moderator.do("erase", {"user_id": "user-eve", "derived": True})
    assert not files_with(local.directory, "NASTY")
    bot = await local.connect("bot-x")
    assert {each["key"]: each["value"] for each in (await bot.do("fetch_memory"))["entries"]} == {
        "next": 3,
        "2": "high",
    }
    assert bot.welcome["joined_group"]["messages"][0]["content"] == "1. [erased] (high) 2. toner (high)"


async def test_erasing_one_message_from_the_shell_leaves_the_rest(history, log):
    assert "already running" in log("erase", ID).err
    await history.stop()
    assert "No log has a message" in log("erase", "no-such-id").err
    assert log("erase", ID).out == "Erased 1 message.\n"
    assert files_with(history.directory, "PERSONAL é one") == []
    assert files_with(history.directory, "PERSONAL é without an id") == ["general.jsonl", "general.jsonl.format-0"]
    assert log("verify").code == 0
    page = (await (await history.start()).connect("user-bob")).welcome["joined_group"]["messages"]
    assert [(each["content"], each["removed"]) for each in page[:3]] == [
        ("", True),
        ("PERSONAL é without an id", False),
        ("kept", False),
    ]


async def test_one_that_is_killed_at_any_point_can_be_run_again(history, tmp_path):
    await history.stop()
    order = ErasureOrdered(timestamp="", erased_by="user-m", user_id="user-ada", derived=True)
    for steps in count():
        root = shutil.copytree(history.directory, tmp_path / str(steps))
        try:
            erase(Layout(root), order, DyingDisk(steps))
            break
        except Killed:
            erase(Layout(root), order, Disk())
        assert files_with(root, "PERSONAL") == files_with(root, "MADE") == []
    assert steps > 4


async def test_the_hub_finishes_one_that_was_cut_short(history, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("meadows.erasure.erasing.rewrite", lambda *_: (_ for _ in ()).throw(OSError(28, "No space")))
        ack = await (await history.connect("user-m", "moderate")).call("erase", {"user_id": "user-ada"})
    assert ack["code"] == "erasure_unfinished"
    await history.restart()
    assert files_with(history.directory, "PERSONAL") == []
    await until(lambda: not history.hub.state.erasures.values)


async def test_what_is_sent_during_an_erasure_is_kept_in_order(history):
    moderator, user = await history.connect("user-m", "moderate"), await history.connect("user-bob")
    acks = [await user.send("message", {"content": f"n{number}"}) for number in range(300)]
    erased = await moderator.send("erase", {"user_id": "user-ada"})
    acks += [await user.send("message", {"content": f"n{number}"}) for number in range(300, 600)]
    assert all(ack["ok"] for ack in await asyncio.gather(erased, *acks))
    stored = [each["content"] for each in history.records() if each.get("content", "").startswith("n")]
    assert stored == [each["content"] for _, each in await user.take("message")] == [f"n{n}" for n in range(600)]


async def test_a_flood_is_removed_at_once(local):
    flooder, moderator = await local.connect("user-f"), await local.connect("user-m", "moderate")
    kept = (await moderator.do("message", {"content": "kept"}))["id"]
    await flooder.do("create_group", {"group_id": "ops"})
    flood = [("message", {"content": "spam", "group_id": each}) for each in ("general", "ops") * 400]
    flood += [("add_reaction", {"target_message_id": kept, "emoji": each}) for each in "abc"]
    await asyncio.gather(*[await flooder.send(*each) for each in flood])
    spam = next(each["id"] for each in local.records() if each.get("content") == "spam")
    await (await local.connect("bot-echo")).do("message", {"content": "spam", "quoted_message": {"id": spam}})
    await moderator.do("remove_reaction", {"target_message_id": kept, "emoji": "a", "user_id": "user-f"})
    assert (await flooder.call("purge", {"user_id": "user-m"}))["code"] == "forbidden"
    assert (await moderator.do("purge", {"user_id": "user-f"}))["removed"] == 803
    page = await moderator.ask("fetch_history", {"limit": 1_000}, "fetch_history_result")
    assert [each["content"] for each in page["messages"] if not each["removed"]] == ["kept"]
