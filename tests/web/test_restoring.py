"""The hub comes back with another history than the one that the page knows."""

import pytest
from playwright.async_api import expect

from tests.tui.outages import back_up, out_of_reach
from tests.web.posting import label, numbered, post, post_many


@pytest.mark.parametrize("count", [1, 3, 130])
async def test_a_restored_backup_uses_the_same_seqs_again(hub, reader, count):
    kept = await post(await hub.connect("bot-writer"), "kept")
    backup = await back_up(hub)
    bot = await hub.connect("bot-writer")
    await post_many(bot, ["lost 1", "lost 2"])
    await label(bot, kept, "bot-writer", "lost-label")
    await reader.act_on("lost 2", "Reply")
    await reader.act_on("kept", "Trace")
    await expect(reader.panel).to_contain_text("lost-label")

    async with out_of_reach(hub, restoring=backup):
        await post_many(await hub.connect("bot-writer"), numbered(1, count))
    await expect(reader.row(f"number {count}")).to_be_in_viewport()
    await reader.composer.press("Escape")
    await reader.say("live")
    await expect(reader.row("live")).to_be_visible()
    await reader.scroll_back_to("kept")
    assert await reader.shown() == ["kept", *numbered(1, count), "live"]
    await expect(reader.page.locator("body")).not_to_contain_text("lost")


async def test_a_restore_that_undoes_only_a_label_a_reaction_and_a_removal(hub, reader):
    first, second = await post_many(await hub.connect("bot-writer"), ["first", "second"])
    backup = await back_up(hub)
    bot = await hub.connect("bot-writer")
    await label(bot, first, "bot-writer", "lost-label")
    await bot.do("add_reaction", {"target_message_id": first, "emoji": "👀"})
    await bot.do("remove_message", {"message_id": second})
    await expect(reader.texts).to_have_text(["first"])
    await expect(reader.rows.locator(".chip")).to_have_count(2)
    async with out_of_reach(hub, restoring=backup):
        await post_many(await hub.connect("bot-writer"), numbered(1, 3))
    await expect(reader.texts).to_have_text(["first", "second", *numbered(1, 3)])
    await expect(reader.rows.locator(".chip")).to_have_count(0)


@pytest.mark.parametrize("count", [2, 3, 5])
async def test_unread_counts_follow_a_restore(hub, reader, count):
    await (await hub.connect("user-reader")).do("create_group", {"group_id": "ops"})
    await post(await hub.connect("bot-writer"), "kept")
    backup = await back_up(hub)
    await post_many(await hub.connect("bot-writer"), ["read and lost"] * 3)
    await expect(reader.texts).to_have_count(4)
    await reader.open_group("ops")
    await expect(reader.texts).to_have_count(0)
    await post(await hub.connect("bot-writer"), "unread and lost")
    await expect(reader.page).to_have_title("(1) Meadows")

    async with out_of_reach(hub, restoring=backup):
        await post_many(await hub.connect("bot-writer"), numbered(1, count))
    for _ in range(2):
        await expect(reader.page).to_have_title(f"({count}) Meadows")
        await reader.page.reload()
    await expect(reader.page).to_have_title(f"({count}) Meadows")
    await reader.open_group("general")
    await expect(reader.page.locator(".divider.new + article")).to_contain_text("number 1")
    await expect(reader.page).to_have_title("Meadows")

    await reader.open_group("ops")
    await expect(reader.texts).to_have_count(0)
    await post(await hub.connect("bot-writer"), "one more")
    await reader.page.reload()
    await expect(reader.page).to_have_title("(1) Meadows")


async def test_a_group_that_was_made_again(hub, visit):
    owner = await hub.connect("user-reader")
    await owner.do("create_group", {"group_id": "ops"})
    await post(owner, "first life", group_id="ops")
    person = await (await visit()).sign_in(hub, "reader", at="group=ops")
    await expect(person.texts).to_have_text(["first life"])
    async with out_of_reach(hub):
        owner = await hub.connect("user-reader")
        await owner.do("delete_group", {"group_id": "ops"})
        await owner.do("create_group", {"group_id": "ops"})
        await post(owner, "second life", group_id="ops")
    await expect(person.texts).to_have_text(["second life"])
