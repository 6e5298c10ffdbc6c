"""What becomes of an answer to a form, and of one that is half written."""

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.tui.outages import out_of_reach
from tests.web.posting import form_metadata, post, post_form

ORDER = """<input type="hidden" name="id" value="7">
<label>Dish <input name="dish" value="soup"></label>
<label>Size <select name="size"><option>small</option><option>large</option></select></label>
<label><input type="checkbox" name="onions" checked> Onions</label>
<label><input type="radio" name="where" value="in" checked> In</label>
<label><input type="radio" name="where" value="out"> Out</label>
<button>Order</button>"""


@pytest_asyncio.fixture(loop_scope="session")
async def bot(hub):
    wire = await hub.connect("bot-forms")
    predicate = {"==": [{"var": "label"}, "answer"]}
    subscription = {"name": "a", "predicate": predicate, "deliver": "message_only", "scope": "global"}
    await wire.do("register_label_subscription", subscription)
    return wire


async def next_answer(bot):
    while (message := await bot.next("message"))["type"] != "form_submission":
        pass
    return message["id"], message["metadata"]["meadows"]["form_handling"]["response"]


async def edit_form(bot, form_id, html):
    await bot.do("edit_message", {"message_id": form_id, "content": "Lunch", "metadata": form_metadata(html)})


async def fill_in(person, dish):
    await person.page.get_by_label("Dish").fill(dish)
    await person.page.get_by_label("Size").select_option("large")
    await person.page.get_by_label("Onions").uncheck()
    await person.page.get_by_label("Out", exact=True).check()


async def expect_filled(person, dish):
    await expect(person.page.get_by_label("Dish")).to_have_value(dish)
    await expect(person.page.get_by_label("Size")).to_have_value("large")
    await expect(person.page.get_by_label("Onions")).not_to_be_checked()
    await expect(person.page.get_by_label("Out", exact=True)).to_be_checked()


def state_of(person):
    return person.page.locator(".answer-state")


async def test_an_answer_waits_is_refused_and_is_accepted_in_every_browser(hub, visit, reader, bot):
    await post_form(bot, "Lunch", ORDER, results=True)
    second, other = await (await visit()).sign_in(hub, "reader"), await (await visit()).sign_in(hub, "other")
    await fill_in(reader, "stones")
    await reader.button("Order").click()
    await expect(state_of(reader)).to_have_text("Sent. Waiting for forms…")
    await reader.button("Order").click()  # The same answer is not sent twice.
    await reader.page.reload()
    await expect(state_of(reader)).to_have_text("Sent. Waiting for forms…")

    errors = {"dish": "<b>Not</b> food.", "id": "Too old.", "": "Try again."}
    await bot.do("form_result", {"submission_id": (await next_answer(bot))[0], "errors": errors})
    for _ in range(2):
        for person in (reader, second):
            await expect(person.page.get_by_label("Dish")).to_have_accessible_description("<b>Not</b> food.")
            await expect(state_of(person).get_by_role("alert")).to_have_text(["id: Too old.", "Try again."])
            await expect_filled(person, "stones")
        await second.page.reload()
    await expect(state_of(other)).to_have_count(0)

    await second.page.get_by_label("Dish").fill("stew")
    await second.button("Order").click()
    answer_id, response = await next_answer(bot)
    assert response == {"id": "7", "dish": "stew", "size": "large", "where": "out"}
    await bot.do("form_result", {"submission_id": answer_id})
    for person in (reader, second):
        await expect(state_of(person).get_by_role("status")).to_have_text("Accepted")
        await expect(state_of(person).get_by_role("definition")).to_have_text(["stew", "large", "out"])
        await expect(person.page.locator(".field-error, [aria-invalid]")).to_have_count(0)

    await reader.page.reload()
    await reader.button("Answer again").click()
    await expect_filled(reader, "stew")
    await reader.act_on("Lunch", "Trace")
    await expect(reader.panel.locator(".step")).to_contain_text(["forms refused it", "forms accepted it"])


async def test_a_half_filled_form_outlives_another_group_and_a_reload(hub, reader, bot):
    await bot.do("create_group", {"group_id": "ops"})
    await post_form(bot, "Lunch", ORDER)
    await fill_in(reader, "ste")
    await reader.page.goto(f"{hub.url}/#group=ops")
    await expect(reader.rows).to_have_count(0)
    await reader.page.go_back()
    await expect_filled(reader, "ste")
    await reader.page.reload()
    await expect_filled(reader, "ste")


@pytest.mark.parametrize("wrapping", ["{}", "<fieldset><div>{}</div></fieldset>"], ids=["in place", "moved"])
async def test_editing_a_form_does_not_disturb_whoever_is_typing(reader, bot, wrapping):
    note = '<label>Note <input name="note" value="{}"></label>'
    form_id = await post_form(bot, "Lunch", ORDER + note.format("old"))
    await fill_in(reader, "sw")
    await reader.page.get_by_label("Dish").press("End")
    await reader.page.keyboard.press("ArrowLeft")
    for count, letter in enumerate("te"):
        await edit_form(bot, form_id, f"<p>{count} so far</p>" + wrapping.format(ORDER) + note.format("new"))
        await expect(reader.rows.first).to_contain_text(f"{count} so far")
        await reader.page.keyboard.type(letter)
    await expect_filled(reader, "stew")
    await expect(reader.page.get_by_label("Note")).to_have_value("new")


async def test_a_click_that_an_edit_falls_within_counts_and_the_next_step_shows(reader, bot):
    step = '<p>{}</p><button name="do" value="{}">Go</button>'
    form_id = await post_form(bot, "Lunch", step.format("0 votes", "acknowledge"))
    await reader.button("Go").hover()
    await reader.page.mouse.down()
    await edit_form(bot, form_id, step.format("1 vote", "acknowledge"))
    await expect(reader.rows.first).to_contain_text("1 vote")
    await reader.page.mouse.up()
    assert (await next_answer(bot))[1] == {"do": "acknowledge"}
    await edit_form(bot, form_id, step.format("acknowledged", "resolve"))
    await expect(reader.page.get_by_text("acknowledged")).to_be_visible()
    await expect(state_of(reader).get_by_role("status")).to_have_text("Sent")
    await reader.button("Go").click()
    assert (await next_answer(bot))[1] == {"do": "resolve"}


async def test_a_form_with_several_buttons_stays_open_for_the_next_use(reader, bot):
    await post_form(
        bot, "List", '<input name="new" aria-label="Item"><button>Add</button><button name="x">Clear</button>'
    )
    await reader.page.get_by_label("Item").fill("milk")
    await reader.page.keyboard.press("Enter")
    await expect(state_of(reader).get_by_role("definition")).to_have_text("milk")
    await reader.page.keyboard.type("eggs")
    await expect(reader.page.get_by_label("Item")).to_have_value("eggs")


async def test_a_moderator_closes_a_form(host, reader, bot):
    await post_form(bot, "Lunch", ORDER)
    await reader.act_on("Lunch", "More")
    await expect(reader.button("Reply privately")).to_be_visible()
    await expect(reader.button("Close form")).to_have_count(0)
    await reader.page.keyboard.press("Escape")
    await host.act_on("Lunch", "More")
    await host.button("Close form").click()
    await host.button("Close form").click()
    for _ in range(2):
        await expect(reader.rows.first).to_contain_text("This form is closed.")
        await expect(reader.button("Order")).to_be_disabled()
        await reader.page.reload()


async def test_someone_who_answers_from_outside_the_group_sees_the_reply(hub, visit, bot):
    await bot.do("create_group", {"group_id": "ops"})
    await post_form(bot, "Lunch", ORDER, group_id="ops")
    visitor = await (await visit()).sign_in(hub, "visitor", at="group=ops")
    await expect(visitor.rows.first).to_contain_text("joins you to the group")
    await visitor.button("Order").click()
    await next_answer(bot)
    await post(bot, "Coming up", group_id="ops")
    await expect(visitor.texts).to_have_text(["Lunch", "Coming up"])


async def test_an_answer_is_not_shown_as_sent_until_the_hub_has_it(hub, reader, bot):
    await post_form(bot, "Lunch", ORDER)
    await fill_in(reader, "stew")
    async with out_of_reach(hub):
        await reader.button("Order").click()
        await expect(state_of(reader)).to_contain_text("Not sent yet")
        await expect_filled(reader, "stew")
        await reader.page.goto("about:blank")
    await reader.page.goto(hub.url)
    await expect(state_of(reader).get_by_role("status").first).to_have_text("Sent")
    await expect(state_of(reader)).to_contain_text("forms is not connected")
    assert [each["type"] for each in hub.records() if "type" in each] == ["bot", "form_submission"]
