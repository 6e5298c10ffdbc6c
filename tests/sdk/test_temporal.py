import asyncio
import json
from collections import Counter

import pytest

from meadows.bot import Bot
from meadows.client import running
from tests.support.wire import token_for, until


def labeller(version="1.0.0", **options):
    bot = Bot("length", version=version)
    bot.handled = []

    @bot.on_message(**options)
    def measure(message):
        bot.handled.append(message.content)
        message.label("length", chars=len(message.content))

    return bot


def write_history(path, count):
    path.write_text("".join(json.dumps({"user_id": "user-ada", "content": str(n)}) + "\n" for n in range(count)))
    return path


def versions(hub, group="general"):
    return Counter(label["semver"] for record in hub.records(group) for label in record.get("labels", ()))


def position(site, name):
    moves = [record for record in site.records("private/positions") if record.get("name") == name]
    return max(move["positions"].get("general", 0) for move in moves)


def test_a_new_version_relabels_everything_and_the_same_one_nothing(hub, tmp_path):
    hub.load(write_history(tmp_path / "old.jsonl", 2_500))
    hub.load(write_history(tmp_path / "old.jsonl", 3), "ops")
    for version, durable, handled, expected in (
        ("1.0.0", True, 2_503, {"1.0.0": 2_500}),
        ("1.0.0", True, 0, {"1.0.0": 2_500}),
        ("1.0.0", False, 2_503, {"1.0.0": 2_500}),
        ("1.1.0", True, 2_503, {"1.0.0": 2_500, "1.1.0": 2_500}),
    ):
        bot = hub.add(labeller(version, start="start", durable=durable))
        hub.remove(bot)
        assert (len(bot.handled), versions(hub)) == (handled, expected)
    assert versions(hub, "ops") == {"1.0.0": 3, "1.1.0": 3}


def test_a_durable_bot_begins_now_and_then_misses_nothing(hub):
    hub.say("before")
    hub.remove(hub.add(labeller(durable=True)))
    hub.say("while away")
    assert hub.add(labeller(durable=True)).handled == ["while away"]


def test_a_record_that_keeps_failing_is_retried_reported_and_passed_over(hub, monkeypatch):
    monkeypatch.setattr(running, "RETRY_SECONDS", (0.001,) * 3)
    bot, tries = Bot("frail"), Counter()

    @bot.on_message(start="start", durable=True)
    def frail(message):
        tries[message.content] += 1
        if message.content == "poison" or (message.content == "flaky" and tries["flaky"] < 3):
            raise ValueError("no")

    poison = hub.say("poison")
    hub.say("flaky")
    hub.say("fine")
    with pytest.raises(
        AssertionError, match=f"frail failed 4 times on record {poison.seq} of general, which is passed"
    ):
        hub.add(bot)
    hub.remove(bot)
    hub.add(bot)
    assert tries == {"poison": 4, "flaky": 3, "fine": 1}


async def test_the_position_never_passes_a_handler_that_is_still_running(local, start, join):
    bot, release, finished = Bot("uneven"), asyncio.Event(), []

    @bot.on_message(durable=True)
    async def uneven(message):
        if message.content == "slow":
            await release.wait()
        finished.append(message.content)

    await start(bot)
    ada = await join("user-ada")
    first, _, last = [await ada.send_message(text) for text in ("first", "slow", "last")]
    await until(lambda: len(finished) == 2 and position(local, "uneven@1.0.0") >= first.seq)
    assert position(local, "uneven@1.0.0") == first.seq
    await local.restart()  # the hub sends the last two again
    last = await ada.send_message("after")
    await until(lambda: "after" in finished)
    release.set()
    await until(lambda: position(local, "uneven@1.0.0") == last.seq)
    assert finished == ["first", "last", "after", "slow"]


async def test_the_position_waits_for_what_the_handler_sent(site, clients):
    await site.start(bot_rate_limit=1)
    client = clients(site, "bot-talker")
    client.register_label_subscription("all", deliver="message_only", durable=True)
    client.on("message", lambda data: data["user_id"] != client.id and client.send("seen"))
    await client.connect()
    first = await (await site.connect("bot-ada")).do("message", {"content": "a"})
    second = await (await site.connect("bot-bob")).do("message", {"content": "b"})
    await until(lambda: client.lines and position(site, "all") >= first["seq"])
    assert position(site, "all") < second["seq"]
    await site.stop()  # Otherwise disconnecting would wait for the held message.
    await until(lambda: not client.connected)


async def test_a_live_handler_misses_nothing_across_a_restart(local, start):
    bot = await start(labeller())
    port = local.port
    await local.stop()
    local.port = 0
    await local.start()
    ada = await local.connect("user-ada")
    await ada.do("create_group", {"group_id": "new"})
    for group_id in ("general", "new"):
        await ada.do("message", {"content": group_id, "group_id": group_id})
    local.port = port
    await local.restart()
    await until(lambda: len(bot.handled) == 2)
    assert sorted(bot.handled) == ["general", "new"]


async def test_rewinding_rereads_chat_but_answers_no_old_call_or_form(local, join):
    ada = await join("user-ada")
    await ada.send_message("old")
    await ada.send_message("call", type="rpc_request", labels=[["x", "service:s", "1.0.0", {"request_id": "1"}]])
    await ada.emit("form_submission", {"form_data": {}, "answer_label": ["bot-length", "f", "1.0.0"]})
    bot, raw = labeller(durable=True), []
    bot.service("s")(lambda: raw.append("service"))
    bot.on_form("f")(lambda form: raw.append("form"))
    bot.register_label_subscription("raw", {}, deliver="message_only")
    bot.client.on("message", lambda data: "raw" in data["subscriptions"] and raw.append(data["content"]), inline=True)
    await bot.start(local.url, token_for("bot-length"), rewind=True)
    await until(lambda: bot.client.progress.caught_up)
    await bot.stop()
    assert bot.handled == raw == ["old"]
