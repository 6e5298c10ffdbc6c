"""One question, put through each way of asking."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest

from meadows.client import MeadowClient, Refusal
from meadows.protocol.times import as_timestamp
from meadows.tui.app import ChatApp
from tests.audit.sample import event, id_of, labelled, message, opening, write_log
from tests.support.disks import SwitchedDisk
from tests.support.wire import token_for, until

QUESTION = "postgres label:sev1 -label:resolved after:7d"


def write_alerts(directory):
    """Returns the answer. Each of the others fails one part of the question."""

    def alert(number, days_ago, content, *labels, group_id="general"):
        time = {"timestamp": as_timestamp(datetime.now(UTC) - timedelta(days=days_ago))}
        posted = message(number, 0, "bot-alerts", content, "webhook", group_id, **time)
        return [posted, *(labelled(number, 0, "bot-triage", each) | time for each in labels)]

    def wrong(number, name):
        label = {"applied_by": "bot-triage", "origin": "bot-triage", "label": name, "semver": "1.0.0"}
        return event("labels_superseded", target_msg_id=id_of(number), superseded_by="bot-triage", labels=[label])

    general = [
        *alert(1, 8, "postgres is too old", "sev1"),
        *alert(2, 6, "Postgres: disk full", "sev1"),
        *alert(3, 5, "postgres is mended", "sev1", "resolved"),
        *alert(4, 4, "postgres is only slow", "sev1", "sev3"),
        *alert(5, 3, "nginx is down", "sev1"),
        *alert(6, 2, "the database is down", "sev1", "resolved"),
        *alert(7, 1, "postgres, by mistake", "sev1"),
        wrong(4, "sev1"),
        wrong(6, "resolved"),
        event("message_edited", message_id=id_of(6), user_id="bot-alerts", content="postgres is down"),
        event("message_removed", message_id=id_of(7)),
    ]
    write_log(directory / "general.jsonl", [opening("general"), *general])
    write_log(directory / "ops.jsonl", [opening("ops"), *alert(8, 3, "=postgres!", "sev1", group_id="ops")])
    return [id_of(6), id_of(8), id_of(2)]


async def test_the_same_answer_everywhere(local, shell, log):
    await local.stop()
    answer = write_alerts(local.directory)
    wire = await (await local.start()).connect("user-ada")

    async with MeadowClient(local.url, token_for("user-ada")) as client:
        assert [hit.id async for hit in client.search(QUESTION)] == answer
    assert [hit["id"] for hit in (await wire.ask("search", {"query": QUESTION}, "search_result"))["messages"]] == answer

    words = QUESTION.split()
    status, out, _ = await shell("search", *words, "--json")
    assert status == 0 and list(map(json.loads, out.splitlines())) == log("search", *words, "--json").rows
    assert [json.loads(line)["id"] for line in out.splitlines()] == answer
    rows = csv.DictReader((await shell("search", "--csv", QUESTION, "--limit", "2"))[1].splitlines())
    assert [(row["content"], row["labels"]) for row in rows] == [
        ("postgres is down", "bot-triage:sev1@1.0.0"),
        ("'=postgres!", "bot-triage:sev1@1.0.0"),
    ]
    status, out, err = await shell("search", "after:soon", "--csv")
    assert (status, out) == (1, "") and "is not a time" in err

    app = ChatApp(local.url, token_for("user-ada"))
    async with app.run_test() as pilot:
        await until(lambda: app.chat.conversation.is_loaded)
        app.composer.insert(f"/search {QUESTION}")
        await pilot.press("enter")
        await until(lambda: getattr(app.screen, "hits", None))
        assert [hit.id for hit in app.screen.hits] == answer


async def test_the_sdk_pages_through_a_log_that_is_still_being_indexed(site, monkeypatch):
    monkeypatch.setattr("meadows.search.index._PATIENCE_SECONDS", 0.001)
    monkeypatch.setattr("meadows.search.feeding._STRETCH_BYTES", 2_000)
    notes = [message(n, n, "user-ada", "note") for n in range(1_200)]
    write_log(site.directory / "general.jsonl", [opening("general"), *notes])
    async with MeadowClient((await site.start()).url, token_for("user-ada")) as client:
        assert [hit.id async for hit in client.search("note")] == [each["id"] for each in reversed(notes)]
        assert len([hit async for hit in client.search("note", limit=70)]) == 70
        with pytest.raises(Refusal, match="empty"):
            await anext(client.search(" "))


async def test_a_forms_sender_exports_its_answers(local, shell):
    bot, ada, bob = [await local.connect(each) for each in ("bot-poll", "user-ada", "user-bob")]
    handling = {"answer_label": ["bot-poll", "vote", "1.0.0"], "form": "<input name=a>", "sealed": True}
    posted = {
        "labels": [["meadows", "interactive-form", "1.0.0"]],
        "metadata": {"meadows": {"form_handling": handling}},
    }
    form = (await bot.do("message", {"content": "Lunch?", **posted}))["id"]
    reply = (await bob.do("message", {"content": "No answer", "to": ["bot-poll"], "quoted_message": {"id": form}}))[
        "id"
    ]
    await ada.do("form_submission", {"reply_to": form, "form_data": {"a": "=1+1\nsoup"}})
    await bob.do("form_submission", {"reply_to": form, "form_data": {"@b": ["x", 2], "a": "stew"}})

    status, out, err = await shell("answers", form, "--bot", "poll", "--csv")
    assert (status, err) == (0, "") and [row[2:] for row in csv.reader(out.splitlines())] == [
        ["user_id", "a", "'@b"],
        ["user-ada", "'=1+1\\nsoup", ""],
        ["user-bob", "stew", '\'["x",2]'],
    ]
    assert {each["user_id"] for each in local.records() if each.get("event") == "member_left"} == {"user-shell"}
    _, out, err = await shell("answers", form, MEADOWS_JWT_TOKEN=ada.token)
    assert "user-ada" in out and "user-bob" not in out and "only the answers that user-ada may see" in err
    assert "is not a form" in (await shell("answers", reply, "--bot", "poll"))[2]
    assert "There is no bot" in (await shell("answers", form, "--bot", "pol"))[2]
    assert "bot-pol " not in (await shell("people"))[1]


async def test_the_shell_reads_from_a_hub_that_cannot_write(local, shell):
    await local.restart(disk=(disk := SwitchedDisk()))
    await (await local.connect("user-ada")).do("message", {"content": "findable"})
    disk.failing = "write"
    status, out, _ = await shell("search", "findable")
    assert status == 0 and "findable" in out
