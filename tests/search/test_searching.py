import json
import shutil

import pytest

from tests.privacy.test_erasure import files_with
from tests.search.test_against_a_scan import all_hits

SEV1 = ["bot-x", "sev1", "1.0.0"]
TEXTS = [
    "明日の会議は東京です",
    "Straße in Łódź",
    'a "quoted" OR thing: NOT x',
    "what??? 🙏",
    "PAY-1234 is open",
    "किताब",
    "ｆｕｌｌ\0width",
    "がっこう",
]


async def found(wire, query):
    return [each["content"] for each in await all_hits(wire, query=query)]


async def test_text_is_found_as_people_type_it(local):
    user = await local.connect("user-a")
    for text in TEXTS:
        await user.do("message", {"content": text})
    expected = {
        "会議": 0,
        "東京": 0,
        "京東": None,
        "STRASSE lodz": 1,
        "OR NOT thing:": 2,
        "“quoted or": 2,
        "???": 3,
        "🙏": 3,
    }
    expected |= {"pay-1234": 4, "1234-pay": None, "किताब": 5, "कताब": None, "full width": 6, "がっ": 7, "かっ": None}
    expected |= {"text:x": None, "§g1": None, "^a {b}": None, "from:nobody": None, "in:nowhere": None}
    for query, number in expected.items():
        assert await found(user, query) == ([] if number is None else [TEXTS[number]]), query


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (" ", "empty"),
        ("label: x", "Nothing follows"),
        ("after:soon", "not a time"),
        ("label:x@!", "version range"),
        ("a*", "two letters"),
    ],
)
async def test_a_bad_query_is_refused_with_its_cause(local, query, cause):
    assert cause in (await (await local.connect("user-a")).call("search", {"query": query}))["error"]


async def test_a_superseded_label_stays_in_the_log_but_is_not_found_or_counted(local):
    user, bot, rival = await local.connect("user-a"), await local.connect("bot-x"), await local.connect("bot-y")
    await user.do("register_label_subscription", {"name": "s", "predicate": {"==": [{"var": "label"}, "sev1"]}})
    ids = [
        (await user.do("message", {"content": each, **to}))["id"]
        for each, to in [("a", {}), ("b", {}), ("c", {"to": ["bot-x"]})]
    ]
    for each in ids:
        await bot.do("label_assigned", {"target_msg_id": each, "labels": [SEV1], "backfill": True})
    assert (await user.next("label_assigned"))["backfill"]
    about = {"target_msg_id": ids[0], "labels": [SEV1]}
    assert (await rival.call("supersede_labels", about))["code"] == "forbidden"
    assert [(await bot.do("supersede_labels", about))["superseded"] for _ in range(2)] == [1, 0]
    assert (await user.next("labels_superseded"))["labels"][0]["applied_by"] == "bot-x"
    assert (await bot.do("label_assigned", about))["applied"] == 0
    assert await found(user, "label:sev1") == ["c", "b"]
    fetched = await user.ask("fetch_messages", {"message_ids": ids[:1]}, "fetch_messages_result")
    assert [each.get("event") for each in fetched["messages"]] == [None, "label_assigned", "labels_superseded"]
    (entry,) = (await rival.do("list_labels"))["labels"]
    assert (entry["label"], entry["count"], entry["versions"], list(entry["days"].values())) == (
        "sev1",
        1,
        {"1.0.0": 1},
        [1],
    )


async def test_whoever_can_read_a_message_hears_that_its_label_is_superseded(local):
    user, bot = await local.connect("user-a"), await local.connect("bot-x")
    await bot.do("create_group", {"group_id": "ops"})
    hidden, shown = [
        await bot.do("message", {"content": "a", "group_id": "ops", **to}) for to in ({"to": ["bot-x"]}, {})
    ]
    for event in ("label_assigned", "supersede_labels"):
        for each in (hidden, shown):
            await bot.do(event, {"target_msg_id": each["id"], "labels": [SEV1]})
    assert (await user.next("labels_superseded"))["target_msg_id"] == shown["id"]


async def test_the_index_follows_an_erasure_a_restore_and_a_group_made_again(local, tmp_path):
    user = await local.connect("user-a", "moderate")
    for _ in range(2):
        await user.call("delete_group", {"group_id": "ops"})
        await user.do("create_group", {"group_id": "ops"})
        await user.do("message", {"content": "kept", "group_id": "ops"})
        assert await found(user, "kept") == ["kept"]
    regretted = (await user.do("message", {"content": "zebrafish"}))["id"]
    await user.do("edit_message", {"message_id": regretted, "content": "zebrafish too"})
    assert await found(user, "zebrafish")
    await user.do("erase", {"message_id": regretted})
    assert await found(user, "kept") == ["kept"]
    assert not files_with(local.directory, "ebrafish")

    shutil.copy(local.directory / "general.jsonl", tmp_path / "backup")
    await user.do("message", {"content": "lost"})
    assert await found(user, "lost")
    await local.stop()
    shutil.copy(tmp_path / "backup", local.directory / "general.jsonl")
    user = await (await local.start()).connect("user-a")
    await user.do("message", {"content": "anew"})
    assert await found(user, "anew") == ["anew"] and not await found(user, "lost")


async def test_imported_messages_that_share_a_time_are_all_found(site):
    site.directory.mkdir()
    for group_id in ("general", "ops"):
        lines = [
            {"user_id": "user-a", "content": f"old {'x' * 9_000} {n}", "timestamp": "2026-01-01"} for n in range(70)
        ]
        (site.directory / f"{group_id}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert len(await found(await (await site.start()).connect("user-a"), "old before:2026-01-01T00:00:01")) == 140


async def test_a_trace_follows_replies_into_the_groups_that_the_viewer_can_read(local):
    user, outsider = await local.connect("user-a"), await local.connect("user-b")
    await user.do("create_group", {"group_id": "ops"})
    await user.do("create_group", {"group_id": "vault", "private": True})
    ids = []
    for group_id in ("general", "ops", "ops", "general", "vault"):
        quote = {"quoted_message": {"id": ids[-1]}} if ids else {}
        ids.append((await user.do("message", {"content": "x", "group_id": group_id, **quote}))["id"])

    async def story(wire, start):
        result = await wire.ask("fetch_trace", {"message_id": ids[start]}, "fetch_trace_result")
        return [[ids.index(each["id"]) for each in part["messages"]] for part in (result, *result["elsewhere"])]

    assert await story(user, 0) == [[0], [1, 2], [3], [4]]
    assert await story(outsider, 1) == [[1, 2], [0], [3]]


async def test_a_forms_sender_can_fetch_all_its_answers(local):
    bot, people = await local.connect("bot-x"), [await local.connect(f"user-{each}") for each in "ab"]
    form = await bot.do("message", {"content": "?", "metadata": {"meadows": {"form_handling": {"answer_label": SEV1}}}})
    for person in people * 3:
        await person.do("form_submission", {"reply_to": form["id"], "form_data": {"a": "x" * 300_000}})
    first = await bot.ask("fetch_answers", {"message_id": form["id"]}, "fetch_answers_result")
    rest = await bot.ask("fetch_answers", {"message_id": form["id"], "after": first["next"]}, "fetch_answers_result")
    assert [each["user_id"] for each in first["messages"] + rest["messages"]] == ["user-a", "user-b"] * 3
    own = await people[0].ask("fetch_answers", {"message_id": form["id"]}, "fetch_answers_result")
    assert {each["user_id"] for each in own["messages"]} == {"user-a"}
