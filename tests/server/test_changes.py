"""Edits, streams, closed forms and results."""

import pytest

from meadows.handlers.hidden_fields import hidden_fields
from tests.support.folds import assert_live_equals_fresh_fold

ID = "1" * 13 + "-" + "a" * 12
ANSWER = ["bot-f", "answer", "1.0.0"]


def form(html):
    return {"meadows": {"form_handling": {"answer_label": ANSWER, "form": html}}}


async def page(wire, **query):
    return (await wire.ask("fetch_history", query, "fetch_history_result"))["messages"]


async def test_every_read_gives_the_newest_text_and_no_earlier_one(local):
    author, reader, bot = [await local.connect(each) for each in ("user-a", "user-b", "bot-f")]
    await bot.do("register_bot")
    sent = await author.do("message", {"content": "OLD 1", "metadata": {"k": 1}, "labels": [["o", "l", "1.0.0"]]})
    await reader.do("message", {"content": "why?", "quoted_message": {"id": sent["id"]}})
    edits = [
        await author.send("edit_message", {"message_id": sent["id"], "content": each}) for each in ("OLD 2", "@f new")
    ]
    last = [await each for each in edits][-1]
    assert [(each["content"], each["metadata"]) for _, each in await reader.take("message_edited")] == [
        ("OLD 2", {"k": 1}),
        ("@f new", {"k": 1}),
    ]
    assert not await bot.take("bot_command")
    assert (await reader.call("edit_message", {"message_id": sent["id"], "content": "x"}))["code"] == "forbidden"
    await assert_live_equals_fresh_fold(local.hub)

    reader = await (await local.restart()).connect("user-b")
    first, second = await page(reader)
    assert (first["content"], first["labels"], second["quoted_message"]["content"]) == (
        "@f new",
        [["o", "l", "1.0.0"]],
        "@f new",
    )
    assert first["edited_at"] > first["timestamp"]
    assert [each["seq"] for each in await page(reader, after=second["seq"])] == [last["seq"]]
    await reader.do("fetch_trace", {"message_id": sent["id"]})
    await reader.do("fetch_messages", {"message_ids": [sent["id"]]})
    replay = {"name": "s", "from": "start", "deliver": "both"}
    await reader.ask("register_label_subscription", replay, "subscription_caught_up")
    seen = str(await reader.take())
    assert "OLD" not in seen and "@f new" in seen


async def test_a_removed_message_takes_its_edits_along(local):
    author = await local.connect("user-a")
    sent = await author.do("message", {"content": "x"})
    await author.do("edit_message", {"message_id": sent["id"], "content": "regretted"})
    await author.do("remove_message", {"message_id": sent["id"]})
    assert (await author.call("edit_message", {"message_id": sent["id"], "content": "y"}))["code"] == "not_editable"
    traced = await author.ask("fetch_trace", {"message_id": sent["id"]}, "fetch_trace_result")
    assert "regretted" not in str([await page(author), await page(author, after=sent["seq"]), traced])


async def test_a_stream_is_heard_piece_by_piece_and_stored_once(local):
    bot, reader = await local.connect("bot-f"), await local.connect("user-a")
    for text in ("h😀", "llo"):
        await bot.do("stream_message", {"id": ID, "text": text})
    assert [(each["offset"], each["text"]) for _, each in await reader.take("message_streaming")] == [
        (0, "h😀"),
        (2, "llo"),
    ]
    for event in ("message", "stream_message"):
        assert (await reader.call(event, {"id": ID, "content": "mine", "text": "mine"}))["code"] == "id_taken"
    await bot.do("message", {"id": ID, "content": "h😀llo"})
    await bot.close()
    await reader.next("message")
    assert not await reader.take("stream_broken")
    assert [each["content"] for each in local.records() if "content" in each] == ["h😀llo"]


@pytest.mark.parametrize("ending", ["death", "refusal"])
async def test_a_stream_that_will_not_be_finished_is_said_to_be_broken(local, ending):
    bot, reader = await local.connect("bot-f"), await local.connect("user-a")
    await bot.do("stream_message", {"id": ID, "text": "half"})
    await (bot.close() if ending == "death" else bot.call("message", {"id": ID, "content": "x" * 100_001}))
    assert await reader.next("stream_broken") == {"id": ID, "group_id": "general"}


async def test_only_whoever_answered_learns_the_result_and_finds_it_again(local):
    bot, asker, other = [await local.connect(each) for each in ("bot-f", "user-a", "user-b")]
    asked = await bot.do("message", {"content": "?", "metadata": form("<input name=n>")})
    given = (await asker.do("form_submission", {"reply_to": asked["id"], "form_data": {"n": "x"}}))["id"]
    assert "result" not in (await page(asker))[0]["answer"]
    result = {"submission_id": given, "errors": {"n": "Give a number."}}
    assert (await asker.call("form_result", result))["code"] == "forbidden"
    await bot.do("form_result", result)
    assert (await asker.next("form_result")).items() >= {**result, "message_id": asked["id"]}.items()
    assert not await other.take("form_result")
    await bot.do("close_form", {"message_id": asked["id"]})
    assert (await other.next("form_closed"))["message_id"] == asked["id"]

    await local.restart()
    asker, other = await local.connect("user-a"), await local.connect("user-b")
    (shown,) = asker.welcome["joined_group"]["messages"]
    assert shown["closed"] and shown["answer"].items() >= {"id": given, "response": {"n": "x"}}.items()
    assert shown["answer"]["result"] == {"errors": result["errors"]}
    assert "answer" not in (await page(other))[0]
    assert [each["event"] for each in await page(asker, after=asked["seq"])] == ["form_result", "form_closed"]
    assert [each["event"] for each in await page(other, after=asked["seq"])] == ["form_closed"]
    for naming in ({"reply_to": asked["id"]}, {"answer_label": ANSWER}):
        assert (await other.call("form_submission", {**naming, "form_data": {}}))["code"] == "form_closed"


async def test_the_answerer_cannot_change_a_hidden_field(local):
    bot, asker = await local.connect("bot-f"), await local.connect("user-a")
    asked = (await bot.do("message", {"content": "?", "metadata": form('<input type="hidden" name="q" value="1">')}))[
        "id"
    ]
    await asker.do("form_submission", {"reply_to": asked, "form_data": {"q": "9", "a": "x"}})
    stored = local.records()[-1]
    assert (
        stored["metadata"]["meadows"]["form_handling"]["response"] == {"q": "1", "a": "x"}
        and "9" not in stored["content"]
    )
    await bot.do(
        "edit_message", {"message_id": asked, "content": "?", "metadata": form("<input type=hidden name=q value=2>")}
    )
    assert (await asker.call("form_submission", {"reply_to": asked, "form_data": {"q": "1"}}))["code"] == "form_changed"
    await asker.do("form_submission", {"reply_to": asked, "form_data": {"q": "2"}})


@pytest.mark.parametrize(
    ("html", "fixed"),
    [
        ("<INPUT value='a &amp; \"b\" >' TYPE=Hidden name=x />", {"x": 'a & "b" >'}),
        ('<input type="hidden" name="x"><input type="hidden" name="x" value="2">', {"x": ["", "2"]}),
        ('<input type="hidden" name="x" value="no"><input type="checkbox" name="x">', {}),
        ('<input name="x" value="type=hidden">', {}),
        ('<input "' * 100_000, {}),
    ],
    ids=range(5),
)
def test_hidden_fields_are_read_as_a_browser_would(html, fixed):
    assert hidden_fields(html) == fixed
