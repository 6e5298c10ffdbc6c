"""A refused write leaves nothing behind, in the files or in what the hub holds."""

import asyncio

from tests.support.disks import SwitchedDisk

ID = "0" * 13 + "-" + "0" * 12


async def test_a_quote_of_a_refused_post_has_none_of_its_text(site):
    await site.start(disk := SwitchedDisk())
    user = await site.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    disk.failing, disk.only = "write", "ops.jsonl"
    refused = await user.send("message", {"id": ID, "group_id": "ops", "content": "refused text"})
    await user.call("message", {"content": "look", "quoted_message": {"id": ID}})
    assert not (await refused)["ok"]
    assert "refused text" not in str([await user.take(), site.records()])


async def test_a_response_that_is_sent_again_reaches_its_caller(site):
    await site.start(disk := SwitchedDisk())
    caller, service = await site.connect("user-a"), await site.connect("bot-s")
    wanted = {"name": "s", "predicate": {"==": [{"var": "label"}, "service:x"]}, "deliver": "message_only"}
    await service.do("register_label_subscription", wanted)
    about = {"request_id": "r"}
    await caller.do("message", {"type": "rpc_request", "labels": [["bot-s", "service:x", "1.0.0", about]]})
    response = {"id": ID, "type": "rpc_response", "content": "5", "labels": [["bot-s", "answer", "1.0.0", about]]}
    disk.failing = "sync"
    assert (await service.call("message", response))["code"] == "storage_failed"
    disk.failing = None
    await service.do("message", response)
    assert (await caller.next("message"))["content"] == "5"


async def test_refused_writes_spend_no_allowance(site):
    await site.start(disk := SwitchedDisk(), bot_rate_limit=3)
    bot = await site.connect("bot-x")
    disk.failing = "write"
    assert not any(
        a["ok"] for a in await asyncio.gather(*[await bot.send("message", {"content": "x"}) for _ in "12345"])
    )
    disk.failing = None
    acks = await asyncio.gather(*[await bot.send("message", {"content": "x"}) for _ in "1234"])
    assert [ack.get("code") for ack in acks] == [None, None, None, "rate_limited"]
