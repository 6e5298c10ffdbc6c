"""What the reader serves, by every way out."""

import asyncio
import json

from tests.audit.sample import event, id_of, message, opening, write_log

SUBSCRIBE = "register_label_subscription"


async def test_removed_text_leaves_by_no_way(local):
    user, bot = await local.connect("user-a"), await local.connect("bot-x")
    await user.do("create_group", {"group_id": "ops"})
    own = [["o", "own", "1.0.0", {"text": "SECRET"}]]
    fields = {"labels": own, "metadata": {"a": "SECRET"}, "references": {"a": "SECRET"}, "original_command": "SECRET"}
    target = (await user.do("message", {"content": "SECRET", **fields}))["id"]
    quote = {"content": "quoting", "quoted_message": {"id": target}}
    quoting = [(await user.do("message", {**quote, "group_id": each}))["id"] for each in ("general", "ops")]
    await bot.do("label_assigned", {"target_msg_id": target, "labels": [["o", "early", "1.0.0", {"text": "SECRET"}]]})
    assert "SECRET" in str(await user.ask("fetch_history", {"group_id": "ops"}, "fetch_history_result"))
    await bot.do("leave_group", {"group_id": "general"})
    await user.do("remove_message", {"message_id": target})
    assert (await bot.next("message_removed"))["message_id"] == target

    for _ in range(2):
        user, bot = await local.connect("user-a"), await local.connect("bot-x")
        await bot.do("register_bot")
        wanted = {"==": [{"var": "label"}, name := f"late{local.hub.state.groups['general'].last_seq}"]}
        await user.do(SUBSCRIBE, {"name": "late", "predicate": wanted, "deliver": "both"})
        await bot.do("label_assigned", {"target_msg_id": target, "labels": [["o", name, "1.0.0", {"text": "SECRET"}]]})
        await user.do("message", {**quote, "content": "@x go"})
        await user.do(SUBSCRIBE, {"name": "all", "scope": "global", "from": "start", "deliver": "both"})
        await user.next("subscription_caught_up")
        for group_id in ("general", "ops"):
            await user.do("join_group", {"group_id": group_id})
            await user.do("fetch_history", {"group_id": group_id, "after": 0})
            await user.do("fetch_messages", {"group_id": group_id, "message_ids": [target, *quoting]})
        for each in (target, *quoting):
            await user.do("fetch_trace", {"message_id": each})
        heard = [*await user.take(), *await bot.take()]
        assert "SECRET" not in str([heard, user.welcome])
        assert {each["removed"] for name, each in heard if name == "message" and each["id"] == target} == {True}
        assert {each["quoted_message"]["removed"] for name, each in heard if name == "bot_command"} == {True}
        await local.restart()
    assert "SECRET" in (local.directory / "general.jsonl").read_text()


async def test_a_removed_form_is_closed(local):
    user = await local.connect("user-a")
    metadata = {"meadows": {"form_handling": {"answer_label": ["o", "answer", "1.0.0"]}}}
    form = (await user.do("message", {"content": "?", "metadata": metadata}))["id"]
    await user.send("remove_message", {"message_id": form})
    assert (await user.call("form_submission", {"reply_to": form, "form_data": {}}))["code"] == "form_closed"


async def test_pages_carry_what_stands(local):
    bot = await local.connect("bot-x")
    ids = [(await bot.do("message", {"content": str(number)}))["id"] for number in range(50)]
    await bot.do("label_assigned", {"target_msg_id": ids[-1], "labels": [["o", "l", "1.0.0"]]})
    toggle = {"target_message_id": ids[-1], "emoji": "+"}
    await asyncio.gather(*[await bot.send("add_reaction", toggle) for _ in range(7_001)])
    reader = await local.connect("user-a")
    since = await reader.ask("fetch_history", {"after": 0}, "fetch_history_result")
    for page in (reader.welcome["joined_group"], since):
        assert [each.get("type", "label") for each in page["messages"]] == ["bot"] * 50 + ["label", "reaction"]
    fetched = await reader.ask("fetch_messages", {"message_ids": ids[-1:]}, "fetch_messages_result")
    assert [each.get("event") for each in fetched["messages"]] == [None, "label_assigned"]


async def test_filled_in_quotes_count_towards_the_size_of_a_page(local):
    user = await local.connect("user-a")
    quote = {"content": "x", "quoted_message": {"id": (await user.do("message", {"content": "x" * 100_000}))["id"]}}
    sent = [(await user.do("message", quote))["seq"] for _ in range(30)]
    for query, expected in (({}, sent[-9:]), ({"after": sent[0] - 1}, sent[:9])):
        page = await user.ask("fetch_history", query, "fetch_history_result")
        assert ([each["seq"] for each in page["messages"]], page["has_more"]) == (expected, True)


async def test_reads_keep_their_place_among_a_connections_events(local):
    user = await local.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    large = [(await user.do("message", {"group_id": "ops", "content": "x" * 100_000}))["id"] for _ in range(5)]
    await user.take()
    events = [
        ("fetch_history", {"group_id": "ops"}),
        ("message", {"content": "between"}),
        ("fetch_trace", {"message_id": large[0]}),
        ("fetch_messages", {"group_id": "ops", "message_ids": large}),
        ("delete_group", {"group_id": "ops"}),
    ]
    acked = []
    for number, each in enumerate(events):
        (last := await user.send(*each)).add_done_callback(lambda ack, n=number: acked.append((n, ack.result()["ok"])))
    await last
    heard = await user.take("fetch_history_result", "message", "fetch_trace_result", "fetch_messages_result")
    assert [len(payload.get("messages", ())) for _, payload in heard] == [5, 0, 1, 5]
    assert acked == [(number, True) for number in range(5)]


async def test_a_page_is_found_behind_a_long_stretch_of_other_records(site):
    calls = [message(n, n, "user-a", "call", "rpc_request", labels=[["o", "l", "1.0.0"]]) for n in range(3, 2_000)]
    write_log(site.directory / "general.jsonl", [opening("general"), message(2, 2, "user-a", "early"), *calls])
    user = await (await site.start()).connect("user-a")
    assert [each["content"] for each in user.welcome["joined_group"]["messages"]] == ["early"]


async def test_unknown_records_keep_their_place_and_mean_nothing(site, log):
    records = [opening("general"), message(2, 2, "user-a", "kept"), event("pinned", 3, message_id=id_of(2))]
    write_log(site.directory / "general.jsonl", [*records, message(4, 4, "user-a", "new kind", "poll")])
    user = await (await site.start()).connect("user-a")
    assert [(each["content"], each["removed"]) for each in user.welcome["joined_group"]["messages"]] == [
        ("kept", False)
    ]
    assert (await user.do("message", {"content": "x"}))["seq"] == 6
    verified = log("verify", "--json")
    assert (verified.code, [row["kind"] for row in verified.rows]) == (0, ["unknown", "unknown"])


async def test_verify_names_what_an_import_set_aside(site, log):
    site.directory.mkdir()
    (site.directory / "general.jsonl").write_text(json.dumps({"content": "from nobody"}))
    await site.start()
    (row,) = log("verify", "--json").rows
    assert (row["kind"], row["line"]) == ("set_aside", 2) and "user_id" in row["detail"]
