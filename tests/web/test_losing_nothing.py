"""What the user has written outlives a reload, a closed tab and an outage, and errors do not outlive their cause."""

from playwright.async_api import expect

from tests.support.wire import until
from tests.tui.outages import out_of_reach
from tests.web.posting import post, post_form


async def test_what_was_sent_in_an_outage_goes_out_from_the_next_tab(hub, reader):
    await post_form(await hub.connect("bot-forms"), "Poll", '<input name="a" value="yes"><button>Answer</button>')
    url, other = hub.url, await reader.new_tab(hub.url)
    await expect(other.button("Answer")).to_be_visible()
    async with out_of_reach(hub):
        for tab, text in [(reader, "one"), (other, "two"), (reader, "three")]:
            await tab.say(text)
        await other.button("Answer").click()
        await expect(reader.page.locator(".pending")).to_have_count(2)
        for tab in (reader, other):
            await tab.page.close()
    fresh = await reader.new_tab(url)
    await expect(fresh.texts).to_have_text(["Poll", "one", "two", "three"])
    await until(lambda: [each for each in hub.records() if each.get("type") == "form_submission"])
    await expect(fresh.page.locator(".pending")).to_have_count(0)


async def test_signing_out_drops_what_was_not_sent(hub, reader):
    async with out_of_reach(hub):
        await reader.say("a secret")
        await expect(reader.page.locator(".pending")).to_have_count(1)
        async with reader.page.expect_event("framenavigated"):
            await reader.open_from_account_menu("Sign out")
    fresh = await reader.new_tab(hub.url)
    assert "secret" not in await fresh.page.evaluate("JSON.stringify(localStorage)")


async def test_a_reply_is_still_one_after_a_reload(hub, reader):
    await post(await hub.connect("user-ada"), "**Lunch** at [Joe's](https://example.org)?\n\n- `now`")
    await reader.act_on("Lunch", "Reply")
    await reader.composer.fill("gladly")
    await reader.page.reload()
    await expect(reader.page.locator(".replying")).to_have_text("Replying to ada Lunch at Joe's? now")
    await reader.composer.press("Enter")
    await expect(reader.row("gladly").locator(".quote")).to_have_text("ada Lunch at Joe's? now")


async def test_an_outage_explains_an_empty_group_and_its_errors_end_with_it(hub, reader):
    own = await hub.connect("user-reader")
    await own.do("create_group", {"group_id": "ops"})
    await post(own, "in ops", group_id="ops")
    await expect(reader.groups).to_contain_text("ops")
    async with out_of_reach(hub):
        await expect(reader.page.get_by_role("status")).to_contain_text("Reconnecting")
        await reader.open_group("ops")
        await expect(reader.page.get_by_role("log")).to_contain_text("will show when it is back")
    await expect(reader.texts).to_have_text(["in ops"])

    async with out_of_reach(hub):
        await expect(reader.page.get_by_role("status")).to_contain_text("Reconnecting")
        await reader.act_on("in ops", "React")
        await reader.button("🎉").click()
        await reader.button("Group actions").click()
        await reader.button("Leave group").click()
        await expect(reader.page.get_by_text("There is no connection")).to_have_count(2)
    await expect(reader.page.get_by_text("There is no connection")).to_have_count(0)


async def test_no_error_is_left_in_a_group_that_was_made_again(hub, visit):
    owner = await hub.connect("user-reader")
    await owner.do("create_group", {"group_id": "ops"})
    person = await (await visit()).sign_in(hub, "reader", at="group=ops")
    async with out_of_reach(hub):
        await person.say("too late")
        await (await hub.connect("user-reader")).do("delete_group", {"group_id": "ops"})
    await expect(person.news).to_contain_text("“too late” was not sent")
    owner = await hub.connect("user-reader")
    await owner.do("create_group", {"group_id": "ops"})
    await post(owner, "second life", group_id="ops")
    await expect(person.texts).to_have_text(["second life"])
    await expect(person.page.get_by_role("alert")).to_have_count(0)


async def test_a_suggestion_changes_only_an_unfinished_word_at_the_cursor(hub, reader):
    for name in ("carol", "bobby", "readers"):
        await hub.connect(f"user-{name}")
    await (await hub.connect("user-bob")).do("flush")
    own = await hub.connect("user-reader")
    await own.do("create_group", {"group_id": "ops"})
    for name in ("carol", "bobby", "readers"):
        await own.do("add_member", {"group_id": "ops", "user_id": f"user-{name}"})
    await expect(reader.panel).to_contain_text("Online 5")
    await reader.open_group("ops")
    await expect(reader.panel).to_contain_text("Online 4")
    keys, options = reader.page.keyboard, reader.page.get_by_role("option")

    await reader.composer.fill(" the rest")
    await keys.press("Home")
    for typed, last_keys in [("hi @car", ["End"]), ("thanks @bob", []), ("I am @reader", [])]:
        await keys.type(typed)
        await expect(options).to_have_count(1)
        for key in [*last_keys, "Enter"]:
            await keys.press(key)
    await expect(reader.texts).to_have_text(["hi @car the rest", "thanks @bob", "I am @reader"])
