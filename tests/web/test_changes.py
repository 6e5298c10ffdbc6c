"""Edits, streams, and why a bot has not answered."""

from playwright.async_api import expect

from tests.tui.outages import out_of_reach
from tests.web.posting import post

STREAM_ID = "1800000000000-0123456789ab"


async def stream(bot, text, **fields):
    await bot.do("stream_message", {"id": STREAM_ID, "group_id": "general", "text": text, **fields})


async def test_a_person_edits_their_own_message_and_its_quotes_follow(hub, visit, reader):
    ada = await (await visit()).sign_in(hub, "ada")
    await ada.say("see you at 5")
    await reader.act_on("at 5", "Reply")
    await expect(reader.button("Edit")).to_have_count(0)
    await reader.say("fine")
    await reader.act_on("at 5", "Reply")

    editor = ada.page.get_by_label("Edit your message")
    await ada.act_on("at 5", "Edit")
    await editor.fill("never mind")
    await editor.press("Escape")
    await ada.act_on("at 5", "Edit")
    await editor.fill(" ")
    await editor.press("Enter")
    await expect(ada.page.get_by_role("alert")).to_contain_text("cannot be empty")
    await editor.fill("see you at **6**")
    await editor.press("Enter")
    await expect(ada.composer).to_be_focused()
    await expect(reader.page.locator(".replying")).to_contain_text("see you at 6")
    for _ in range(2):
        await expect(reader.texts).to_have_text(["see you at 6", "fine"])
        await expect(reader.rows.first).to_contain_text("edited")
        await expect(reader.page.locator("body")).not_to_contain_text("at 5")
        await reader.page.reload()


async def test_an_edit_that_was_missed_shows_and_one_that_was_not_sent_does_not(hub, reader):
    tally = await post(await hub.connect("bot-poll"), "0 votes")
    await reader.say("mine")
    await reader.act_on("mine", "Edit")
    async with out_of_reach(hub):
        await (await hub.connect("bot-poll")).do("edit_message", {"message_id": tally, "content": "9 votes"})
        await reader.page.get_by_label("Edit your message").fill("changed")
        await reader.button("Save").click()
        await expect(reader.page.get_by_role("alert")).to_contain_text("no connection")
    await expect(reader.texts).to_have_text(["9 votes"])
    await reader.button("Save").click()
    await expect(reader.texts).to_have_text(["9 votes", "changed"])


async def test_a_message_that_is_removed_during_its_edit_has_its_actions_back(hub, reader):
    own = await hub.connect("user-reader")
    message_id = await post(own, "mine")
    await reader.act_on("mine", "Edit")
    await own.do("remove_message", {"message_id": message_id})
    await reader.page.get_by_text("This message was removed.").hover()
    await expect(reader.button("Trace")).to_be_visible()


async def test_a_stream_grows_and_becomes_one_message(hub, visit, reader):
    bot, live = await hub.connect("bot-ai"), reader.page.locator(".streaming .markdown")
    await stream(bot, "🌼 **Once")
    await expect(live).to_have_text("🌼 **Once")
    late = await (await visit()).sign_in(hub, "late")
    await stream(bot, "** upon")
    await expect(live).to_have_text("🌼 Once upon")
    await expect(late.page.locator(".streaming .markdown")).to_have_text("… ** upon")
    rest = "\n\na time" * 40 + " the end"
    await stream(bot, rest)
    await expect(live.get_by_text("the end")).to_be_in_viewport()
    await post(bot, f"🌼 **Once** upon{rest}", id=STREAM_ID)
    for person in (reader, late):
        await expect(person.page.locator(".streaming")).to_have_count(0)
        await expect(person.rows).to_have_count(1)
        await expect(person.texts.get_by_text("the end")).to_be_in_viewport()


async def test_a_stream_whose_bot_dies_says_so_and_stays_in_its_place(hub, reader):
    bot, live = await hub.connect("bot-ai"), reader.page.locator(".streaming")
    await reader.say("well?")
    await stream(bot, "The answer is", to=["user-reader"])
    await expect(live).to_contain_text("Only you and ai can see this")
    await bot.close()
    await expect(live.get_by_role("alert")).to_contain_text("broke off")
    await reader.say("hello?")
    await expect(reader.page.locator(".streaming + article")).to_contain_text("hello?")
    await reader.button("Dismiss").click()
    await expect(live).to_have_count(0)


async def test_a_stream_does_not_seem_to_go_on_after_the_hub_has_stopped(hub, reader):
    await stream(await hub.connect("bot-ai"), "The answer")
    await expect(reader.page.locator(".streaming")).to_contain_text("writing")
    async with out_of_reach(hub):
        await expect(reader.page.locator(".streaming").get_by_role("alert")).to_be_visible()
        await post(await hub.connect("bot-ai"), "The answer is 42", id=STREAM_ID)
    await expect(reader.texts).to_have_text(["The answer is 42"])
    await expect(reader.page.locator(".streaming")).to_have_count(0)


async def test_a_command_says_that_its_bot_is_away_and_that_its_reply_was_refused(hub, visit, reader):
    await (await hub.connect("bot-echo")).close()
    other = await (await visit()).sign_in(hub, "other")
    await reader.say("@echo hi")
    for _ in range(2):
        await expect(reader.row("@echo hi").get_by_role("status")).to_contain_text("echo is not connected")
        await reader.page.reload()
    await expect(other.row("@echo hi")).not_to_contain_text("not connected")
    await expect(reader.row("@echo hi").get_by_role("status")).to_be_visible()

    bot = await hub.connect("bot-echo")
    await bot.do("register_bot", {"acknowledges": True})
    command = await bot.next("bot_command")
    await expect(reader.row("@echo hi").get_by_role("status")).to_have_count(0)
    await bot.call("message", {"content": "x" * 100_001, "caused_by": command["id"]})
    await expect(reader.row("@echo hi").get_by_role("alert")).to_contain_text("refused the reply of echo")
