"""Read positions, which the hub keeps."""

from playwright.async_api import expect

from tests.web.posting import numbered, post, post_many


async def busy_group(hub):
    """The reader has joined it, and is looking at general."""
    ada = await hub.connect("user-ada")
    await ada.do("create_group", {"group_id": "ops"})
    await post_many(ada, ["from before"] * 30, group_id="ops")
    await (await hub.connect("user-reader")).do("join_group", {"group_id": "ops"})
    return ada


async def test_a_group_opens_at_its_first_unread_and_the_position_follows_the_person(hub, visit, reader):
    ada = await busy_group(hub)
    await post_many(ada, ["look, @reader", *numbered(1, 60)], group_id="ops")
    elsewhere = await (await visit()).sign_in(hub, "reader")
    link = elsewhere.groups.get_by_role("link", name="ops")
    await expect(link).to_contain_text("61 unread, some for you")

    await reader.open_group("ops")
    await expect(reader.page.locator(".divider.new + article")).to_contain_text("look, @reader")
    await expect(reader.row("look,")).to_be_in_viewport()
    await expect(link).not_to_contain_text("for you")
    assert 30 < int(await link.locator(".count").evaluate("count => count.firstChild.data")) < 60
    await reader.button("New messages").click()
    await expect(reader.row("number 60")).to_be_in_viewport()
    await reader.page.reload()
    for each in (elsewhere, reader):
        await expect(each.page).to_have_title("Meadows")
    await expect(reader.row("number 60")).to_be_in_viewport()


async def test_a_mention_keeps_its_mark_behind_a_hundred_and_loses_it_when_removed(hub, reader):
    ada = await busy_group(hub)
    await post_many(ada, numbered(1, 110), group_id="ops")
    mention = await post(ada, "@reader", group_id="ops")
    await post_many(ada, numbered(1, 110), group_id="ops")
    count = reader.groups.get_by_role("link", name="ops").locator(".count")
    await expect(count).to_have_text("99+ unread, some for you")
    await reader.page.reload()
    await expect(count).to_have_text("99+ unread, some for you")
    await ada.do("remove_message", {"message_id": mention})
    await expect(count).to_have_text("99+ unread")


async def test_a_mention_in_a_group_that_was_not_joined(hub, reader):
    ada = await hub.connect("user-ada")
    await ada.do("create_group", {"group_id": "ops"})
    await post_many(ada, [*numbered(1, 60), "ask @reader", *numbered(61, 120)], group_id="ops")
    link = reader.groups.get_by_role("link", name="ops")
    await expect(link).to_contain_text("1 unread, some for you")
    await reader.page.reload()
    await link.click()
    await expect(reader.row("ask @reader")).to_be_in_viewport()
    await expect(reader.page).to_have_title("Meadows")
