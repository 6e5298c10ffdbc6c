"""What one identity can make the hub hold or do is bounded, and the operator's log names whoever meets a bound."""

import asyncio
import json

import pytest

from meadows.protocol import limits

SUBSCRIBE = "register_label_subscription"


def request(service):
    return {"type": "rpc_request", "labels": [["o", service, "1.0.0", {"request_id": "r"}]]}


@pytest.fixture
def short_loops(monkeypatch):
    monkeypatch.setattr(limits, "BOT_REPLY_HOPS", 20)


async def test_a_flooder_is_slowed_and_named_but_loses_nothing(site, caplog, monkeypatch):
    monkeypatch.setattr(limits, "WRITE_BURST_SECONDS", 0.05)
    flooder = await (await site.start(write_rate_limit=2_000_000)).connect("user-flood")
    acks = [await flooder.send("message", {"content": "x" * 50_000}) for _ in range(40)]
    assert all(each["ok"] for each in await asyncio.gather(*acks))
    assert "'user-flood' met a limit (write allowance)" in caplog.text


async def test_one_that_is_overdrawn_is_not_read_from_on_any_connection(site):
    flooder = await (await site.start(write_rate_limit=10)).connect("user-flood")
    bystander = await site.connect("user-b")
    await flooder.do("message", {"content": "x" * 50_000})
    await flooder.do("flush")
    held = [await flooder.send("message", {"content": "held"})]
    held.append(asyncio.create_task(site.post("general", {"content": "held"}, "user-flood")))
    await (again := await site.connect("user-flood")).emit("message", {"content": "held"})
    for _ in range(20):
        await bystander.do("message", {"content": "through"})
    assert "held" not in str(site.records()) and not again.closed.is_set()
    held[1].cancel()


async def test_small_labels_and_responses_cost_their_bot_nothing(site, caplog):
    user, bot = (
        await (await site.start(write_rate_limit=1)).connect("user-a", unlimited=True),
        await site.connect("bot-x"),
    )
    await bot.do(SUBSCRIBE, {"name": "s", "deliver": "message_only", "predicate": {"==": [{"var": "label"}, "s"]}})
    for _ in range(100):
        target = (await user.do("message", request("s")))["id"]
        await bot.do("message", {**request("r"), "type": "rpc_response", "content": "x" * 1_000, "reply_to": target})
        await bot.do("label_assigned", {"target_msg_id": target, "labels": [["o", "l", "1.0.0", {"a": "x" * 500}]]})
    assert "met a limit" not in caplog.text
    await bot.do("label_assigned", {"target_msg_id": target, "labels": [["o", "big", "1.0.0", {"a": "x" * 20_000}]]})
    assert "'bot-x' met a limit" in caplog.text


async def test_the_oldest_of_too_many_connections_goes(local, caplog, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS_PER_IDENTITY", 3)
    oldest, *others = [await local.connect("user-leak") for _ in range(4)]
    assert (await oldest.next("auth_error"))["code"] == "too_many_connections"
    assert [(await each.call("flush"))["ok"] for each in others] == [True] * 3
    assert "'user-leak'" in caplog.text


async def test_only_a_moderator_can_fill_everyones_list_of_groups(local, caplog):
    bot, moderator = await local.connect("bot-x"), await local.connect("user-m", "moderate")
    made = [(await bot.call("create_group", {"group_id": f"b{n}"}))["ok"] for n in range(51)]
    assert made == [True] * 50 + [False] and "'bot-x'" in caplog.text
    await bot.do("create_group", {"group_id": "own", "private": True})
    for number in range(51):
        await moderator.do("create_group", {"group_id": f"m{number}"})


@pytest.mark.parametrize("bound", ["DURABLE_NAMES_PER_IDENTITY", "POSITIONS_PER_IDENTITY"])
async def test_durable_names_are_bounded_across_restarts(local, monkeypatch, bound):
    monkeypatch.setattr(limits, bound, 2)
    bot = await local.connect("bot-x")
    for name in "ab":
        await bot.do(SUBSCRIBE, {"name": name, "durable": True})
    bot = await (await local.restart()).connect("bot-x")
    assert (await bot.call(SUBSCRIBE, {"name": "c", "durable": True}))["code"] == "too_many_subscriptions"
    await bot.do(SUBSCRIBE, {"name": "a", "durable": True})
    await bot.do("unregister_label_subscription", {"name": "b"})
    await bot.do(SUBSCRIBE, {"name": "c", "durable": True})


async def test_signing_in_is_small_whatever_others_have_written(local):
    user = await local.connect("user-a")
    wordy = [{"name": "c", "description": "x" * 2_000, "schema": {"a": "x" * 6_000}}] * 100
    for name in ("bot-a", "bot-b", "bot-c"):
        await (await local.connect(name)).do("register_bot", {"commands": wordy[:1] if name == "bot-b" else wordy})
    for _ in range(5):
        last = await user.do("message", {"content": "é" * 100_000})
    newcomer = await local.connect("user-b")
    assert len(json.dumps(newcomer.welcome)) < 100_000
    assert [len(each["commands"]) for each in newcomer.welcome["bot_list"]["bots"]] == [0, 1, 0]
    page = await newcomer.ask(
        "fetch_history", {"before": newcomer.welcome["joined_group"]["next"]}, "fetch_history_result"
    )
    assert page["messages"][-1]["id"] == last["id"]


async def test_a_bot_that_connects_sends_no_list_to_other_bots(local):
    watcher, user = await local.connect("bot-a"), await local.connect("user-a")
    await (await local.connect("bot-b")).close()
    while all(each["online"] for each in (await user.next("members_updated"))["members"]):
        pass
    await watcher.take()
    await local.connect("bot-b")
    while not all(each["online"] for each in (await user.next("members_updated"))["members"]):
        pass
    assert not await watcher.take("members_updated")


@pytest.mark.usefixtures("short_loops")
@pytest.mark.parametrize("names_causes", [False, True])
@pytest.mark.parametrize("way", ["command", "room", "rpc"])
async def test_a_loop_is_stopped_whichever_way_it_runs(local, way, names_causes):
    bots = {name: await local.connect(f"bot-{name}") for name in "ab"}
    for name, bot in bots.items():
        await bot.do("register_bot", {"acknowledges": names_causes})
        await bot.do(SUBSCRIBE, {"name": "s", "predicate": {"==": [{"var": "label"}, name]}, "deliver": "message_only"})
    ack, count = {"ok": True}, 0
    while ack["ok"] and (count := count + 1) < 100:
        name, other = "ab" if count % 2 else "ba"
        said = {"command": {"content": f"@{other} go"}, "room": {"content": "again"}, "rpc": request(other)}[way]
        ack = await bots[name].call("message", {**said, "caused_by": ack.get("id") if names_causes else None})
    assert ack["code"] == "runaway_replies" and count > 20


@pytest.mark.usefixtures("short_loops")
async def test_bots_that_only_post_readings_and_listen_are_no_loop(local):
    bots = [await local.connect(f"bot-s{number}") for number in range(5)]
    for bot in bots:
        await bot.do(SUBSCRIBE, {"name": "s", "deliver": "message_only"})
        await bot.do("register_pattern", {"name": "p", "pattern": "reading"})
    assert all([(await bot.call("message", {"content": "reading"}))["ok"] for bot in bots * 20])
