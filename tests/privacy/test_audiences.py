"""What those within an audience get."""

import asyncio

from tests.audit.sample import message, opening, write_log
from tests.support.wire import until

SUBSCRIBE = "register_label_subscription"
ANSWER = ["bot-quiz", "answer", "1.0.0"]


async def test_a_direct_conversation_is_one_and_stays_between_its_two(local):
    ada, bob, moderator = (
        await local.connect("user-a"),
        await local.connect("user-b"),
        await local.connect("user-m", "moderate"),
    )
    opened = [
        await ada.send("open_direct", {"user_id": "user-b"}),
        await bob.send("open_direct", {"user_id": "user-a"}),
    ]
    (group_id,) = {ack["group_id"] for ack in await asyncio.gather(*opened)}
    assert {each["user_id"] for each in (await bob.next("group_created"))["direct"]} == {"user-a", "user-b"}
    for event in ("add_member", "leave_group", "delete_group"):
        assert (await ada.call(event, {"group_id": group_id, "user_id": "user-m"}))["code"] == "forbidden"
    assert (await moderator.call("join_group", {"group_id": group_id}))["code"] == "unknown_group"
    ada = await (await local.restart()).connect("user-a")
    assert (await ada.do("open_direct", {"user_id": "user-b"}))["group_id"] == group_id
    assert {path.stat().st_mode & 0o077 for path in local.directory.glob("*.jsonl")} == {0}


async def test_with_a_bot_every_direct_message_is_a_command_but_a_bots_reply(local):
    user, bot, other = await local.connect("user-a"), await local.connect("bot-x"), await local.connect("bot-y")
    await bot.do("register_bot")
    for wire in (user, other):
        group_id = (await wire.do("open_direct", {"user_id": "bot-x"}))["group_id"]
        for content in ("add 2 3", "@X add 2 3"):
            asked = await wire.do("message", {"group_id": group_id, "content": content})
    await other.do("message", {"group_id": group_id, "content": "5", "quoted_message": {"id": asked["id"]}})
    assert [(each["command"], each["args"]) for _, each in await bot.take("bot_command")] == [("add", ["2", "3"])] * 4


async def test_a_message_reaches_those_it_names_though_they_have_not_joined(local):
    sender, named = await local.connect("user-a"), await local.connect("user-b")
    await sender.do("create_group", {"group_id": "ops"})
    await sender.do("message", {"group_id": "ops", "content": "psst", "to": ["user-b"]})
    assert (await named.next("message"))["to"] == ["user-b"]
    assert (await sender.call("message", {"content": "x", "to": ["user-typo"]}))["code"] == "unknown_user"


async def test_an_unsealed_answer_is_for_bots_and_the_forms_sender_but_no_other_person(local):
    names = ("user-teacher", "user-pupil", "bot-archive", "user-other")
    teacher, pupil, *_ = wires = [await local.connect(name) for name in names]
    form = await teacher.do(
        "message", {"content": "?", "metadata": {"meadows": {"form_handling": {"answer_label": ANSWER}}}}
    )
    await pupil.do("form_submission", {"reply_to": form["id"], "form_data": {}})
    traces = [await wire.ask("fetch_trace", {"message_id": form["id"]}, "fetch_trace_result") for wire in wires]
    assert [len(trace["messages"]) for trace in traces] == [2, 2, 2, 1]


async def test_a_bot_that_is_added_later_hears_what_it_asked_for(local):
    user, bot = await local.connect("user-a"), await local.connect("bot-x")
    subscriptions = [{"name": "now", "durable": True}, {"name": "start", "durable": True, "from": "start"}]
    for each in subscriptions:
        await bot.do(SUBSCRIBE, {**each, "scope": "global"})
    await user.do("create_group", {"group_id": "staff", "private": True})
    before = await user.do("message", {"group_id": "staff", "content": "x"})
    await user.do("add_member", {"group_id": "staff", "user_id": "bot-x"})
    after = await user.do("message", {"group_id": "staff", "content": "x"})
    for _ in range(2):
        heard = [await bot.next("label_assigned") for _ in range(3)]
        expected = [("now", after["seq"]), ("start", before["seq"]), ("start", after["seq"])]
        assert sorted((each["subscription_name"], each["seq"]) for each in heard) == expected
        bot = await (await local.restart()).connect("bot-x")
        for each in subscriptions:
            await bot.do(SUBSCRIBE, {**each, "scope": "global"})


async def test_paging_gets_past_a_long_stretch_that_is_for_others(site):
    hidden = [message(n, n, "user-a", "x", to=[]) for n in range(3, 21_000)]
    write_log(site.directory / "general.jsonl", [opening("general"), message(2, 2, "user-a", "first"), *hidden])
    reader = await (await site.start()).connect("user-b")
    first = reader.welcome["joined_group"]
    second = await reader.ask("fetch_history", {"before": first["next"]}, "fetch_history_result")
    assert (first["messages"], [each["content"] for each in second["messages"]]) == ([], ["first"])


async def test_memory_is_paged_and_holds_only_what_stands(local):
    bot = await local.connect("bot-x")
    changes = [{"key": str(number), "value": number} for number in range(1_501)] + [
        {"key": "0"},
        {"key": "1", "value": None},
    ]
    assert all(ack["ok"] for ack in await asyncio.gather(*[await bot.send("set_memory", each) for each in changes]))
    bot = await (await local.restart()).connect("bot-x")
    first = await bot.do("fetch_memory")
    entries = first["entries"] + (await bot.do("fetch_memory", {"after": first["next"]}))["entries"]
    assert {each["key"]: each["value"] for each in entries} == {"1": None} | {str(n): n for n in range(2, 1_501)}


async def test_an_address_does_not_pass_for_its_origins_word(local):
    user, listener, watcher = await local.connect("user-a"), await local.connect("bot-l"), await local.connect("bot-w")
    await listener.do(SUBSCRIBE, {"name": "s", "predicate": {"==": [{"var": "origin"}, "bot-grader"]}})
    await watcher.do(SUBSCRIBE, {"name": "s"})
    for kind in ("rpc_request", "form_submission"):
        await user.do("message", {"type": kind, "labels": [["bot-grader", "passed", "1.0.0"]]})
    assert await listener.take("label_assigned") == []
    assert [each["address"] for _, each in await watcher.take("label_assigned")] == [True, True]


async def test_nobody_silences_a_bot_by_using_its_plain_origin_first(local):
    label = ["grader", "passed", "1.0.0"]
    target = (await (await local.connect("user-a")).do("message", {"content": "x", "labels": [label]}))["id"]
    bots = [await local.connect(name) for name in ("bot-squatter", "bot-grader", "bot-grader")]
    acks = [await bot.do("label_assigned", {"target_msg_id": target, "labels": [label]}) for bot in bots]
    assert [ack["applied"] for ack in acks] == [1, 1, 0]


async def test_the_longest_serving_bot_keeps_its_service_across_a_restart(local):
    async def provider_after(*names):
        wires = [await local.connect(name) for name in names]
        for wire in wires:
            await wire.do(
                SUBSCRIBE, {"name": "s", "deliver": "message_only", "predicate": {"==": [{"var": "label"}, "x"]}}
            )
        request = {"type": "rpc_request", "labels": [["o", "x", "1.0.0", {"request_id": "r"}]]}
        await (await local.connect("user-a")).do("message", request)
        return [(await wire.next("message")).get("provider") for wire in wires]

    assert await provider_after("bot-first", "bot-rival") == [None, "bot-first"]
    await until(lambda: local.hub.state.services.values)
    await local.restart()
    assert await provider_after("bot-rival", "bot-first") == ["bot-first", None]


async def test_a_response_stays_private_though_the_hub_has_forgotten_the_call(local):
    await local.connect("bot-s")
    about = {"request_id": "r"}
    request = {"type": "rpc_request", "to": [], "labels": [["bot-s", "x", "1.0.0", about]]}
    await (await local.connect("user-a")).do("message", request)
    service = await (await local.restart()).connect("bot-s")
    await service.do("message", {"type": "rpc_response", "labels": [["bot-s", "result", "1.0.0", about]]})
    assert local.records()[-1]["to"] == ["user-a"]
