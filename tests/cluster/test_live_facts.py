"""What routing depends on holds wherever the parties are connected, also for a hub that starts later."""

import psutil

from tests.support.wire import until

SUBSCRIBE = "register_label_subscription"
OFFER = {"name": "s", "deliver": "message_only", "queue": "q", "predicate": {"==": [{"var": "label"}, "service:x"]}}
ID = "1" * 13 + "-" + "a" * 12


def call(number, kind="rpc_request"):
    return {
        "type": kind,
        "labels": [["o", "service:x" if kind == "rpc_request" else "r", "1.0.0", {"request_id": number}]],
    }


async def test_a_command_and_a_queued_call_each_reach_exactly_one_copy(cluster):
    copies = [await (await cluster.add()).connect("bot-x") for _ in range(2)]
    for copy in copies:
        await copy.do("register_bot", {"acknowledges": True})
        await copy.do(SUBSCRIBE, OFFER)
    user = await (await cluster.add()).connect("user-a")
    assert [each["name"] for each in user.welcome["bot_list"]["bots"]] == ["x"]
    assert {(await user.do("message", call(number)))["subscribers"] for number in range(40)} == {1}
    shares = [[each for _, each in await copy.take("message")] for copy in copies]
    assert len({each["id"] for share in shares for each in share}) == sum(map(len, shares)) == 40 and all(shares)
    await copies[0].do("message", {**call(0, "rpc_response"), "content": "answer"})
    assert (await user.next("message"))["content"] == "answer"

    done, undone = [(await user.do("message", {"content": "@x go"}))["id"] for _ in range(2)]
    assert [len(await copy.take("bot_command")) for copy in copies] == [0, 2]
    await copies[1].do("ack_command", {"message_id": done})
    await cluster.sites[1].stop()
    assert (await copies[0].next("bot_command"))["id"] == undone
    await copies[0].call("message", {"content": "x" * 100_001, "caused_by": undone})
    assert (await user.next("bot_status"))["status"] == "refused"
    assert not await copies[0].take("bot_command")


async def test_presence_typing_streams_and_revocation_cross_hubs(three):
    moderator, user = await three[0].connect("user-m", "moderate"), await three[1].connect("user-a")
    await user.do("typing")
    await user.do("stream_message", {"id": ID, "text": "half"})
    assert (await moderator.next("user_typing"))["user_id"] == (await moderator.next("message_streaming"))["user_id"]
    assert [
        each["online"]
        for each in (await moderator.ask("join_group", {"group_id": "general"}, "joined_group"))["members"]
    ] == [True, True]
    assert (await moderator.do("revoke_tokens", {"user_id": "user-a"}))["connections"] == 1
    assert (await user.next("auth_error"))["code"] == "token_revoked"
    await moderator.next("stream_broken")
    assert [each["online"] for each in (await moderator.do("list_people"))["people"]] == [False, True]


async def test_a_durable_subscription_moves_between_hubs(three):
    user, heard = await three[0].connect("user-a"), []
    for number in range(600):
        if number % 200 == 0:
            bot = await three[number // 200].connect("bot-x")
            await bot.ask(SUBSCRIBE, {"name": "s", "durable": True}, "subscription_caught_up")
            heard += await bot.take("label_assigned")
        seq = (await user.do("message", {"content": "x"}))["seq"]
        if number % 200 < 190:
            heard.append(("label_assigned", await bot.next("label_assigned")))
            await bot.do("ack_subscription", {"name": "s", "group_id": "general", "seq": seq})
    assert [each["seq"] for _, each in heard] == [each["seq"] for each in three[0].records() if "content" in each][:590]
    assert three[0].records("private/positions")[0]["seq"] > 1


async def test_a_mention_gives_one_push(cluster, recorders):
    sites = [await cluster.add(ntfy_servers=[recorders[0].url]) for _ in range(3)]
    for name, site in (("user-away", sites[1]), ("user-hidden", sites[2]), ("user-last", sites[2])):
        await (wire := await site.connect(name)).do("save_ntfy_prefs", {"enabled": True, "topic": name})
        await (wire.do("set_presence", {"hidden": True}) if name == "user-hidden" else wire.close())
    await until(lambda: set(sites[0].hub.router.rooms.elsewhere) == {"user-hidden"})
    await (await sites[0].connect("user-a")).do("message", {"content": "@away @hidden"})
    await (await sites[1].connect("user-b")).do("message", {"content": "@last"})
    await cluster.settle()
    await until(lambda: len(recorders[0].pushes) >= 3)
    assert sorted(each["topic"] for each in recorders[0].pushes) == ["user-away", "user-hidden", "user-last"]


async def test_a_hook_and_search_work_on_any_hub(three):
    maker = await three[0].connect("user-a", "bot-invite")
    path = (await maker.do("create_hook", {"group_id": "general", "name": "ci"}))["path"]
    async with three[1].http.post(three[1].url + path, json={"message": "the build broke"}) as response:
        assert response.status == 200
    sent = await maker.next("message")
    found = await (await three[2].connect("user-b")).ask("search", {"query": "broke"}, "search_result")
    assert [each["id"] for each in found["messages"]] == [sent["id"]]
    await maker.do("delete_hook", {"name": "ci"})
    async with three[2].http.post(three[2].url + path, json={"message": "too late"}) as response:
        assert response.status == 404


async def test_reading_on_one_device_tells_the_others_on_any_hub(three):
    phone, laptop, other = [
        await site.connect(name) for site, name in zip(three, ["user-a", "user-a", "user-b"], strict=True)
    ]
    seq = (await other.do("message", {"content": "@a"}))["seq"]
    await phone.next("message")
    await phone.do("mark_read", {"group_id": "general", "seq": seq})
    assert {"group_id": "general", "seq": seq, "count": 0}.items() <= (await laptop.next("unread")).items()
    assert not await phone.take("unread") and not await other.take("unread")


async def test_a_frozen_hubs_commands_go_to_another_copy_of_the_bot(cluster, process):
    site = await cluster.add()
    await process.start("--database-url", cluster.url)
    standby, speaker = await site.connect("bot-x"), await process.connect("bot-x")
    for copy in (standby, speaker):
        await copy.do("register_bot", {"acknowledges": True})
    user, frozen = await site.connect("user-a"), psutil.Process(process.process.pid)
    frozen.suspend()
    try:
        sent = await user.do("message", {"content": "@x go"})
        assert (await standby.next("bot_command"))["id"] == sent["id"]
        await standby.do("ack_command", {"message_id": sent["id"]})
    finally:
        frozen.resume()
    await speaker.closed.wait()
    await (returned := await process.connect("bot-x")).do("register_bot", {"acknowledges": True})
    assert not await returned.take("bot_command")


async def test_a_hub_that_only_follows_keeps_its_search_index_up(cluster, monkeypatch):
    monkeypatch.setattr("meadows.search.index._IDLE_SECONDS", 0.01)
    user, follower = await (await cluster.add()).connect("user-a"), await cluster.add()
    log, index = cluster.sites[0].directory / "general.jsonl", follower.hub.search_index
    for number in range(5):
        await user.do("message", {"content": f"number {number}"})
        await until(lambda: [each.size for each in index.covered.values()] == [log.stat().st_size])
