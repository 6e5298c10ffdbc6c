"""Edits, streams and closed forms."""

import pytest

from meadows.protocol import new_message_id
from tests.tui.outages import out_of_reach
from tests.tui.samples import form


async def test_editing_ones_own_message(local, terminal):
    bob = await local.connect("user-bob")
    async with terminal() as ada:
        await ada.enter("Lunch at **1**")
        sent = await bob.next("message")
        await bob.do("message", {"content": "Fine", "quoted_message": {"id": sent["id"]}})
        await ada.shows("↳ ada: Lunch at **1**", without=["edited"])
        await ada.press("up", "c")
        await ada.shows("only your own")
        await ada.press("up", "c")
        await ada.shows("Editing", "/edit Lunch at **1**")
        await ada.press("left", "left", "2", "enter")
        assert (await bob.next("message_edited"))["content"] == "Lunch at **12**"
        await ada.shows("Lunch at 12", "(edited)", "↳ ada: Lunch at **12**", without=["Editing"])


async def test_an_edit_never_becomes_a_new_message(local, terminal):
    bob = await local.connect("user-bob")
    async with terminal() as ada:
        await ada.enter("/edit stray")
        await ada.shows("Select one of your messages")
        ada.app.composer.clear()
        await ada.enter("/to bob psst")
        sent = await bob.next("message")
        await ada.shows("psst")
        await ada.enter("/edit")
        await ada.shows("/edit psst")
        await ada.press("escape")
        assert ada.app.composer.text == ""

        await ada.enter("/edit")
        await (await local.connect("user-ada")).do("remove_message", {"message_id": sent["id"]})
        await ada.enter(" again")
        await ada.shows("has not been removed", "/edit psst again", "Editing")
        assert await bob.take("message", "message_edited") == []


@pytest.mark.parametrize("is_away", [False, True])
async def test_a_form_that_changes_and_closes(local, terminal, is_away):
    poll = await (await local.connect("bot-poll")).do("message", form("Tea: 0", "bot-poll"))

    async def change():
        bot = await local.connect("bot-poll")
        for votes in (1, 2):
            await bot.do("edit_message", {"message_id": poll["id"], "content": f"Tea: {votes}"})
        await bot.do("close_form", {"message_id": poll["id"]})

    async with terminal() as ada:
        await ada.shows("Tea: 0", "open in web")
        await ada.settled()
        if is_away:
            async with out_of_reach(local):
                await change()
        else:
            await change()
        await ada.shows("Tea: 2", "[Form closed]", without=["Tea: 0", "open in web", "Your answer"])
    async with terminal() as ada:
        await ada.shows("Tea: 2", "(edited)", "[Form closed]")


async def test_a_stream_grows_and_becomes_one_message(local, terminal):
    bot, about = await local.connect("bot-ai"), {"id": new_message_id(), "to": ["user-ada"]}
    async with terminal() as ada:
        await bot.do("stream_message", {**about, "text": "🙂 It **is"})
        await ada.shows("bot ai (writing)", "🙂 It **is", "Only for @ada")
        await ada.press("up", "r")
        await ada.shows("not been finished", without=["Replying"])
        await bot.do("stream_message", {**about, "text": "** so"})
        await bot.do("message", {"content": "Meanwhile"})
        await ada.shows("🙂 It is so", "Meanwhile")
        whole = "🙂 It **is** so." + "\nline" * 40 + "\nThe end"
        await bot.do("message", {**about, "content": whole})
        await ada.shows("The end", without=["writing", "more characters"])
        assert [post.message.content for post in ada.app.chat.conversation.posts] == ["Meanwhile", whole]


async def test_coming_in_midway_and_a_writer_that_dies(local, terminal):
    bot, about = await local.connect("bot-ai"), {"id": new_message_id()}
    await bot.do("stream_message", {**about, "text": "Unheard. "})
    async with terminal() as ada:
        await bot.do("stream_message", {**about, "text": "Heard."})
        await ada.shows("… Heard.", "(writing)", without=["Unheard"])
        await bot.close()
        await ada.shows("… Heard.", "broke off", without=["(writing)"])
        await (await local.connect("bot-ai")).do("message", {**about, "content": "All of it."})
        await ada.shows("All of it.", without=["Heard.", "broke off"])


async def test_a_stream_is_not_left_writing_when_the_hub_goes(local, terminal):
    bot = await local.connect("bot-ai")
    async with terminal() as ada:
        await bot.do("stream_message", {"id": new_message_id(), "text": "Half"})
        await ada.shows("Half", "(writing)")
        await local.restart()
        await ada.shows("Half", "broke off", without=["(writing)"])
