"""Private groups, direct messages and messages with `to`: who sees them, and that the page says so."""

from playwright.async_api import expect

from tests.tui.outages import out_of_reach
from tests.web.posting import post, post_form, post_many
from tests.web.visits import MODERATOR


async def private_group(hub, *members):
    owner = await hub.connect("user-owner")
    await owner.do("create_group", {"group_id": "staff", "private": True})
    for member in members:
        await owner.do("add_member", {"group_id": "staff", "user_id": member})
    return owner


async def test_a_private_group_is_made_and_members_come_and_go(hub, visit, reader):
    owner = await (await visit()).sign_in(hub, "owner")
    await owner.button("Create a group").click()
    await owner.dialog.get_by_label("Name").fill("Staff Room")
    await owner.button("Private").click()
    await owner.button("Create").click()
    await expect(owner.panel).to_contain_text("Only you can read this group so far.")
    await owner.say("salary secret")
    await expect(owner.texts).to_have_text(["salary secret"])
    await reader.page.goto(owner.page.url)
    await expect(reader.page.get_by_role("main")).to_contain_text("This group is not here")

    await owner.button("Add people or bots").click()
    await owner.dialog.get_by_label("Name or handle").fill("nobody")
    await owner.page.keyboard.press("Enter")
    await expect(owner.dialog.get_by_role("alert")).to_contain_text("Nobody here has the handle @nobody")
    await owner.dialog.get_by_label("Name or handle").fill("READ")
    await owner.button("reader", owner.dialog).click()
    await expect(reader.texts).to_have_text(["salary secret"])
    await expect(reader.news).to_contain_text("owner added you to Staff Room")
    await expect(reader.page.get_by_role("main")).to_contain_text("Only its 2 members can read this group.")
    await reader.composer.fill("draft secret")

    await owner.button("Close").click()
    await owner.button("reader", owner.panel).click()
    await owner.button("Remove from group").click()
    await owner.button("Remove", owner.dialog).click()
    await expect(reader.news).to_contain_text("owner removed you from a private group")
    await expect(reader.page.locator("body")).not_to_contain_text("secret")
    await expect(reader.groups).not_to_contain_text("Staff Room")
    assert "secret" not in await reader.page.evaluate("JSON.stringify(sessionStorage)")


async def test_being_removed_while_away_takes_the_text_off_the_page(hub, reader):
    owner = await private_group(hub, "user-reader")
    await post(owner, "secret", group_id="staff")
    await reader.open_group("staff")
    await reader.act_on("secret", "Trace")
    await expect(reader.panel).to_contain_text("secret")
    async with out_of_reach(hub):
        await (await hub.connect("user-owner")).do("remove_member", {"group_id": "staff", "user_id": "user-reader"})
    await expect(reader.page.get_by_role("main")).to_contain_text("This group is not here")
    await expect(reader.page.locator("body")).not_to_contain_text("secret")


async def test_a_moderator_reads_a_private_group_only_by_joining_in_sight(hub, visit, reader):
    await post(await private_group(hub, "user-reader"), "secret", group_id="staff")
    await reader.open_group("staff")
    host = await (await visit()).sign_in(hub, "host", *MODERATOR)
    await host.button("Browse groups").click()
    await host.dialog.get_by_role("button", name="staff").click()
    await expect(host.page.get_by_role("main")).to_contain_text("This group is private")
    await expect(host.rows).to_have_count(0)
    await host.button("Join group").click()
    await expect(host.texts).to_have_text(["secret"])
    await expect(reader.news).to_contain_text("host is now in staff")

    await host.button("Group actions").click()
    await host.button("Leave group").click()
    await expect(host.dialog).to_contain_text("It is private")
    await host.button("Leave group").click()
    await expect(host.groups).not_to_contain_text("staff")


async def test_direct_messages_reach_a_person_who_was_away_and_a_bot(hub, visit, reader):
    bot = await hub.connect("bot-todo")
    await bot.do("register_bot", {"commands": [{"name": "list", "description": "Show all"}]})
    await expect(reader.panel).to_contain_text("todo")
    await reader.page.goto("about:blank")
    ada = await (await visit()).sign_in(hub, "ada")
    await ada.button("New direct message").click()
    await ada.button("reader", ada.dialog).click()
    await expect(ada.page.get_by_role("log")).to_contain_text("Only you and reader can read this.")
    await ada.say("just us")
    await expect(ada.texts).to_have_text(["just us"])

    await reader.page.goto(hub.url)
    for browser in (await (await visit()).sign_in(hub, "reader"), reader):
        link = browser.groups.get_by_role("link", name="ada")
        await expect(link).to_contain_text("1 unread, some for you")
    await link.click()
    await expect(reader.texts).to_have_text(["just us"])

    await reader.button("New direct message").click()
    await reader.dialog.get_by_role("button", name="todo").click()
    await expect(reader.page.get_by_role("heading", level=1)).to_contain_text("todo")
    await reader.composer.press_sequentially("li")
    await reader.composer.press("Tab")
    await reader.composer.press("Enter")
    assert (await bot.next("bot_command"))["command"] == "list"


async def test_a_private_message_says_who_sees_it_and_so_does_the_reply(hub, visit, reader):
    ada, outsider = await (await visit()).sign_in(hub, "ada"), await hub.connect("user-outsider")
    await ada.button("Write privately").click()
    await ada.button("reader", ada.dialog).click()
    await ada.composer.fill("psst")
    await ada.page.reload()
    await expect(ada.page.locator(".composer")).to_contain_text("Only you and reader will see this")
    await ada.composer.press("Enter")
    await expect(ada.row("psst")).to_contain_text("Only you and reader can see this")
    await expect(reader.row("psst")).to_contain_text("Only you and ada can see this")
    await reader.act_on("psst", "Reply")
    await reader.say("what?")
    await expect(reader.row("what?")).to_be_visible()
    await reader.page.reload()
    await reader.say("and another thing")
    await reader.button("Write to the whole group").click()
    await reader.say("hello all")
    await expect(ada.texts).to_have_text(["psst", "what?", "and another thing", "hello all"])
    assert [frame["content"] for _, frame in await outsider.take("message")] == ["hello all"]


async def test_a_private_message_in_a_group_that_was_not_joined_is_noticed(hub, reader):
    bot = await hub.connect("bot-pager")
    await bot.do("create_group", {"group_id": "ops"})
    await post(bot, "wake up", group_id="ops", to=["user-reader"])
    await reader.open_group("ops")
    await expect(reader.texts).to_have_text(["wake up"])
    await post(bot, "for all", group_id="ops")
    await post(bot, "really", group_id="ops", to=["user-reader"])
    await expect(reader.texts).to_have_text(["wake up", "for all", "really"])


async def test_a_form_says_who_will_see_the_answer_and_a_private_ones_button_posts_privately(hub, reader):
    bot, outsider = await hub.connect("bot-forms"), await hub.connect("user-outsider")
    await post_form(bot, "Open", "<button>Go</button>")
    await post_form(bot, "Sealed", "<button>Go</button>", sealed=True)
    await post_form(bot, "Mine", '<button data-action="@forms done">Done</button>', to=["user-reader"])
    await expect(reader.row("Open")).to_contain_text("Only you, forms and other bots on this hub will see your answer.")
    await expect(reader.row("Sealed")).to_contain_text("Only you and forms will see your answer.")
    await reader.button("Done").click()
    await expect(reader.row("@forms done")).to_contain_text("Only you and forms can see this")
    assert [frame["content"] for _, frame in await outsider.take("message")] == ["Open", "Sealed"]


async def test_history_is_paged_past_a_long_stretch_that_is_for_others(hub, visit, monkeypatch):
    monkeypatch.setattr("meadows.reader.selecting.FURTHEST_LOOK", 40)
    bot = await hub.connect("bot-writer")
    first = await post(bot, "first")
    await post_many(bot, ["not yours"] * 100, to=["bot-writer"])
    await post(bot, "middle")
    await post_many(bot, ["not yours"] * 100, to=["bot-writer"])
    page = await (await hub.connect("user-reader")).ask(
        "fetch_history", {"group_id": "general"}, "fetch_history_result"
    )
    assert page["has_more"] and not page["messages"]
    for at in ("", f"group=general&message={first}"):
        person = await (await visit()).sign_in(hub, "reader", at=at)
        await expect(person.texts).to_have_text(["first", "middle"])
        await expect(person.page.locator(".loading")).to_have_count(0)
