"""Scrolling through a group, and coming back after a lost connection."""

import pytest
from playwright.async_api import expect

from tests.web.posting import label, numbered, post, post_form, post_many


async def scroll_until(person, text, top):
    """Goes on scrolling to one end, and checks at each stop that the rows are an unbroken run."""
    while text not in (texts := await person.shown()):
        first = int(texts[0].split()[1])
        assert texts == numbered(first, first + len(texts) - 1)
        await person.page.locator(".scroller").evaluate("(box, top) => box.scrollTo(0, top)", top)


async def test_history_loads_both_ways_in_a_window_of_bounded_size(hub, visit):
    await post_many(await hub.connect("user-writer"), numbered(1, 700))
    person = await (await visit()).sign_in(hub, "reader")
    await expect(person.row("number 700")).to_be_in_viewport()
    await scroll_until(person, "number 1", 0)
    assert await person.rows.count() <= 400
    await scroll_until(person, "number 700", 10**7)
    assert await person.rows.count() <= 400


async def test_the_reader_keeps_their_place_while_rows_come_and_grow(hub, visit):
    bot = await hub.connect("bot-writer")
    ids = await post_many(bot, numbered(1, 200))
    person = await (await visit()).sign_in(hub, "reader")
    row = person.row("number 155")
    top = await row.evaluate("row => (row.scrollIntoView(), row.getBoundingClientRect().top)")
    await expect(person.row("number 101")).to_be_attached()
    await label(bot, ids[149], "bot-writer", "taller")
    await post(bot, "newest")
    await expect(person.row("newest")).to_be_attached()
    assert (await row.bounding_box())["y"] == pytest.approx(top, abs=2)
    await person.button("New messages").click()
    await expect(person.row("newest")).to_be_in_viewport()


async def test_a_notifications_link_opens_its_message(hub, visit):
    writer = await hub.connect("user-writer")
    await writer.do("create_group", {"group_id": "ops"})
    ids = await post_many(writer, numbered(1, 300), group_id="ops")
    person = await (await visit()).sign_in(hub, "reader")
    await person.page.goto(f"{hub.url}/#group=ops&message={ids[119]}")
    await expect(person.row("number 120")).to_be_in_viewport()
    await person.page.reload()
    await expect(person.row("number 120")).to_be_in_viewport()
    await expect(person.page.locator(".target .markdown")).to_have_text("number 120")
    await person.button("Jump to latest").click()
    await expect(person.row("number 300")).to_be_in_viewport()
    await expect(person.page).to_have_url(f"{hub.url}/#group=ops")

    await person.page.goto(f"{hub.url}/#group=ops&message=nothing")
    await expect(person.page.get_by_role("alert")).to_contain_text("not in this group")


async def test_a_quote_leads_to_its_message_however_old_and_in_any_group(hub, visit):
    writer = await hub.connect("user-writer")
    await writer.do("create_group", {"group_id": "ops"})
    elsewhere = await post(writer, "said in ops", group_id="ops")
    old = await post(writer, "long ago", quoted_message={"id": elsewhere})
    await post_many(writer, numbered(1, 150))
    await post(writer, "lately", quoted_message={"id": old})
    person = await (await visit()).sign_in(hub, "reader")
    for quoting, quoted in [("lately", "long ago"), ("long ago", "said in ops")]:
        await person.row(quoting).locator(".quote").click()
        await expect(person.page.locator(".target .markdown")).to_have_text(quoted)
    await expect(person.page.get_by_role("heading", level=1)).to_have_text("ops")


async def test_someone_who_writes_from_far_back_is_told_that_no_such_bot_exists(hub, visit):
    first, *_ = await post_many(await hub.connect("user-writer"), numbered(1, 200))
    person = await (await visit()).sign_in(hub, "reader", at=f"group=general&message={first}")
    await person.say("@nobody hello")
    await expect(person.row("@nobody").get_by_role("alert")).to_contain_text("no bot named nobody")


async def test_a_kill_and_restart_mid_conversation_loses_and_doubles_nothing(killable, visit):
    await killable.start()
    first, second = [await (await visit()).sign_in(killable, name) for name in ("first", "second")]
    await first.say("before")
    await expect(second.texts).to_have_text(["before"])

    await killable.stop()
    await expect(first.page.get_by_role("status")).to_contain_text("Reconnecting")
    await first.say("during 1")
    await first.say("during 2")
    await expect(first.page.locator(".pending")).to_have_count(2)
    await killable.start()
    await expect(second.texts).to_have_count(3)
    await second.say("after")

    conversation = ["before", "during 1", "during 2", "after"]
    for person in (first, second):
        await expect(person.texts).to_have_text(conversation)
        await expect(person.page.locator(".pending")).to_have_count(0)
    assert [record["content"] for record in killable.records() if "content" in record] == conversation
    await label(await killable.connect("bot-late"), killable.records()[3]["id"], "bot-late", "still-live")
    await expect(first.row("before")).to_contain_text("still-live")


class Line:
    """The page's WebSocket, which a test can make deaf or cut."""

    def __init__(self):
        self.deaf = self.down = False

    async def carry(self, page_end):
        if self.down:
            await page_end.close()
            return
        self.page_end, self.hub_end = page_end, page_end.connect_to_server()
        self.hub_end.on_message(lambda frame: self.deaf or page_end.send(frame))

    async def cut(self):
        self.down, self.deaf = True, False
        await self.page_end.close()
        await self.hub_end.close()


@pytest.mark.parametrize("missed", [3, 130])
async def test_what_happened_during_a_break_is_made_up(hub, visit, missed):
    bot, line, person = await hub.connect("bot-writer"), Line(), await visit()
    await person.page.route_web_socket("**/socket.io/**", line.carry)
    await person.page.route("**/socket.io/**", lambda polling: polling.abort())
    await person.sign_in(hub, "reader")
    kept, regretted = await post_many(bot, ["kept", "regretted"])
    reaction = {"emoji": "👀", "target_message_id": kept}
    await bot.do("add_reaction", reaction)
    await expect(person.button("👀 1")).to_be_visible()

    line.deaf = True
    await bot.take()
    await person.say("stored but never acknowledged")
    await bot.next("message")
    await line.cut()
    await bot.do("remove_reaction", reaction)
    await bot.do("remove_message", {"message_id": regretted})
    await label(bot, kept, "bot-writer", "missed-label")
    await post_many(bot, numbered(1, missed))
    line.down = False

    await expect(person.row(f"number {missed}")).to_be_in_viewport()
    await expect(person.page.locator(".pending")).to_have_count(0)
    await person.scroll_back_to("kept")
    assert await person.shown() == ["kept", "stored but never acknowledged", *numbered(1, missed)]
    await expect(person.row("kept")).to_contain_text("missed-label")
    await expect(person.button("👀 1")).to_have_count(0)


async def test_long_polling_serves_where_websockets_are_blocked(hub, visit):
    person = await visit()
    await person.page.add_init_script(
        "window.WebSocket = class extends WebSocket { constructor(url) { super(new URL('/refused', url)); } }"
    )
    await person.sign_in(hub, "reader")
    await person.say("by polling")
    await expect(person.texts).to_have_text(["by polling"])


async def test_scrolling_to_the_end_from_a_field_that_keeps_the_focus(hub, visit):
    bot = await hub.connect("bot-writer")
    await post_form(bot, "Poll", '<input name="answer" aria-label="Answer">')
    await post_many(bot, numbered(1, 40))
    person = await (await visit()).sign_in(hub, "reader")
    await person.page.get_by_label("Answer").click()
    await expect(person.button("Jump to latest")).to_be_visible()
    await person.page.locator(".scroller").evaluate("box => box.scrollTo(0, box.scrollHeight)")
    await expect(person.button("Jump to latest")).to_have_count(0)
    await person.say("still answering")
    await expect(person.row("still answering")).to_be_in_viewport()
