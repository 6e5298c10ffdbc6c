"""A position is a seq with a time, so it cannot be mistaken for one in another history."""

import asyncio
import shutil
import time

from freezegun import freeze_time

from tests.audit.sample import message, opening, write_log
from tests.support.wire import until

SUBSCRIBE = "register_label_subscription"
DURABLE = {"name": "s", "scope": "global", "durable": True, "deliver": "message_only"}


async def post(wire, texts, group_id="general"):
    acks = [await wire.send("message", {"content": str(text), "group_id": group_id}) for text in texts]
    return [ack["seq"] for ack in await asyncio.gather(*acks)]


async def replayed(site, **subscription):
    bot = await site.connect("bot-x")
    bot.ack = await bot.do(SUBSCRIBE, {**DURABLE, **subscription})
    await bot.next("subscription_caught_up")
    return bot, [each["content"] for _, each in await bot.take("message")]


async def test_a_position_past_a_restored_log_resumes_from_its_time(local):
    bot, _ = await replayed(local)
    kept = await post(bot, range(50))
    backup = (local.directory / "general.jsonl").read_bytes()
    last = (await post(bot, range(30)))[-1]
    await bot.do("ack_subscription", {"name": "s", "group_id": "general", "seq": last})
    seen = await bot.ask("fetch_history", {}, "fetch_history_result")
    await local.stop()
    (local.directory / "general.jsonl").write_bytes(backup)
    writer = await (await local.start()).connect("bot-x")
    await post(writer, new := [f"new {number}" for number in range(40)])

    bot, heard = await replayed(local)
    assert (heard, bot.ack["rewound_to"]) == (new, {"general": kept[-1]})
    page = await bot.ask("fetch_history", {"after": last, "as_of": seen["timestamp"]}, "fetch_history_result")
    assert ([each["content"] for each in page["messages"]], page["rewound_to"]) == (new, kept[-1])
    again = {"token": local.token("bot-x"), "positions": {"general": last}, "as_of": seen["timestamp"]}
    assert (await bot.do("authenticate", again))["rewound_to"] == {"general": kept[-1]}


async def test_a_name_used_again_after_its_archive_was_erased_is_read_from_its_start(local):
    bot, _ = await replayed(local)
    await bot.do("create_group", {"group_id": "ops"})
    await bot.do("ack_subscription", {"name": "s", "group_id": "ops", "seq": (await post(bot, range(60), "ops"))[-1]})
    await bot.do("delete_group", {"group_id": "ops"})
    shutil.rmtree(local.directory / "archive")
    user = await (await local.restart()).connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    await post(user, range(50), "ops")
    assert len((await replayed(local))[1]) == 50


async def test_a_log_added_to_the_folder_is_history_to_those_who_asked_from_now(local):
    await replayed(local)
    await replayed(local, name="all", **{"from": "start"})
    await local.stop()
    old = [opening("ops"), message(2, 2, "user-a", "old", group_id="ops")]
    write_log(local.directory / "ops.jsonl", [{**each, "timestamp": "2020-01-01T00:00:00.000000Z"} for each in old])
    await post(await (await local.start()).connect("user-a"), ["new"], "ops")
    assert (await replayed(local))[1] == ["new"]
    assert (await replayed(local, name="all"))[1] == ["old", "new"]


async def test_from_now_is_after_a_post_that_was_sent_just_before(local):
    bot = await local.connect("bot-x")
    await bot.send("message", {"content": "before"})
    acknowledged = (await bot.do(SUBSCRIBE, DURABLE))["positions"]
    assert local.records("private/positions")[-1]["positions"] == acknowledged
    assert (await replayed(await local.restart()))[1] == []


async def test_the_stream_of_positions_does_not_grow_with_every_ack(local):
    bot, _ = await replayed(local)
    await replayed(local, name="idle")
    seqs = await post(bot, range(3_000))
    acks = [await bot.send("ack_subscription", {"name": "s", "group_id": "general", "seq": seq}) for seq in seqs[:-2]]
    assert all(ack["ok"] for ack in await asyncio.gather(*acks))
    await local.restart()
    assert (local.directory / "private" / "positions.jsonl").stat().st_size < 150_000
    assert (await replayed(local))[1] == ["2998", "2999"]
    assert len((await replayed(local, name="idle"))[1]) == 3_000


def a_day_ahead():
    """freezegun moves the steady clock too, which no real change of the time does. The gate is spared that."""
    tomorrow = time.strftime("%FT%T", time.gmtime(time.time() + 86_400))
    return freeze_time(tomorrow, tick=True, real_asyncio=True, ignore=["meadows.server.gate"])


async def test_a_clock_that_was_ahead_leaves_no_mark_on_what_follows(local):
    lasting = local.token("user-m", ["moderate"], seconds=10**6)
    moderator, old = await local.stranger(), local.token("user-b")
    await moderator.do("authenticate", {"token": lasting})
    with a_day_ahead():
        await moderator.do("message", {"content": "ahead"})
        await moderator.do("revoke_tokens", {"user_id": "user-b"})
    assert (await replayed(local))[1] == []
    await moderator.do("message", {"content": "right"})
    ahead, right = [each["timestamp"] for each in local.records() if "content" in each]
    assert right < time.strftime("%FT%T", time.gmtime(time.time() + 60)) < ahead

    fresh = local.token("user-b")
    for _ in range(2):
        acks = [await (await local.stranger()).call("authenticate", {"token": each}) for each in (old, fresh)]
        assert [ack.get("code") for ack in acks] == ["token_revoked", None]
        await until(lambda: local.records("private/revocations")[-1].get("corrects"))
        await local.restart()
