"""What was asked while a bot was away, or that it did not finish, is handled when it returns."""

import asyncio

import pytest
from pydantic import BaseModel

from meadows.bot import BaseBot, Bot
from tests.support.wire import until


class Note(BaseModel):
    text: str


def noting_bot(version="1.0.0"):
    bot = Bot("notes", version=version)
    bot.command("ask")(lambda context: context.ask("Well?", Note))
    bot.command("say")(lambda text: text)
    bot.on_form(Note)(lambda form: f"noted {form.answers.text}")
    return bot


def said(site):
    return [record["content"] for record in site.records() if record.get("type") == "bot"]


def test_commands_and_answers_wait_for_a_bot_and_its_next_version(hub):
    bot = hub.add(noting_bot())
    (form,) = hub.replies("@notes ask")
    hub.submit(form, {"text": "before"})
    hub.remove(bot)
    assert hub.submit(form, {"text": "meanwhile"}).errors is None
    asked = hub.say("@notes say later")
    hub.add(noting_bot("2.0.0"))
    assert sorted(each.content for each in hub.messages(after=asked.seq)) == ["later", "noted meanwhile"]


def test_a_first_start_replays_no_old_answer(hub):
    bot = hub.add(Bot("notes"))
    bot.ask("Well?", Note).result()
    hub.submit(hub.messages()[0], {"text": "old"})
    hub.remove(bot)
    hub.add(noting_bot())
    assert len(hub.messages()) == 1


@pytest.mark.parametrize("kind", ["command", "answer"])
async def test_what_was_cut_off_is_handled_again_and_nothing_is_said_twice(local, start, join, kind):
    def make(life):
        bot = Bot("notes")

        async def work(context):
            if life == 1:
                context.say("only the first time")
            context.say("again")
            await context.say("again")
            if life == 1:
                await asyncio.Event().wait()
            context.say("only the second time")
            return "done"

        bot.command(work)
        bot.on_form("f")(work)
        return bot

    first, ada = await start(make(1)), await join("user-ada")
    form = await first.ask("form", "f", "<button>Go</button>")
    await (
        ada.send("@notes work")
        if kind == "command"
        else ada.emit("form_submission", {"reply_to": form["id"], "form_data": {}})
    )
    await until(lambda: len(said(local)) == 4)
    await first.client.disconnect()
    await local.restart()
    await start(make(2))
    await until(lambda: "done" in said(local))
    assert said(local) == ["form", "only the first time", "again", "again", "only the second time", "done"]


async def test_a_command_that_is_still_running_after_a_reconnect_is_not_started_again(local, start, join):
    bot, calls, go_on = Bot("slow"), [], asyncio.Event()

    @bot.command
    async def work(text: str):
        calls.append(text)
        await go_on.wait()
        return text

    await start(bot)
    ada = await join("user-ada")
    await ada.send("@slow work first")
    await until(lambda: calls)
    await local.restart()
    await ada.send("@slow work second")
    await until(lambda: "second" in calls)
    go_on.set()
    await until(lambda: len(said(local)) == 2)
    assert calls == ["first", "second"]


async def test_a_command_that_stops_its_bot_does_so_once(local, start, join):
    def make():
        bot = Bot("quitter")
        bot.command("ping")(lambda: "pong")
        bot.command("quit")(lambda: bot.stop())
        return bot

    first, ada = await start(make()), await join("user-ada")
    await ada.send("@quitter quit")
    await first.client.wait()
    second = await start(make())
    await ada.send("@quitter ping")
    await until(lambda: said(local) == ["pong"] and second.client.activity is not None)
    assert second.client.connected


async def test_nobody_silences_a_reply_by_taking_its_id(local, start, join):
    ada, first, ids = await join("user-ada"), await start(noting_bot()), []

    def lose(event, payload):
        """Nothing that the first run sends arrives, so the command comes again."""
        if event == "message":
            ids.append(payload["id"])
        return {"ok": True, "id": "", "seq": 0, "group_id": "general"}

    first.client.intercept(lose)
    await ada.send("@notes say heard")
    await until(lambda: ids)
    await first.stop()
    assert (await ada.send("mine", id=ids[0]))["id"] == ids[0]
    await start(noting_bot())
    await until(lambda: said(local) == ["heard"])


async def test_replies_are_their_askers_and_one_that_is_held_holds_up_no_other(site, start, join):
    await site.restart(bot_rate_limit=1)
    bot = Bot("talker")
    bot.command("many")(lambda context: [context.say(f"many {n}") for n in range(8)] and None)
    bot.command("one")(lambda context: context.say("one"))
    await start(bot)
    ada = await join("user-ada")
    for text in ["many", *["one"] * 10]:
        await ada.send(f"@talker {text}")
    await until(lambda: said(site).count("one") == 10)
    assert len(said(site)) == 16
    await site.stop()  # Otherwise stopping the bot would wait for the held messages.
    await until(lambda: not bot.client.connected)


async def test_the_asker_hears_of_a_refused_reply_and_of_a_failure(local, start, join):
    class Classic(BaseBot):
        BOT_NAME = "classic"

        def handle(self, command, *_):
            return "x" * int(command)

    await start(Classic())
    ada, statuses = await join("user-ada"), []
    ada.on("bot_status", lambda status: statuses.append(status["status"]), inline=True)
    for size in ("100001", "1000000", "oops"):
        await ada.send(f"@classic {size}")
    await until(lambda: statuses == ["refused"] and len(said(local)) == 2)
    assert said(local) == ["Sorry, `@classic` failed. The bot's log says why."] * 2
