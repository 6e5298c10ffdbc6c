"""Messages that change: edits and streams."""

import asyncio

import pytest
from pydantic import BaseModel

from meadows.bot import BaseBot, Bot, Refusal, UserError
from tests.support.wire import until


class First(BaseModel):
    name: str


class Second(BaseModel):
    name: str
    age: int


@pytest.mark.parametrize("shared", [False, True])
def test_a_form_becomes_its_next_step_and_is_closed(hub, shared):
    bot = Bot("wizard")
    bot.command("go")(lambda context: context.ask("Name?", First, shared=shared))
    bot.on_form(First)(lambda form: form.edit("Age?", Second, values=form.answers, hidden=["name"]))
    bot.on_form(Second)(lambda form: (form.edit(f"{form.answers.name} is {form.answers.age}."), form.close()))
    hub.add(bot)
    (form,) = hub.replies("@wizard go")
    assert hub.submit(form, {"name": "Ada"}).accepted
    assert (hub.current(form).content, hub.current(form).form_handling.get("sealed", False)) == ("Age?", not shared)
    assert hub.submit(form, {"age": "36"}).accepted
    assert (hub.current(form).content, hub.current(form).closed) == ("Ada is 36.", True)
    with pytest.raises(Refusal, match="closed"):
        hub.submit(form, {"age": "37"})


async def test_quick_edits_give_way_to_the_newest_and_keep_a_form_that_was_changed(start, local):
    bot = await start(Bot("tally"))
    sent = (await bot.ask("0", First))["id"]
    receipts = [bot.edit(sent, str(number), Second if number == 5 else None) for number in range(1, 201)]
    await bot.stop()
    edits = [record for record in local.records() if record.get("event") == "message_edited"]
    assert [each["content"] for each in edits] == ["1", "200"]
    assert 'name="age"' in edits[-1]["metadata"]["meadows"]["form_handling"]["form"]
    assert all(receipt.result()["ok"] for receipt in receipts)


def test_on_edit_hears_others_and_answers_as_privately(hub):
    bot = Bot("proof")
    bot.on_edit(lambda message: (bot.send("sent", message.group_id), f"now {message.content}")[1])
    bot.on_edit(group="elsewhere")(lambda message: "wrong group")
    hub.emit("create_group", {"group_id": "ops"})
    hub.add(bot)
    edited = hub.edit(hub.say("teh", group="ops", user="ada", to=bot), "the")
    answers = hub.messages("ops", after=edited.seq, user="ada")
    assert [each.content for each in answers] == ["sent", "now the"]
    assert hub.records("ops", user="eve") == []
    bot.edit(answers[0].id, "own").result()
    hub.emit("flush")
    assert len(hub.messages("ops", user="ada")) == 3


def streaming_bot():
    bot = Bot("ai")

    async def words(text):
        for word in text.split():
            if word == "fail":
                raise ValueError(word)
            if word == "refuse":
                raise UserError("No.")
            yield None if word == "nothing" else f"{word} "

    bot.command("yields")(words)
    bot.command("plain")(lambda text: (f"{word} " for word in text.split()))
    bot.command("passes")(lambda context, text: context.reply(words(text)))
    bot.command("endless")(lambda: iter(lambda: "x" * 1_000, None))
    return bot


@pytest.mark.parametrize("command", ["yields", "plain", "passes"])
def test_a_streamed_reply_is_one_record_and_as_private_as_its_question(hub, command):
    bot = hub.add(streaming_bot())
    assert hub.messages(user="eve") == []
    (reply,) = hub.replies(f"@ai {command} one two three", to=bot)
    assert (reply.content, len(hub.records())) == ("one two three ", 2)
    assert hub.streamed(reply) and reply.content.startswith("".join(hub.streamed(reply)))
    assert hub.streamed(reply, user="eve") == hub.records(user="eve") == []


def test_a_stream_that_fails_keeps_its_beginning_and_says_so(hub):
    hub.add(streaming_bot())
    assert hub.replies("@ai yields nothing") == []
    assert [each.content for each in hub.replies("@ai yields one refuse")] == ["one  […]", "No."]
    for command, fault, beginning in (("yields one fail", "ValueError", "one "), ("endless", "Stream less", "xxx")):
        with pytest.raises(AssertionError, match=fault):
            hub.say(f"@ai {command}")
        broken, apology = hub.messages()[-2:]
        assert (broken.content.startswith(beginning), broken.content[-3:], apology.content[:5]) == (
            True,
            "[…]",
            "Sorry",
        )


async def test_each_piece_is_shown_before_the_next_is_written_and_a_restart_costs_no_text(local, start, join):
    ada, pieces, heard = await join("user-ada"), asyncio.Queue(), []
    ada.on("message_streaming", lambda piece: pieces.put_nowait(piece["text"]), inline=True)
    ada.on("message", lambda message: heard.append(message["content"]), inline=True)

    class Classic(BaseBot):
        BOT_NAME = "ai"

        async def handle(self, *_):
            for word in "abc":
                yield word
                assert await pieces.get() == word
            await local.restart()
            yield "d"

    await start(Classic())
    await ada.send("@ai go")
    await until(lambda: len(heard) == 2)
    assert heard == ["@ai go", "abcd"]
