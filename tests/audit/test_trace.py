import random

from tests.audit.sample import id_of, labelled, message, opening, quote, rpc, write_log


def tree(result):
    assert result.code == 0, result.err
    return [(row.get("type") or row["event"], row["parent_id"]) for row in result.rows]


async def test_the_whole_story_as_a_server_wrote_it(local, log):
    ada, bot = await local.connect("user-ada"), await local.connect("bot-poll")
    handling = {"answer_label": ["bot-poll", "vote", "1.0.0"], "form": "<input name=a>"}
    labels = [["meadows", "interactive-form", "1.0.0"]]
    posted = {"content": "Lunch?", "labels": labels, "metadata": {"meadows": {"form_handling": handling}}}
    form = (await bot.do("message", posted))["id"]
    await ada.do("message", {"content": f"Only names {form}"})
    await bot.do("label_assigned", {"target_msg_id": form, "labels": [["bot-poll", "open", "1.0.0"]]})
    await ada.do("form_submission", {"reply_to": form, "form_data": {"a": "soup"}})
    await ada.do("create_group", {"group_id": "aside"})
    reply = (await ada.do("message", {"group_id": "aside", "content": "Look", "quoted_message": {"id": form}}))["id"]
    await ada.do("message", {"content": "And back", "quoted_message": {"id": reply}})
    reaction = (await ada.do("add_reaction", {"target_message_id": form, "emoji": "👍"}))["id"]
    await ada.do("remove_reaction", {"target_message_id": form, "emoji": "👍"})
    await ada.do("link_click", {"message_id": form, "url": "https://example.org"})
    await bot.do("remove_message", {"message_id": form})
    await ada.do("delete_group", {"group_id": "aside"})

    assert tree(log("trace", form, "--json")) == [
        ("bot", None),
        ("label_assigned", form),
        ("form_submission", form),
        ("user", form),
        ("user", reply),
        ("reaction", form),
        ("reaction_removed", reaction),
        ("link_clicked", form),
        ("message_removed", form),
    ]
    assert tree(log("trace", reply, "--json")) == [("bot", None), ("user", form), ("user", reply)]
    assert '{"a":"soup"}' in log("trace", form).out
    assert log("verify").out == ""


def test_a_call_is_found_by_either_id_with_its_latency(directory, log):
    for some_id in ("req-001", id_of(3), id_of(4)):
        rows = log("trace", some_id, "--json").rows
        assert [(row["content"], row["after_ms"]) for row in rows] == [("add 2 3", None), ("5", 12)]
    assert "(no response)" in log("trace", "req-002").out


def test_request_ids_may_be_numbers_and_be_used_again(directory, log):
    calls = [rpc(20, 0, "user-ada", "a", 7), rpc(21, 5, "bot-math", "b", 7, "rpc_response")]
    calls += [rpc(22, 9, "user-bob", "c", 7), rpc(23, 9, "user-bob", "d", 77)]
    write_log(directory / "calc.jsonl", [opening("calc"), *calls])
    assert tree(log("trace", "7", "--json")) == [
        ("rpc_request", None),
        ("rpc_response", id_of(20)),
        ("rpc_request", None),
    ]


def test_skipping_blocks_loses_nothing_of_a_story(tmp_path, log):
    rng, parents = random.Random(1), {}
    records = {group: [opening(group)] for group in "abc"}
    for number in range(1, 3_000):
        group, parents[number] = rng.choice("abc"), rng.randrange(number) if rng.random() < 0.9 else 0
        reply = {"quoted_message": quote(parents[number])} if parents[number] else {}
        records[group] += [message(number, number, "user-ada", "x" * 900, **reply), labelled(number, number, "b", "l")]
    for group, written in records.items():
        write_log(tmp_path / "messages" / f"{group}.jsonl", written)
    for root in (1, 40, 300, 2_000):
        story = {root}
        for number, parent in parents.items():
            story |= {number} if parent in story else set()
        rows = log("trace", id_of(root), "--json").rows
        assert {row["id"] for row in rows if "id" in row} == {id_of(n) for n in story | {parents[root]} - {0}}
        assert sum("event" in row for row in rows) == len(story)


def test_a_long_chain_of_replies(tmp_path, log):
    chain = [message(n, n, "bot-echo", "again", quoted_message=quote(n - 1)) for n in range(1, 3_000)]
    write_log(tmp_path / "messages" / "general.jsonl", [opening("general"), *chain])
    lines = log("trace", id_of(1)).out.splitlines()
    assert len(lines) == 2_999 and len(lines[-1]) < 200


async def test_the_hub_tells_the_same_story_as_far_as_the_viewer_may_see_it(local, log):
    ada, bob, bot = [await local.connect(each) for each in ("user-ada", "user-bob", "bot-triage")]
    await ada.do("create_group", {"group_id": "aside"})
    await ada.do("create_group", {"group_id": "vault", "private": True})

    async def say(group_id, quoted=None):
        message = {"group_id": group_id, "content": "x", "quoted_message": quoted and {"id": quoted}}
        return (await ada.do("message", message))["id"]

    root = await say("general")
    aside, sibling, secret = await say("aside", root), await say("general", root), await say("vault", root)
    back = await say("general", aside)
    for event in ("label_assigned", "supersede_labels"):
        await bot.do(event, {"target_msg_id": back, "labels": [["bot-triage", "sev1", "1.0.0"]]})
    await ada.do("edit_message", {"message_id": back, "content": "y"})
    await bob.do("add_reaction", {"target_message_id": back, "emoji": "👍"})
    await ada.do("remove_message", {"message_id": sibling})

    async def told(wire, message_id):
        result = await wire.ask("fetch_trace", {"message_id": message_id}, "fetch_trace_result")
        parts = [result, *result["elsewhere"]]
        return sorted((part["group_id"], record["seq"]) for part in parts for record in part["messages"])

    for message_id, length in ((secret, 2), (back, 6), (aside, 7), (root, 10)):
        story = sorted((row["group_id"], row["seq"]) for row in log("trace", message_id, "--json").rows)
        assert len(story) == length and await told(ada, message_id) == story
    assert await told(bob, root) == [each for each in story if each[0] != "vault"]
