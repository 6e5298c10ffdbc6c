"""Read positions follow a person between devices, and what is unread comes from the index."""

import asyncio

import pytest

from meadows.events.stream import Stream


async def say(wire, *texts, **fields):
    acks = await asyncio.gather(*[await wire.send("message", {"content": text, **fields}) for text in texts])
    return acks[-1]


async def unread(wire):
    return {each["group_id"]: (each["count"], each["mentions"]) for each in (await wire.do("fetch_unread"))["groups"]}


@pytest.fixture
async def pair(local):
    return await local.connect("user-ada", "mention-all"), await local.connect("user-bob")


async def test_a_position_reaches_other_devices_and_outlives_a_restart(local, pair):
    ada, bob = pair
    phone, read = await local.connect("user-bob"), (await say(ada, "one", "@bob two"))["seq"]
    last = (await say(ada, "three", "@BOB four"))["seq"]
    await say(bob, "my own")
    entry = {"group_id": "general", "seq": read, "last_seq": last + 1, "count": 2, "mentions": [last]}
    marks = [await bob.send("mark_read", {"group_id": "general", "seq": seq}) for seq in (read, read - 1)]
    assert await asyncio.gather(*marks) == [{"ok": True, **entry}] * 2
    assert await phone.next("unread") == entry
    assert await bob.take("unread") == await ada.take("unread") == []
    assert (await bob.call("mark_read", {"group_id": "general", "seq": 999}))["code"] == "invalid_seq"
    await local.restart()
    assert (await (await local.connect("user-bob")).do("fetch_unread"))["groups"] == [entry]


async def test_a_mention_far_back_is_found_without_reading_the_log(local, pair, small_tail, monkeypatch):
    ada, _ = pair
    seqs = []
    for _ in range(3):
        seqs.append((await say(ada, "@bob look"))["seq"])
        await say(ada, *["@carol chatter"] * 400)
    await local.restart()
    bob = await local.connect("user-bob")
    with monkeypatch.context() as patch:
        patch.delattr(Stream, "line")
        assert await unread(bob) == {"general": (100, seqs)}
    assert (await bob.do("mark_read", {"group_id": "general", "seq": seqs[0]}))["mentions"] == seqs[1:]


async def test_only_what_stands_and_may_be_seen_counts(local, pair):
    ada, bob = pair
    asked = await say(bob, "a question")
    await local.connect("user-eve")
    removed, reworded, kept, added = [await say(ada, text) for text in ("@bob a", "@bob b", "@bob c", "d")]
    await ada.do("remove_message", {"message_id": removed["id"]})
    for message, content in ((reworded, "@eve b"), (kept, "c, @bob"), (added, "d @bob")):
        await ada.do("edit_message", {"message_id": message["id"], "content": content})
    await say(ada, "@bob must not know", to=["user-eve"])
    others = [
        await say(ada, "psst", to=["user-bob"]),
        await say(ada, "an answer", quoted_message={"id": asked["id"]}),
        await say(ada, "@all hello"),
    ]
    assert await unread(bob) == {"general": (6, [each["seq"] for each in (kept, *others)])}


async def test_groups_that_are_not_joined_show_only_mentions(local, pair, monkeypatch):
    ada, bob = pair
    for group_id in ("ops", "quiet"):
        await ada.do("create_group", {"group_id": group_id})
        await say(ada, "@all hello", group_id=group_id)
    called = await say(ada, "ask @bob", group_id="ops")
    assert await bob.next("mentioned") == {"group_id": "ops", "seq": called["seq"], "message_id": called["id"]}
    direct = (await ada.do("open_direct", {"user_id": "user-bob"}))["group_id"]
    note = await say(ada, "hello", group_id=direct)
    assert await unread(bob) == {"general": (0, []), "ops": (1, [called["seq"]]), direct: (1, [note["seq"]])}
    await bob.do("mark_read", {"group_id": "ops", "seq": called["seq"]})
    assert "ops" not in await unread(bob)
    monkeypatch.setattr("meadows.protocol.limits.UNREAD_GROUPS", 1)
    first = await bob.do("fetch_unread")
    second = await bob.do("fetch_unread", {"after": first["next"]})
    assert [each["group_id"] for each in first["groups"] + second["groups"]] == [direct, "general"]


async def test_what_follows_a_restored_backup_is_unread(local, pair):
    ada, bob = pair
    kept = await say(ada, "kept")
    backup = (local.directory / "general.jsonl").read_bytes()
    await bob.do("mark_read", {"group_id": "general", "seq": (await say(ada, *"lost"))["seq"]})
    await local.stop()
    (local.directory / "general.jsonl").write_bytes(backup)
    await local.start()
    ada, bob = await local.connect("user-ada"), await local.connect("user-bob")
    await say(ada, *"newer")
    assert await unread(bob) == {"general": (5, [])}
    assert (await bob.do("mark_read", {"group_id": "general", "seq": kept["seq"] + 1}))["count"] == 4


async def test_the_file_of_positions_stays_small(local, pair, monkeypatch):
    ada, bob = pair
    monkeypatch.setattr("meadows.server.upkeep._POSITIONS_BYTES", 1_000)
    monkeypatch.setattr("meadows.protocol.limits.READ_POSITIONS_PER_IDENTITY", 1)
    await ada.do("create_group", {"group_id": "ops"})
    await bob.do("mark_read", {"group_id": "ops", "seq": 1})
    last = (await say(ada, *"x" * 60))["seq"]
    for seq in range(last):
        await bob.do("mark_read", {"group_id": "general", "seq": seq})
    await local.restart()
    assert len(local.records("private/reads")) < 15
    assert list(local.hub.state.read_positions.values["user-bob"]) == ["general"]
    assert await unread(await local.connect("user-bob")) == {"general": (1, [])}
