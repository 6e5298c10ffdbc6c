"""Edits, closed forms and form results, as a server wrote them."""

import pytest

from tests.support.folds import fresh_fold


@pytest.fixture
async def ids(local):
    ada, bot = await local.connect("user-ada"), await local.connect("bot-poll")
    handling = {"answer_label": ["bot-poll", "vote", "1.0.0"], "form": "<input name=a>", "results": True}
    labels = [["meadows", "interactive-form", "1.0.0"]]
    posted = {"content": "Soup: 0", "labels": labels, "metadata": {"meadows": {"form_handling": handling}}}
    form, answers = (await bot.do("message", posted))["id"], []
    for choice, errors in (("stew", {"a": "Not today"}), ("soup", None)):
        answers.append((await ada.do("form_submission", {"reply_to": form, "form_data": {"a": choice}}))["id"])
        await bot.do("form_result", {"submission_id": answers[-1], "errors": errors})
    await bot.do("edit_message", {"message_id": form, "content": "Soup: 1\x1b[2J"})
    await (await local.connect("user-boss", "moderate")).do("close_form", {"message_id": form})
    return form, *answers


async def test_show_trace_and_stats(ids, log):
    form, refused, accepted = ids
    shown = log("show", "--type", "message_edited,form_closed,form_result").out.splitlines()
    assert [line.split(" ", 2)[2] for line in shown] == [
        f'form_result bot-poll refused {{"a":"Not today"}} (re {refused})',
        f"form_result bot-poll accepted (re {accepted})",
        f"message_edited bot-poll Soup: 1\\x1b[2J (re {form})",
        f"form_closed user-boss (re {form})",
    ]
    assert [(row.get("type") or row["event"], row["parent_id"]) for row in log("trace", form, "--json").rows] == [
        ("bot", None),
        ("form_submission", form),
        ("form_result", refused),
        ("form_submission", form),
        ("form_result", accepted),
        ("message_edited", form),
        ("form_closed", form),
    ]
    [tables] = log("stats", "--json").rows
    assert {row["sender"]: row["edits"] for row in tables["senders"] if row["edits"]} == {"bot-poll": 1}
    assert log("verify").code == 0


@pytest.mark.parametrize(("lost", "orphans"), [(0, 4), (1, 1)], ids=["form", "answer"])
async def test_a_repair_leaves_the_changes_to_a_lost_message_harmless(local, ids, log, lost, orphans):
    await local.stop()
    path = local.directory / "general.jsonl"
    path.write_bytes(path.read_bytes().replace(b'{"id":"%b"' % ids[lost].encode(), b"#"))
    assert [row["kind"] for row in log("verify", "--json").rows] == ["damaged", *["dangling"] * orphans]
    assert "edit, closing of a form" in log("repair").out
    assert [row["kind"] for row in log("verify", "--json").rows] == ["lost"] * (1 + orphans)
    async with fresh_fold(local.directory) as state:
        assert state.outages == {}
    ada = await (await local.start()).connect("user-ada")
    page = await ada.ask("fetch_history", {"after": 0}, "fetch_history_result")
    assert [each["closed"] for each in page["messages"] if each.get("type") == "bot"] == [True] * lost


async def test_superseded_labels_are_shown_and_counted(local, log):
    bot, boss = await local.connect("bot-triage"), await local.connect("user-boss", "moderate")
    alert, sev1 = (await boss.do("message", {"content": "Disk full"}))["id"], ["bot-triage", "sev1", "1.0.0"]
    await bot.do("label_assigned", {"target_msg_id": alert, "labels": [sev1]})
    await boss.do("supersede_labels", {"target_msg_id": alert, "labels": [sev1]})
    last = local.records()[-1]
    assert log("show", "--sender", "boss", "--type", "labels_superseded").out.split(" ", 2)[2] == (
        f"labels_superseded user-boss [bot-triage:sev1@1.0.0 by bot-triage] (re {alert})\n"
    )
    assert log("trace", alert, "--json").rows[-1]["event"] == "labels_superseded"
    for since, count in (("1h", 1), (last["timestamp"], 0)):
        [row] = log("stats", "--since", since, "--json").rows[0]["labels"]
        assert (row["label"], row["count"], row["superseded"]) == ("sev1", count, 1)


async def test_leaving_and_taking_back_name_who_did_it(local, log):
    ada, bob, cy = [await local.connect(f"user-{name}") for name in ("ada", "bob", "cy")]
    await ada.do("create_group", {"group_id": "ops"})
    for each in (ada, bob, cy):
        await each.do("join_group", {"group_id": "ops"})
    posted = await ada.do("message", {"content": "hi", "group_id": "ops"})
    for _ in range(2):
        await bob.do("add_reaction", {"target_message_id": posted["id"], "emoji": "👍"})
    await bob.do("leave_group", {"group_id": "ops"})
    await ada.do("remove_member", {"group_id": "ops", "user_id": "user-cy"})

    def lines(sender):
        shown = log("show", "--sender", sender, "--type", "member_left,reaction_removed").out
        return [line.split(" ", 2)[2] for line in shown.splitlines()]

    assert lines("bob") == [f"reaction_removed user-bob 👍 (re {posted['id']})", "member_left user-bob"]
    assert lines("ada") == ["member_left user-ada took out user-cy"]
