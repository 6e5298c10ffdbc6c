"""A command reaches its bot, and its asker learns what became of it."""

import asyncio
import json
from datetime import timedelta

import pytest
from freezegun import freeze_time

from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.wire import until

DEFAULTS = {"bot_rate_limit": 30, "rpc_rate_limit": 6_000, "write_rate_limit": 250_000}


async def bot_on(site, **about):
    bot = await site.connect("bot-echo")
    await bot.do("register_bot", about)
    return bot


async def leave(site, bot):
    await bot.close()
    await until(lambda: "bot-echo" not in site.hub.router.rooms.online)


async def statuses(wire):
    return [each["status"] for _, each in await wire.take("bot_status")]


@pytest.mark.parametrize("acknowledges", [False, True])
async def test_one_sent_while_the_bot_is_away_reaches_it_once_across_restarts(local, acknowledges):
    await leave(local, await bot_on(local))
    asker = await local.connect("user-a")
    sent = [(await asker.do("message", {"content": f"@Echo say {each}"}))["id"] for each in range(3)]
    await asker.do("remove_message", {"message_id": sent[1]})
    assert await statuses(asker) == ["away"] * 3

    asker = await (await local.restart()).connect("user-a")
    bot = await bot_on(local, acknowledges=acknowledges)
    assert [(await bot.next("bot_command"))["id"] for _ in range(2)] == sent[::2]
    assert (await statuses(asker))[-3:] == ["delivered", "dropped", "delivered"]
    for each in sent[::2] if acknowledges else ():
        await bot.do("ack_command", {"message_id": each})
    await until(lambda: not local.hub.state.groups["general"].commands.seqs())
    await assert_live_equals_fresh_fold(local.hub)

    bot = await bot_on(await local.restart(), acknowledges=acknowledges)
    await (await local.connect("user-a")).do("message", {"content": "@echo last"})
    assert (await bot.next("bot_command"))["command"] == "last"


async def test_a_reload_shows_that_it_still_waits(local):
    await leave(local, await bot_on(local))
    sent = await (await local.connect("user-a")).do("message", {"content": "@echo hello"})
    assert (await local.connect("user-a")).welcome["bot_status"].items() >= {
        "message_id": sent["id"],
        "status": "away",
    }.items()


async def test_what_was_not_acknowledged_is_handed_over_again(local):
    bot, asker = await bot_on(local, acknowledges=True), await local.connect("user-a")
    done, undone = [(await asker.do("message", {"content": "@echo go"}))["id"] for _ in range(2)]
    await bot.do("ack_command", {"message_id": done})
    await leave(local, bot)
    assert (await (await bot_on(local, acknowledges=True)).next("bot_command"))["id"] == undone
    bot = await bot_on(await local.restart(), acknowledges=True)
    assert (await bot.next("bot_command"))["id"] == undone


async def test_after_ten_minutes_it_is_dropped_and_its_asker_told(local, monkeypatch):
    await leave(local, await bot_on(local))
    asker = await local.connect("user-a")
    with monkeypatch.context() as patch:
        patch.setattr("meadows.protocol.limits.COMMAND_SECONDS", 0)
        await asker.do("message", {"content": "@echo stale"})
    assert [(await asker.next("bot_status"))["status"] for _ in range(2)] == ["away", "dropped"]
    await local.stop()
    with freeze_time(timedelta(seconds=601), tick=True, real_asyncio=True):
        bot = await bot_on(await local.start())
        await (await local.connect("user-a")).do("message", {"content": "@echo fresh"})
        assert (await bot.next("bot_command"))["command"] == "fresh"


@pytest.mark.parametrize("names_causes", [False, True])
async def test_a_full_room_is_answered_beside_a_tight_loop(site, names_causes):
    bot = await bot_on(await site.start(**DEFAULTS), acknowledges=names_causes, context_limit=0)
    looper, people = await site.connect("user-loop"), [await site.connect(f"user-p{n}") for n in range(30)]
    await asyncio.gather(*[await looper.send("message", {"content": "@echo help"}) for _ in range(1_200)])
    assert {*await statuses(looper)} >= {"held", "dropped"}
    for person in people * 3:
        await person.do("message", {"content": "@echo ping"})
    commands = [each for _, each in await bot.take("bot_command")]
    assert sum(each["command"] == "ping" for each in commands) == 90 > len(commands) - 90
    for command in commands:
        await bot.do("message", {"content": "pong", **({"caused_by": command["id"]} if names_causes else {})})
    assert not await statuses(people[0])


async def test_only_a_few_replies_are_free_and_a_bot_cannot_ask_on_anothers_behalf(site):
    bot = await bot_on(await site.start(bot_rate_limit=1), acknowledges=True)
    by_person = (await (await site.connect("user-a")).do("message", {"content": "x"}))["id"]
    by_bot = (await (await site.connect("bot-other")).do("message", {"content": "x"}))["id"]
    assert [(await bot.call("message", {"content": "y", "caused_by": by_bot}))["ok"] for _ in range(2)] == [True, False]
    replies = [await bot.send("message", {"content": "y", "caused_by": by_person}) for _ in range(6)]
    assert [each["ok"] for each in await asyncio.gather(*replies)] == [True] * 5 + [False]
    assert await statuses(site.wires[1]) == ["held"]


@pytest.mark.parametrize("size", [100_001, 1_000_000])
async def test_the_asker_learns_of_a_reply_that_was_refused(local, size):
    bot, asker = await bot_on(local), await local.connect("user-a")
    sent = await asker.do("message", {"content": "@echo long"})
    await bot.call("message", {"content": "x" * size})
    status = await asker.next("bot_status")
    assert (status["message_id"], status["status"]) == (sent["id"], "refused")


async def test_a_bot_that_falls_behind_after_large_pastes_loses_no_command(local):
    bot, asker = await bot_on(local), await local.connect("user-a")
    bot.reader.cancel()
    for _ in range(30):
        await asker.do("message", {"content": "é" * 100_000})
    asker.frames.clear()
    for number in range(300):
        await asker.do("message", {"content": f"@echo n{number} " + "x" * 9_000})
    bot.resume()
    commands = [await bot.next("bot_command") for _ in range(300)]
    assert [each["command"] for each in commands] == [f"n{number}" for number in range(300)]
    context = commands[0]["thread_context"]
    assert len(context) == 30 and context[0]["truncated"] and len(json.dumps(context, ensure_ascii=False)) < 200_000
