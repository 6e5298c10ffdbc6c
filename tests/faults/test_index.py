"""Whatever happens to the index, every read gives the same answers."""

import asyncio
import random
import shutil

import psutil
import pytest

from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.hubs import LocalHub
from tests.support.indexes import HARMS, harm
from tests.support.wire import until

GROUPS = ["general", "ops"]


async def write_history(site, seed, count=700):
    """Returns the ids of the messages."""
    rng, ids, acks = random.Random(seed), [], []
    bot = await site.connect("bot-x")
    await bot.call("create_group", {"group_id": "ops"})
    for number in range(count):
        target = rng.choice(ids) if ids else None
        if not ids or rng.random() < 0.5:
            ids.append(f"{rng.randrange(10**13):013d}-{seed:06x}{number:06x}")
            quote = {"quoted_message": {"id": target}} if target and rng.random() < 0.3 else {}
            event = ("message", {"id": ids[-1], "group_id": rng.choice(GROUPS), "content": f"text {number}", **quote})
        else:
            label = ("label_assigned", {"target_msg_id": target, "labels": [["bot-x", rng.choice("ab"), "1.0.0"]]})
            reaction = ("add_reaction", {"target_message_id": target, "emoji": "+"})
            event = rng.choice([label, label, reaction, reaction, ("remove_message", {"message_id": target})])
        acks.append(await bot.send(*event))
    assert all(ack["ok"] for ack in await asyncio.gather(*acks))
    return ids


async def answers(site, ids):
    reader = await site.connect("bot-x")
    asked = [("fetch_trace", {"message_id": each}) for each in ids[::10]]
    for group_id in GROUPS:
        for query in ({"limit": 1_000}, {"after": 0, "limit": 1_000}, {"before": 200}):
            asked.append(("fetch_history", {"group_id": group_id, **query}))
        asked.append(("fetch_messages", {"group_id": group_id, "message_ids": ids}))
    assert all(ack["ok"] for ack in await asyncio.gather(*[await reader.send(*each) for each in asked]))
    results = await reader.take(*{f"{event}_result" for event, _ in asked})
    return [(page["messages"], page["has_more"]) for _, page in results], reader.welcome["group_list"]


@pytest.mark.parametrize(
    ("kind", "seed"), [(kind, 0) for kind in HARMS] + [("a byte changed", n) for n in range(1, 16)]
)
async def test_every_read_gives_the_same_answers(local, tmp_path, kind, seed):
    ids = await write_history(local, 1)
    await local.stop()
    earlier = shutil.copytree(local.directory / "index", tmp_path / "earlier")
    ids += await write_history(await local.start(), 2, 200)
    expected = await answers(local, ids)
    await local.stop()
    other = LocalHub(tmp_path / "other")
    if kind == "another hub's":
        await write_history(await other.start(), 3)
    await other.close()

    harm(local.directory / "index", kind, random.Random(seed), stale=earlier, foreign=other.directory / "index")
    await (await local.start()).hub.upkeep.confirmed()
    assert await answers(local, ids) == expected
    await assert_live_equals_fresh_fold(local.hub)


async def test_it_may_be_deleted_under_a_running_hub(local, small_tail):
    ids = await write_history(local, 1)
    shutil.rmtree(local.directory / "index")
    ids += await write_history(local, 2, 200)
    expected = await answers(local, ids)
    assert await answers(await local.restart(), ids) == expected


async def test_damage_that_is_met_while_running_is_mended_without_a_restart(local, small_tail, caplog):
    ids = await write_history(local, 1)
    expected = await answers(local, ids)
    await (await local.restart()).hub.upkeep.confirmed()
    user = await local.connect("user-a")
    harm(local.directory / "index", "garbage", random.Random(0))
    local.hub.state.index.database._reader.execute("PRAGMA shrink_memory")  # Or its cache would hide the damage.
    await user.do("add_reaction", {"target_message_id": ids[0], "emoji": "?"})
    await user.do("add_reaction", {"target_message_id": ids[0], "emoji": "?"})
    assert "the index is damaged" in caplog.text
    assert (await answers(local, ids))[0] == expected[0]


async def test_a_restart_reads_only_what_the_index_lacks(local, monkeypatch):
    await write_history(local, 1)
    folded = []
    monkeypatch.setattr("meadows.projections.group.Group.fold", lambda *arguments: folded.append(arguments))
    await local.restart()
    assert (folded, local.hub.state.groups["ops"].last_seq) == ([], len(local.records("ops")))


async def test_an_edit_of_the_same_length_is_noticed_at_the_next_start(local):
    ids = await write_history(local, 1)
    await local.stop()
    path = local.directory / "general.jsonl"
    old = next(each for each in ids if f'{{"id":"{each}","uuid"'.encode() in path.read_bytes())
    path.write_bytes(path.read_bytes().replace(old.encode(), (new := old[:-1] + "z").encode()))
    await (await local.start()).hub.upkeep.confirmed()
    user = await local.connect("user-a")
    assert [(await user.call("fetch_trace", {"message_id": each}))["ok"] for each in (old, new)] == [False, True]


async def test_an_index_that_cannot_be_written_costs_nothing_but_memory(site, small_tail, caplog):
    site.directory.mkdir()
    (site.directory / "index").write_text("in the way")
    await write_history(await site.start(), 1)
    assert "kept in memory" in caplog.text
    await assert_live_equals_fresh_fold(site.hub)


async def test_the_index_holds_no_text(local):
    bot = await local.connect("bot-x")
    labels = [["bot-x", "secret-name", "1.0.0", {"key": "secret-value"}]]
    target = (await bot.do("message", {"content": "secret-text", "labels": labels}))["id"]
    await bot.do("add_reaction", {"target_message_id": target, "emoji": "secret-emoji"})
    await local.stop()
    stored = b"".join(path.read_bytes() for path in (local.directory / "index").iterdir())
    assert target.encode() in stored and b"secret" not in stored


async def test_new_labels_cost_no_memory(process, soak):
    async def label(numbers):
        for start in numbers[::50]:
            batch = [[["o", f"{n}-{each}", "1.0.0"] for each in range(100)] for n in range(start, start + 50)]
            await asyncio.gather(*[await user.send("message", {"content": "x", "labels": each}) for each in batch])
            user.frames.clear()

    user = await (await process.start()).connect("user-a")
    await label(range(500))
    server = psutil.Process(process.process.pid)
    before = server.memory_info().rss
    await label(range(500, 20_000 if soak else 3_000))
    await until(lambda: server.memory_info().rss - before < 35_000_000)  # Filling the search index takes a fixed 20 MB.


async def test_an_index_that_was_saved_while_its_log_was_being_read_is_not_taken_for_whole(local, monkeypatch, caplog):
    await write_history(local, 1, 50)
    await local.stop()
    shutil.rmtree(local.directory / "index")
    with monkeypatch.context() as patch:
        patch.setattr("meadows.index.index._TAIL_RECORDS", 2)
        await (await local.start()).hub.state.index.saved()
    last = await (await local.connect("bot-x")).do("message", {"content": "last"})
    await local.hub.state.index.close(save=False)  # As a crash leaves it.
    monkeypatch.setattr(local.hub.state.index, "close", lambda save: asyncio.sleep(0))
    await local.restart()
    assert local.hub.state.groups["general"].last_seq == last["seq"] and "again" not in caplog.text


async def test_records_that_are_not_messages_make_a_save_due_too(local, monkeypatch):
    user, index = await local.connect("user-a"), local.hub.state.index
    sent = await user.do("message", {"content": "first"})
    monkeypatch.setattr("meadows.index.index._TAIL_RECORDS", 10)
    for number in range(10):
        await user.do("edit_message", {"message_id": sent["id"], "content": str(number)})
    await index.saved()
    assert index.database.locations_of(sent["id"])
