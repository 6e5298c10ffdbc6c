"""Removed text leaves the page, wherever it was shown."""

import pytest
from playwright.async_api import expect

from tests.tui.outages import out_of_reach
from tests.web.posting import label, post, post_form, post_many
from tests.web.visits import PHONE

NOTE = "This message was removed."


async def happen(hub, is_away, *events):
    """The bot `writer` sends these events, while the page is connected or while it is not."""

    async def send():
        bot = await hub.connect("bot-writer", "moderate")
        for event in events:
            await bot.do(*event)

    if is_away:
        async with out_of_reach(hub):
            await send()
    else:
        await send()


def removal(message_id):
    return "remove_message", {"message_id": message_id}


live_and_away = pytest.mark.parametrize("is_away", [False, True], ids=["live", "away"])


@live_and_away
async def test_a_quote_of_a_message_that_is_not_loaded_and_the_reply_bar(hub, visit, is_away):
    bot = await hub.connect("bot-writer")
    old, *_ = await post_many(bot, ["old secret", *["filler"] * 150])
    await post(bot, "look", quoted_message={"id": old})
    new = await post(bot, "new secret")
    person = await (await visit()).sign_in(hub, "reader")
    await person.act_on("new secret", "Reply")
    await expect(person.page.locator(".replying")).to_contain_text("new secret")
    await expect(person.row("look")).to_contain_text("old secret")
    await expect(person.row("old secret")).to_have_count(0)

    await happen(hub, is_away, removal(old), removal(new))
    await expect(person.page.locator(".replying")).to_contain_text(NOTE)
    for _ in range(2):
        await expect(person.row("look")).to_contain_text(NOTE)
        await expect(person.page.locator("body")).not_to_contain_text("secret")
        await person.page.reload()


@live_and_away
@pytest.mark.parametrize("event", ["remove_message", "delete_group"])
async def test_a_group_that_the_reader_has_not_joined_and_a_quote_from_it(hub, visit, reader, event, is_away):
    writer = await hub.connect("user-writer")
    await writer.do("create_group", {"group_id": "ops"})
    secret = await post(writer, "secret", group_id="ops")
    await post(writer, "look", quoted_message={"id": secret})
    visitor = await (await visit()).sign_in(hub, "visitor", at="group=ops")
    await visitor.act_on("secret", "Trace")
    await expect(visitor.panel).to_contain_text("secret")
    await expect(reader.row("look")).to_contain_text("secret")

    await happen(hub, is_away, (event, {"group_id": "ops", "message_id": secret}))
    await expect(reader.row("look")).to_contain_text(NOTE)
    for person in (reader, visitor):
        await expect(person.page.locator("body")).not_to_contain_text("secret")


@live_and_away
async def test_the_inspector(hub, reader, is_away):
    bot = await hub.connect("bot-writer")
    call = await post(bot, "secret call", type="rpc_request", labels=[["bot-x", "sum", "1.0.0", {"request_id": "r"}]])
    essay, _ = ids = await post_many(bot, ["secret essay", "plain essay"])
    for message_id, echo in zip(ids, ["secret echo", "plain echo"], strict=True):
        await label(bot, message_id, "bot-writer", "score", {"echo": echo})
    await reader.button("Inspector").click()
    await expect(reader.panel).to_contain_text("secret call")
    await reader.button("Try a predicate").click()
    await reader.button("Try it").click()
    await expect(reader.panel).to_contain_text("secret echo")

    await happen(hub, is_away, removal(call), removal(essay))
    await expect(reader.panel).not_to_contain_text("secret")
    await expect(reader.panel).to_contain_text("plain echo")
    await reader.button("Live calls").click()
    await expect(reader.panel.get_by_role("list", name="Calls")).to_contain_text(NOTE)
    await expect(reader.panel).not_to_contain_text("secret")


async def test_an_answer_to_a_form_that_was_removed_meanwhile_is_refused_in_sight(hub, reader):
    form = await post_form(await hub.connect("bot-forms"), "Poll", '<input name="a"><button>Vote</button>')
    await expect(reader.button("Vote")).to_be_visible()
    async with out_of_reach(hub):
        await reader.button("Vote").click()
        await happen(hub, False, removal(form))
    await expect(reader.rows.first).to_contain_text(NOTE)
    await expect(reader.rows.first.get_by_role("alert")).to_contain_text("takes no more answers")
    await expect(reader.button("Vote")).to_have_count(0)


@live_and_away
async def test_a_removed_answer(hub, reader, is_away):
    await post_form(await hub.connect("bot-forms"), "Poll", '<input name="a" value="mine"><button>Vote</button>')
    await reader.button("Vote").click()
    await expect(reader.page.locator(".answer-state")).to_contain_text("mine")
    await happen(hub, is_away, removal(hub.records()[-1]["id"]))
    await expect(reader.page.locator(".answer-state")).to_have_count(0)


async def test_the_question_before_a_button_posts_goes_with_its_form(hub, visit):
    form = await post_form(await hub.connect("bot-forms"), "Press", '<button data-action="a secret">Go</button>')
    person = await (await visit(**PHONE)).sign_in(hub, "mobile")
    await person.button("Go").tap()
    await expect(person.dialog).to_contain_text("a secret")
    await happen(hub, False, removal(form))
    await expect(person.dialog).to_have_count(0)
