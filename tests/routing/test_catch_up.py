import asyncio
import itertools
import random

import pytest

from tests.support.wire import until

SUBSCRIBE = "register_label_subscription"
GROUPS = ["general", "a", "b"]
CONDITIONS = [
    {"==": [{"var": "label"}, "x"]},
    {"regex_match": [{"var": "label"}, "^(y|room:a)"]},
    {"semver_match": ["^1.0.0", {"var": "semver"}]},
    {"<": [{"var": "metadata.score"}, 0.5]},
    {"!=": [{"var": "origin"}, "meadows"]},
]


def random_history(rng, count):
    ids = []
    for number in range(count):
        labels = [
            ["o", rng.choice("xyz"), rng.choice(["1.0.0", "1.1.0", "2.0.0"]), {"score": rng.random()}]
            for _ in range(rng.randint(1, 2))
        ]
        if not ids or (roll := rng.random()) < 0.4:
            ids.append(f"{number:013d}-{'a' * 12}")
            form = {"meadows": {"form_handling": {"answer_label": labels[0][:3]}}}
            kind = rng.choice([{}, {}, {"labels": labels, "metadata": form}, {"labels": labels}])
            kind = rng.choice([kind, kind, {"labels": labels, "type": rng.choice(["rpc_request", "form_submission"])}])
            yield (
                "message",
                {"id": ids[-1], "group_id": rng.choice(GROUPS), "content": "x" * rng.randint(1, 900), **kind},
            )
        elif roll < 0.9:
            yield "label_assigned", {"target_msg_id": rng.choice(ids[-20:]), "labels": labels}
        elif roll < 0.95:
            yield "remove_message", {"message_id": rng.choice(ids[-20:])}
        else:
            yield "add_reaction", {"emoji": "x", "target_message_id": rng.choice(ids)}


def random_subscription(rng):
    predicate = {rng.choice(["and", "or"]): rng.sample(CONDITIONS, rng.randint(1, 2))}
    return {
        "name": "s",
        "predicate": rng.choice([{}, predicate, predicate, predicate]),
        "deliver": rng.choice(["label_only", "message_only", "both"]),
        "scope": rng.choice(["global", "global", "room"]),
        "group_id": rng.choice(GROUPS),
    }


def routed_by_group(frames, removed):
    """Without what was removed, which a replay serves as removed however it was first delivered."""
    routed = [frame for frame in frames if frame[0] == "label_assigned" or "subscriptions" in frame[1]]
    routed = [frame for frame in routed if frame[1].get("target_msg_id", frame[1].get("id")) not in removed]
    return {group_id: [frame for frame in routed if frame[1]["group_id"] == group_id] for group_id in GROUPS}


@pytest.mark.parametrize("seed", range(8))
async def test_a_subscriber_from_start_gets_what_one_present_all_along_got(local, seed):
    rng = random.Random(seed)
    writer = await local.connect("bot-w")
    for group_id in GROUPS[1:]:
        await writer.do("create_group", {"group_id": group_id})
    pairs = []
    for number in range(6):
        early, late = await local.connect(f"user-early{number}"), await local.connect(f"user-late{number}")
        await early.do(SUBSCRIBE, subscription := random_subscription(rng))
        pairs.append((early, late, subscription))

    history = list(random_history(rng, 1_500))
    removed = {payload["message_id"] for event, payload in history if event == "remove_message"}
    acks = [await writer.send(*step) for step in history]
    for (_, late, subscription), moment in zip(pairs, [0, 200, 500, 800, 1_100, 1_499], strict=True):
        await acks[moment]
        await late.send(SUBSCRIBE, {**subscription, "from": "start"})
    assert all(ack["ok"] for ack in await asyncio.gather(*acks))
    compared = 0
    for early, late, _ in pairs:
        await late.next("subscription_caught_up")
        expected = routed_by_group(await early.take(), removed)
        assert routed_by_group(await late.take(), removed) == expected
        compared += sum(map(len, expected.values()))
    assert compared > 500


async def post(wire, count, group_id="general", content="x"):
    acks = [await wire.send("message", {"content": content, "group_id": group_id}) for _ in range(count)]
    return [ack["seq"] for ack in await asyncio.gather(*acks)]


async def replayed(wire, **subscription):
    await wire.ask(SUBSCRIBE, {"name": "s", "scope": "global", **subscription}, "subscription_caught_up")
    return [(frame["group_id"], frame["seq"]) for _, frame in await wire.take("label_assigned")]


async def test_a_durable_position_survives_a_restart_until_it_is_unregistered(local):
    bot = await local.connect("bot-x")
    old = await post(bot, 2)
    assert await replayed(bot, durable=True) == []
    new = await post(bot, 3)
    await bot.do("ack_subscription", {"name": "s", "group_id": "general", "seq": new[1]})
    await bot.do("ack_subscription", {"name": "s", "group_id": "general", "seq": old[0]})
    assert (await bot.call("ack_subscription", {"name": "s", "group_id": "general", "seq": 99}))[
        "code"
    ] == "invalid_seq"
    await bot.do("create_group", {"group_id": "later"})
    (later,) = await post(bot, 1, "later")

    await local.restart()
    bot, namesake = await local.connect("bot-x"), await local.connect("bot-y")
    assert await replayed(bot, durable=True, **{"from": "start"}) == [("general", new[2]), ("later", later)]
    assert await replayed(namesake, durable=True, **{"from": {"general": new[0]}}) == [
        ("general", seq) for seq in new[1:]
    ]
    await bot.do("unregister_label_subscription", {"name": "s"})
    assert len(await replayed(bot, durable=True, **{"from": "start"})) == 6
    assert (local.directory / "private" / "positions.jsonl").stat().st_mode & 0o077 == 0


async def test_a_window_holds_back_history_and_live_records_alike(local):
    user, reader = await local.connect("user-a"), await local.connect("user-b")
    sent = await post(user, 7)
    await reader.do(SUBSCRIBE, {"name": "s", "from": "start", "window": 3})
    got = []
    for step in itertools.count():
        got += [(await reader.next("label_assigned"))["seq"] for _ in range(min(3, len(sent) - len(got)))]
        if step == 2:
            await reader.next("subscription_caught_up")
        assert await reader.take("label_assigned") == []
        await reader.do("ack_subscription", {"name": "s", "group_id": "general", "seq": got[-1]})
        if step == 2:
            sent += await post(user, 10)
        if len(got) == len(sent):
            break
    assert got == sent


async def test_a_catch_up_waits_for_a_stalled_reader(local):
    user = await local.connect("user-a")
    await user.do("leave_group", {"group_id": "general"})
    sent = [seq for _ in range(40) for seq in await post(user, 10, content="x" * 100_000)]
    reader = await local.connect("user-b")
    reader.reader.cancel()
    await reader.emit(SUBSCRIBE, {"name": "s", "from": "start", "deliver": "message_only"})
    (session,) = local.hub.router.rooms.online["user-b"]
    await until(lambda: session.wire.backlog_bytes() > 500_000)
    await user.do("flush")
    assert session.wire.backlog_bytes() < 2_000_000
    reader.resume()
    await reader.next("subscription_caught_up")
    assert [frame["seq"] for _, frame in await reader.take("message")] == sent


async def test_deleting_a_group_releases_a_catch_up_that_waits_in_it(local):
    user = await local.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    await post(user, 5, "ops")
    await user.ask(SUBSCRIBE, {"name": "s", "scope": "global", "from": "start", "window": 2}, "label_assigned")
    await user.do("delete_group", {"group_id": "ops"})
    assert "ops" not in (await user.next("subscription_caught_up"))["positions"]


async def test_joining_after_a_seq_meets_live_delivery_exactly(local):
    writer, reader = await local.connect("user-a"), await local.connect("user-b")
    await writer.do("create_group", {"group_id": "ops"})
    acks = [await writer.send("message", {"group_id": "ops", "content": "x"}) for _ in range(1_500)]
    after = (await acks[300])["seq"] - 250
    page = await reader.ask("join_group", {"group_id": "ops", "after": after}, "joined_group")
    got, live_from = page["messages"], page["last_seq"] + 1
    while page["has_more"]:
        query = {"group_id": "ops", "after": got[-1]["seq"], "before": live_from}
        page = await reader.ask("fetch_history", query, "fetch_history_result")
        got += page["messages"]
    sent = [ack["seq"] for ack in await asyncio.gather(*acks)]
    got += [frame for _, frame in await reader.take("message")]
    assert [record["seq"] for record in got] == [seq for seq in sent if seq > after]
