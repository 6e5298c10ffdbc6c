"""Clients that were away while their hub's history changed."""

import shutil

from meadows.bot import Bot
from meadows.protocol import FORM_LABEL
from tests.support.wire import until


async def post(site, texts, group_id="general"):
    user = await site.connect("user-w")
    return [(await user.do("message", {"content": text, "group_id": group_id}))["id"] for text in texts]


def listening_bot(heard, **options):
    bot = Bot("listener")
    bot.on_message(**options)(_recording(heard))
    return bot


def _recording(heard):
    async def record(message):
        heard.append(message.content)

    return record


async def test_after_a_restore_those_who_were_asleep_get_each_new_message_once(local, start, join, tmp_path):
    durable, live, room = [], [], []
    await start(listening_bot(durable, durable=True))
    await start(listening_bot(live))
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
