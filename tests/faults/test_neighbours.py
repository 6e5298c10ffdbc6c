"""No one participant can hurt the rest. How little they are slowed is measured in benchmarks/."""

import asyncio
import gc
import sys
import tracemalloc

import psutil
import pytest

from meadows.protocol import limits
from meadows.server.session import FULL_LOAD, NoWire, Session
from tests.support.disks import SwitchedDisk
from tests.support.wire import token_for, until


async def test_a_stalled_reader_is_cut_off_and_resumes_by_seq(local):
    stalled, sender = await local.connect("user-stalled"), await local.connect("user-a")
    stalled.reader.cancel()
    sent = []
    while "user-stalled" in local.hub.router.rooms.online:
        assert len(sent) < 1_000
        sent.append((await sender.do("message", {"content": "x" * 100_000}))["seq"])
        sender.frames.clear()
    assert len(sent) * 100_000 > limits.BACKLOG_BYTES

    back, got = await local.connect("user-stalled"), [0]
    while got[-1] < sent[-1]:
        page = await back.ask("fetch_history", {"after": got[-1]}, "fetch_history_result")
        got += [record["seq"] for record in page["messages"]]
    assert got[1:] == sent


async def test_a_flooder_has_a_bounded_share_of_the_queue_and_loses_nothing(site):
    await site.start(disk := SwitchedDisk())
    flooder, neighbour = await site.connect("user-flood"), await site.connect("user-a")
    disk.running.clear()
    flood = [await flooder.send("message", {"content": str(number)}) for number in range(2_000)]
    await until(lambda: any(each.load >= FULL_LOAD for each in site.hub.sessions))
    taken, polite = site.hub.log.backlog, await neighbour.send("message", {"content": "hello"})
    await until(lambda: site.hub.log.backlog > taken)
    disk.running.set()
    seqs = [ack["seq"] for ack in await asyncio.gather(*flood)]
    assert seqs == sorted(seqs)
    assert (await polite)["seq"] == seqs[0] + taken and taken <= FULL_LOAD


async def test_a_sender_whose_events_are_slow_to_route_may_have_fewer_in_flight(local):
    def in_flight_after(events, shares):
        session.note_done(0, events, shares)
        return FULL_LOAD // max(1, session.least_load)

    session = Session(NoWire(), local.hub.router.outboxes)
    assert [in_flight_after(*run) for run in [(32, 0.1), (256, 8), (32, 1), (1, 0.5), (1, 50), (4, 0.01)]] == [
        *(256, 32, 32, 32, 4, 256)
    ]
    assert [in_flight_after(*run) for run in [(256, 2), (256, 0.9)]] == [256, 256]
    assert [in_flight_after(*run) for run in [(256, 2), (256, 2), (128, 1)]] == [256, 128, 128]
    assert [in_flight_after(*run) for run in [(128, 4), (1, 0.5)]] == [32, 32]


async def test_raising_a_version_for_ever_is_stopped(local, caplog):
    bot, other = await local.connect("bot-x"), await local.connect("bot-y")
    target = (await bot.do("message", {"content": "x"}))["id"]
    labels = [{"target_msg_id": target, "labels": [["o", "l", f"1.0.{patch}"]]} for patch in range(1_200)]
    acks = await asyncio.gather(*[await bot.send("label_assigned", each) for each in labels])
    assert [ack.get("code") for ack in acks] == [None] * 1_100 + ["runaway_labels"] * 100
    assert caplog.text.count("bot-x") == 1
    await other.do("label_assigned", labels[-1])


async def test_two_bots_that_answer_each_other_are_stopped(local):
    bots = {name: await local.connect(f"bot-{name}") for name in "xy"}
    for bot in bots.values():
        await bot.do("register_bot")
    speaker, listener, count = "x", "y", 0
    while (ack := await bots[speaker].call("message", {"content": f"@{listener} your turn"}))["ok"]:
        speaker, listener, count = listener, speaker, count + 1
        bots[speaker].frames.clear()
        assert count <= limits.BOT_REPLY_HOPS + 1
    assert (ack["code"], count) == ("runaway_replies", limits.BOT_REPLY_HOPS + 1)
    await (await local.connect("user-a")).do("message", {"content": f"@{speaker} a person asks"})
    await bots[speaker].do("message", {"content": "and is answered"})


async def come_and_go(site, number):
    wire = await site.stranger()
    await wire.do("authenticate", {"token": token_for(f"bot-{number % 20}")})
    await wire.send("register_bot")
    await wire.send("register_pattern", {"name": "p", "pattern": f"word{number}"})
    predicate = {"==": [{"var": "label"}, str(number)]}
    await wire.do("register_label_subscription", {"name": "s", "predicate": predicate, "from": "start", "window": 1})
    await wire.close()


async def churn(site, numbers):
    for start in numbers[::20]:
        await asyncio.gather(*(come_and_go(site, number) for number in range(start, start + 20)))
        site.wires.clear()


async def test_connections_leave_no_state_behind(local):
    await churn(local, range(200))
    hub, router = local.hub, local.hub.router
    await until(lambda: not hub.sessions)
    assert not (router.rooms.everyone or router.rooms.online or router.rooms["general"].listeners)
    assert not (router.subscribers.matchers or router.subscribers.windowed)
    assert not router.patterns.by_bot and bytes(router.bots.listing()) == b"[]"
    gc.collect()
    # The heartbeat watch holds on to the round of sockets that it is going through.
    assert sum(type(each) is Session and each.outboxes is router.outboxes for each in gc.get_objects()) <= 21


@pytest.mark.timeout(1800)
async def test_connections_leave_memory_where_it_was(process, soak):
    server = psutil.Process((await process.start()).process.pid)
    await churn(process, range(5_000 if soak else 400))  # until the heap has reached its working size
    before = server.memory_info().rss
    await churn(process, range(5_000, 25_000 if soak else 6_000))
    assert server.memory_info().rss - before < 5_000_000


@pytest.mark.parametrize("fault", [{"group_id": "missing"}, {"labels": 7}, {"content": ""}, {}])
async def test_refused_events_leave_nothing_behind(site, fault):
    user = await (await site.start(disk := SwitchedDisk())).connect("user-a")
    disk.failing = "sync"
    tracemalloc.start()
    try:
        for _ in range(30):
            assert not (await user.call("message", {"content": "x", "metadata": {"x": "x" * 400_000}, **fault}))["ok"]
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 4_000_000
    finally:
        tracemalloc.stop()


def _few_files():
    import resource

    resource.setrlimit(resource.RLIMIT_NOFILE, (1_024, 1_024))


@pytest.mark.timeout(1800)
@pytest.mark.skipif(sys.platform == "win32", reason="no such limit there")
async def test_many_groups_under_a_limit_of_1024_files(process, soak):
    groups = [{"group_id": f"g{number}", "content": "x"} for number in range(5_000 if soak else 1_200)]
    for events in (["create_group", "message"], ["message", "fetch_history"]):
        user = await (await process.start(preexec_fn=_few_files)).connect("user-a", "moderate")
        for event in events:
            assert all(ack["ok"] for ack in await asyncio.gather(*[await user.send(event, each) for each in groups]))
        pages = [len(page["messages"]) for _, page in await user.take("fetch_history_result")]
        await process.stop()
    assert pages == [2] * len(groups)


async def test_a_flood_is_slowed_for_a_reader_that_keeps_reading(local, still_clock):
    clock = await local.connect("user-clock")
    slow, flooder = await local.connect("user-slow"), await local.connect("user-flood")
    await flooder.do("create_group", {"group_id": "ops"})
    await flooder.do("leave_group", {"group_id": "ops"})
    await slow.do("join_group", {"group_id": "ops"})
    slow.reader.cancel()
    await asyncio.wait([slow.reader])

    async def flood():
        for _ in range(400):
            await flooder.emit("message", {"group_id": "ops", "content": "x" * 100_000})
            flooder.frames.clear()

    flooding, heard = asyncio.create_task(flood()), 0
    async for message in slow.socket:
        heard += len(message.data) > 100_000
        if heard == 400:
            break
        for _ in range(5):  # this reader's pace: far slower than the hub
            await clock.do("flush")
    await flooding
    assert heard == 400


async def test_long_descriptions_cannot_swell_the_group_list(local, monkeypatch):
    monkeypatch.setattr(limits, "GROUP_LIST_DETAIL_BYTES", 5_000)
    monkeypatch.setattr(limits, "OPEN_GROUPS_PER_CREATOR", 4)
    user = await local.connect("user-a")
    acks = [await user.call("create_group", {"group_id": str(n), "description": "x" * 2_000}) for n in range(5)]
    assert [ack.get("code") for ack in acks] == [None] * 4 + ["too_many_groups"]
    other = await local.connect("user-b")
    assert [len(group["description"]) for group in other.welcome["group_list"]["groups"]] == [0, 2_000, 2_000, 0, 0]
    await other.do("create_group", {"group_id": "mine"})
