"""Clients that were away while their hub's history changed."""

import shutil

from meadows.bot import Bot
from meadows.protocol import FORM_LABEL
from meadows.reader.selecting import FURTHEST_LOOK
from tests.support.wire import until


async def post(site, texts, group_id="general"):
    user = await site.connect("user-w")
    return [(await user.do("message", {"content": text, "group_id": group_id}))["id"] for text in texts]


def listening_bot(heard, name="listener", **options):
    bot = Bot(name)
    bot.on_message(**options)(_recording(heard))
    return bot


def _recording(heard):
    async def record(message):
        heard.append(message.content)

    return record


async def test_after_a_restore_those_who_were_asleep_get_each_new_message_once(local, start, join, tmp_path):
    durable, live, room = [], [], []
    await start(listening_bot(durable, durable=True))
    await start(listening_bot(live, "other"))
    (await join("user-a")).on("message", lambda data: room.append(data["content"]), inline=True)
    await post(local, old := [f"old {number}" for number in range(50)])
    shutil.copytree(local.directory, tmp_path / "backup", ignore=shutil.ignore_patterns("index"))
    await post(local, lost := [f"lost {number}" for number in range(30)])
    await until(lambda: len(durable) == len(live) == len(room) == 80)

    port, local.port = local.port, 0  # It runs elsewhere at first, so that nobody can come back yet.
    await local.stop()
    shutil.copytree(tmp_path / "backup", local.directory, dirs_exist_ok=True)
    await post(await local.start(), new := [f"new {number}" for number in range(40)])
    local.port = port
    await post(await local.restart(), ["last"])
    await until(lambda: durable[-1] == live[-1] == room[-1] == "last")
    assert durable == live == room == [*old, *lost, *new, "last"]


async def test_a_group_made_again_from_seq_1_is_heard_live(local, start):
    heard, user = [], await local.connect("user-a")
    bot = await start(listening_bot(heard, durable=True))
    await user.do("create_group", {"group_id": "ops"})
    await post(local, ["old"] * 20, "ops")
    await until(lambda: len(heard) == 20)
    await user.do("delete_group", {"group_id": "ops"})
    shutil.rmtree(local.directory / "archive")
    user = await (await local.restart()).connect("user-a")
    await until(lambda: list(local.hub.router.subscribers) and bot.client.connected)
    await user.do("create_group", {"group_id": "ops"})
    await post(local, ["new"] * 5, "ops")
    await until(lambda: heard[20:] == ["new"] * 5)


async def test_a_replay_hands_no_removed_message_to_a_handler(local, start):
    heard = []
    _, removed, _ = await post(local, ["one", "regretted", "three"])
    await (await local.connect("user-w")).do("remove_message", {"message_id": removed})
    await start(listening_bot(heard, start="start"))
    await until(lambda: "three" in heard)
    assert heard == ["one", "three"]


async def test_send_message_follows_a_message_into_another_group(local, join):
    client = await join("user-a")
    await client.emit("create_group", {"group_id": "ops"})
    metadata = {"meadows": {"form_handling": {"answer_label": ["o", "answer", "1.0.0"]}}}
    form = await client.send_message("?", "ops", labels=[FORM_LABEL], metadata=metadata)
    assert (await client.send_message("yes", type="form_submission", reply_to=form.id)).group_id == "ops"


async def test_private_groups_and_conversations_are_resumed(local, join):
    ada, bob, heard = await join("user-ada"), await join("user-bob"), []
    bob.on("message", lambda data: heard.append(data["content"]), inline=True)
    for group_id in ("stays", "leaves"):
        await ada.emit("create_group", {"group_id": group_id, "private": True})
        await ada.send("before bob", group_id)
        await ada.emit("add_member", {"group_id": group_id, "user_id": "user-bob"})
    await ada.emit("remove_member", {"group_id": "leaves", "user_id": "user-bob"})
    await bob.emit("create_group", {"group_id": "own", "private": True})
    await bob.emit("add_member", {"group_id": "own", "user_id": "user-ada"})
    assert set(bob.groups) == {"general", "stays", "own"}

    port, local.port = local.port, 0
    away = await (await local.restart()).connect("user-ada")
    direct = (await away.do("open_direct", {"user_id": "user-bob"}))["group_id"]
    for group_id in ("stays", "leaves", "own", direct):
        await away.do("message", {"content": group_id, "group_id": group_id})
    local.port = port
    await local.restart()
    await until(lambda: bob.connected)
    await ada.send("last")
    await until(lambda: "last" in heard)
    assert sorted(heard) == sorted(["stays", "own", direct, "last"])


async def test_history_goes_on_past_what_is_not_for_the_reader(join):
    ada, bob, eve = [await join(f"user-{name}") for name in ("ada", "bob", "eve")]
    ada.send("first")
    for _ in range(FURTHEST_LOOK + 100):
        ada.send("hush", to="bob")
    await ada.send("last")
    assert [record["content"] async for record in eve.history()] == ["first", "last"]
    assert len([record async for record in bob.history()]) == FURTHEST_LOOK + 102


async def test_labels_that_came_meanwhile_follow_their_messages_and_a_restore_is_told(local, join, tmp_path):
    ada, heard = await join("user-ada"), []
    ada.on("message", lambda data: heard.append(data["content"]), inline=True)
    ada.on("label_assigned", lambda data: heard.append(data["labels"][0]["label"]), inline=True)
    ada.on("rewound", lambda data: heard.append((data["group_id"], data["seq"])), inline=True)
    await ada.register_label_subscription("labels", {"==": [{"var": "origin"}, "bot-tag"]})
    kept = await ada.send_message("kept")
    shutil.copytree(local.directory, tmp_path / "backup", ignore=shutil.ignore_patterns("index"))
    await ada.send_message("lost")

    port, local.port = local.port, 0
    await local.stop()
    shutil.copytree(tmp_path / "backup", local.directory, dirs_exist_ok=True)
    (missed,) = await post(await local.start(), ["missed"])
    tagger = await local.connect("bot-tag")
    for target, name in ((kept.id, "on old"), (missed, "on new")):
        await tagger.do("label_assigned", {"target_msg_id": target, "labels": [["bot-tag", name, "1.0.0"]]})
    local.port = port
    await local.restart()
    await until(lambda: "on new" in heard)
    assert heard == ["kept", "lost", ("general", kept.seq), "missed", "on old", "on new"]
