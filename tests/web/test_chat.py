from playwright.async_api import expect

from tests.support.wire import until
from tests.web.posting import post
from tests.web.visits import PHONE


async def test_two_people_chat(hub, visit, reader):
    writer = await (await visit()).sign_in(hub, "writer")
    await expect(reader.panel.get_by_role("region", name="Online")).to_contain_text("writer")
    await writer.composer.fill("Hello")
    await expect(reader.page.get_by_text("writer is typing")).to_be_visible()
    await writer.say("Hello **there**")
    await expect(reader.row("Hello").locator("strong")).to_have_text("there")

    await reader.act_on("Hello", "Reply")
    await reader.say("Hi yourself")
    await expect(writer.row("Hi yourself").locator(".quote")).to_contain_text("Hello")

    await reader.act_on("Hello", "React")
    await reader.button("🎉").click()
    await writer.button("🎉 1").click()
    await reader.button("🎉 2").click()
    await expect(reader.button("🎉 1")).to_have_attribute("aria-pressed", "false")

    await writer.act_on("Hello", "Remove")
    await writer.button("Remove", writer.dialog).click()
    await expect(reader.rows.first).to_contain_text("This message was removed.")
    await reader.page.reload()
    await expect(reader.texts).to_have_text(["Hi yourself"])
    await expect(reader.page.get_by_role("log")).not_to_contain_text("Hello")

    await writer.page.close()
    await expect(reader.panel.get_by_role("region", name="Offline")).to_contain_text("writer")


async def test_groups_are_made_joined_counted_left_and_deleted(hub, visit, reader):
    owner = await (await visit()).sign_in(hub, "owner")
    await owner.button("Create a group").click()
    await owner.dialog.get_by_label("Name").fill("general")
    await owner.button("Create").click()
    await expect(owner.dialog.get_by_role("alert")).to_contain_text("is taken")
    await owner.dialog.get_by_label("Name").fill("Period 3")
    await owner.button("Create").click()
    await expect(owner.page.get_by_role("heading", level=1)).to_have_text("Period 3")
    await owner.say("first")

    await reader.button("Browse groups").click()
    await reader.dialog.get_by_role("button", name="Period 3 1 member").click()
    await expect(reader.texts).to_have_text(["first"])
    await owner.say("second")
    await expect(owner.texts).to_have_count(2)
    await reader.button("Join group").click()
    await expect(reader.texts).to_have_text(["first", "second"])

    await reader.open_group("general")
    await owner.say("third")
    await owner.say("for you, @reader")
    link = reader.groups.get_by_role("link", name="Period 3")
    await expect(link).to_contain_text("2 unread, some for you")
    await reader.page.reload()
    await expect(reader.page).to_have_title("(2) Meadows")
    await link.click()
    await expect(reader.page.locator(".divider.new + article")).to_contain_text("third")
    await expect(reader.page).to_have_title("Meadows")

    await reader.button("Group actions").click()
    await expect(reader.button("Delete group")).to_have_count(0)
    await reader.button("Leave group").click()
    await expect(link).to_have_count(0)
    await reader.page.go_back()
    await owner.button("Group actions").click()
    await owner.button("Delete group").click()
    await owner.button("Delete group", owner.page.get_by_role("dialog", name="Delete Period 3?")).click()
    await expect(reader.page.get_by_text("This group is not here")).to_be_visible()


async def test_completion_and_message_actions_by_keyboard_alone(hub, reader):
    bot = await hub.connect("bot-weather")
    await bot.do("register_bot", {"commands": [{"name": "today"}, {"name": "tomorrow"}]})
    await expect(reader.panel).to_contain_text("weather")
    keys = reader.page.keyboard
    await keys.type("@wea")
    await expect(reader.page.get_by_role("option")).to_have_text(["@weather"])
    await keys.press("Tab")
    await expect(reader.page.get_by_role("option")).to_have_text(["today", "tomorrow"])
    for key in ("ArrowDown", "Enter", "Enter"):
        await keys.press(key)
    assert (await bot.next("bot_command"))["command"] == "tomorrow"

    await expect(reader.rows).to_have_count(1)
    for key in ("ArrowUp", "Tab", "Enter", "ArrowRight", "Enter"):
        await keys.press(key)
    await expect(reader.button("👎 1")).to_be_visible()
    await expect(reader.button("React")).to_be_focused()
    await keys.press("Escape")
    await expect(reader.composer).to_be_focused()


async def test_refusals_show_where_they_happen(hub, reader):
    await reader.say("x" * 100_001)
    await expect(reader.page.locator(".composer").get_by_role("alert")).to_contain_text("100,000 characters")
    assert len(await reader.composer.input_value()) == 100_001

    await post(await hub.connect("user-ada"), "a question")
    await reader.act_on("a question", "Reply")
    await reader.say("\x1c")  # This is white space to the hub, but not to a browser.
    await reader.button("Edit", reader.page.locator(".pending")).click()
    await expect(reader.page.locator(".replying")).to_contain_text("a question")
    await reader.composer.press("Enter")
    await expect(reader.page.locator(".pending").get_by_role("alert")).to_contain_text("Not sent. The message is empty")
    await reader.button("Discard").click()
    await expect(reader.page.locator(".pending")).to_have_count(0)


async def test_a_click_on_a_link_is_reported(hub, reader):
    url = f"{hub.url}/healthz"
    message_id = await post(await hub.connect("user-writer"), f"See [this]({url})")
    async with reader.page.context.expect_page() as opened:
        await reader.page.get_by_role("link", name="this").click()
    assert await (await opened.value).evaluate("window.opener") is None
    [click] = await until(lambda: [each for each in hub.records() if each.get("event") == "link_clicked"])
    assert (click["message_id"], click["user_id"], click["url"]) == (message_id, "user-reader", url)


async def test_on_a_phone_in_the_dark(hub, visit):
    await post(await hub.connect("user-writer"), "wide" * 200)
    person = await (await visit(**PHONE, color_scheme="dark")).sign_in(hub, "mobile")
    await person.composer.fill("From a phone")
    await person.button("Send").tap()
    await person.row("From a phone").tap()
    await person.button("Trace").tap()
    await expect(person.panel).to_contain_text("mobile wrote")
    await person.button("Close the panel").tap()
    assert await person.page.locator(".scroller").evaluate("box => box.scrollWidth <= box.clientWidth")

    await expect(person.page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    await person.button("Show groups").tap()
    await person.open_from_account_menu("Light")
    await expect(person.page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


async def test_the_list_for_a_mention_offers_bots_in_a_crowd(hub, reader):
    for number in range(12):
        await hub.connect(f"user-a{number}")
    await (await hub.connect("bot-zebra")).do("register_bot", {"description": "Stripes"})
    await expect(reader.panel).to_contain_text("Stripes")
    await expect(reader.panel).to_contain_text("Online 13")
    await reader.composer.press_sequentially("@")
    await expect(reader.page.get_by_role("option")).to_have_count(8)
    await expect(reader.page.get_by_role("option").last).to_contain_text("@zebra")


async def test_an_empty_room_offers_commands_to_try(hub, reader):
    bot = await hub.connect("bot-dice")
    commands = [{"name": "pick", "schema": {"required": ["options"]}}, {"name": "roll"}]
    await bot.do("register_bot", {"commands": commands})
    await reader.button("@dice pick …").click()
    await expect(reader.composer).to_have_value("@dice pick ")
    await reader.button("@dice roll").click()
    assert (await bot.next("bot_command"))["command"] == "roll"
    await expect(reader.page.get_by_role("list", name="Commands to try")).to_have_count(0)
