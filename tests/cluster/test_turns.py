"""The promises of `server/turns.py`, for a hub alone and for three."""

import asyncio

import pytest

from meadows.index import IndexDamaged
from tests.support.folds import assert_live_equals_fresh_fold
from tests.support.postgres import logs_in


@pytest.fixture(params=["alone", "cluster"])
async def sites(request, cluster):
    if request.param == "alone":
        return [await cluster.site().start()] * 3
    return [await cluster.add() for _ in range(3)]


async def test_a_decision_rests_on_every_earlier_commit(sites):
    wires = [await site.connect(f"user-{number}") for number, site in enumerate(sites)]
    for turn in range(10):
        acks = await asyncio.gather(*[await wire.send("create_group", {"group_id": "ops"}) for wire in wires])
        (winner,) = [wire for wire, ack in zip(wires, acks, strict=True) if ack["ok"]]
        sent = await wires[turn % 3].do("message", {"content": "x", "group_id": "ops"})
        await wires[(turn + 1) % 3].do("add_reaction", {"target_message_id": sent["id"], "emoji": "x"})
        await winner.do("delete_group", {"group_id": "ops"})
        for wire in wires:
            await wire.do("flush")
    assert logs_in(sites[0].directory) == logs_in(sites[1].directory) == logs_in(sites[2].directory)


async def test_all_hear_one_order_in_which_each_senders_is_kept(sites):
    wires = [await site.connect(f"user-{number}") for number, site in enumerate(sites)]
    acks = []
    for count in range(200):
        for number, wire in enumerate(wires):
            acks.append(await wire.send("message", {"content": f"{number} {count}"}))
            if count == 100:
                await wire.emit("fetch_history", {"limit": 1_000})
    assert len({each["seq"] for each in await asyncio.gather(*acks)}) == 600
    pages = [await wire.next("fetch_history_result") for wire in wires]
    heard = [[each["content"] for _, each in await wire.take("message")] for wire in wires]
    assert heard[0] == heard[1] == heard[2] == [each["content"] for each in sites[0].records() if "content" in each]
    for number, page in enumerate(pages):
        assert [each for each in heard[0] if each[0] == str(number)] == [f"{number} {count}" for count in range(200)]
        assert sum(each["user_id"] == f"user-{number}" for each in page["messages"]) == 101
    await assert_live_equals_fresh_fold(sites[1].hub)


async def test_a_senders_order_is_kept_while_the_index_is_made_again(sites, monkeypatch):
    wire, history = await sites[0].connect("user-a"), sites[0].hub.history

    def damaged(message_id):
        monkeypatch.undo()
        raise IndexDamaged("it was harmed")

    monkeypatch.setattr(history, "find", damaged)
    ids = [f"{number:013d}-{'a' * 12}" for number in range(20)]
    await asyncio.gather(*[await wire.send("message", {"content": "x", "id": each}) for each in ids])
    assert history.find is not damaged
    assert [each["id"] for each in sites[0].records() if "content" in each] == ids
