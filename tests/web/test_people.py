"""Invites, names, and what moderators can do about someone."""

import re

import pytest
from playwright.async_api import expect

from tests.web.posting import post, post_many
from tests.web.visits import MODERATOR


async def arrive(hub, token):
    wire = await hub.stranger()
    wire.user_id = (await wire.do("authenticate", {"token": token}))["user_id"]
    return wire


async def invited(hub, inviter, name, *permissions):
    return await arrive(
        hub, (await inviter.do("request_user_jwt", {"username": name, "permissions": permissions}))["token"]
    )


async def test_a_person_is_invited_by_their_name_and_mentioned_by_their_handle(hub, visit, host):
    await host.button("Invite").click()
    await host.dialog.get_by_label("Names").fill("Mary Jane")
    await host.button("Create invite").click()
    guest = await visit()
    await guest.page.goto(await host.dialog.get_by_label("Sign-in link for Mary Jane (@mary-jane)").input_value())
    await expect(guest.groups).to_contain_text("Mary Jane@mary-jane")
    await expect(guest.button("Invite").or_(guest.button("Hooks"))).to_have_count(0)

    await host.button("Invite more").click()
    await host.dialog.get_by_label("Names").fill("mary jane")
    await expect(host.dialog.get_by_role("status")).to_contain_text("Already here: Mary Jane (@mary-jane)")
    await host.button("Cancel").click()

    await guest.say("hello")
    await expect(host.row("hello").locator("header")).to_contain_text("Mary Jane @mary-jane")
    await host.composer.press_sequentially("@Jan")
    await host.composer.press("Tab")
    await expect(host.composer).to_have_value("@mary-jane ")
    await host.say("welcome, @MARY-Jane")
    await expect(guest.page.locator(".for-me .mention-me")).to_have_text("@MARY-Jane")


async def test_a_class_list_gives_links_that_stay_text_in_a_spreadsheet(hub, visit):
    await hub.restart(public_url="https://chat.example/")
    host = await (await visit()).sign_in(hub, "host", *MODERATOR)
    await host.button("Invite").click()
    names = ["Nguyễn Văn An", "सीता", "O'Brien", 'Lee, "Al"', "=SUM(A1)", "007", "Ann", "Ann"]
    await host.dialog.get_by_label("Names").fill("\r\n".join([*names, "", "x" * 500, "Jo\tMarch"]))
    await host.button("Create 10 invites").click()
    await expect(host.dialog.get_by_role("alert")).to_contain_text("was not invited")
    heading, *rows = await host.save_csv("Save as CSV")
    assert heading == ["Name", "Handle", "Link"]
    assert [row[0] for row in rows] == [*names[:4], "'=SUM(A1)", "'007", "Ann", "Ann", "Jo March"]
    copied = await host.dialog.get_by_label("Sign-in links for 9 people").input_value()
    assert [line.split("\t") for line in copied.splitlines()] == rows
    guests = [await arrive(hub, link.removeprefix("https://chat.example/#token=")) for _, _, link in rows]
    assert len({guest.user_id for guest in guests}) == 9


async def test_numbers_and_bullets_are_no_part_of_the_names_in_a_list(host):
    marked = [
        "1. Mary Jane",
        "12) Al",
        "(3) Cy",
        "4.Di",
        "5\tEd\tLee",
        "- Bo",
        "* Flo",
        "•\tGus",
        "\uf0b7 Hal",
        "６．健",
        "7.",
    ]
    unmarked = ["50 Cent", "A. Smith", "2.0", "-dash-"]
    await host.button("Invite").click()
    await host.dialog.get_by_label("Names").fill("\n".join(marked + unmarked))
    await host.button("Create 14 invites").click()
    _, *rows = await host.save_csv("Save as CSV")
    names = ["Mary Jane", "Al", "Cy", "Di", "Ed Lee", "Bo", "Flo", "Gus", "Hal", "健", *unmarked]
    assert [row[0].removeprefix("'") for row in rows] == names


async def test_a_bot_is_invited_once_and_then_gets_a_new_token(hub, host):
    async def invite():
        await host.button("A bot").click()
        await host.dialog.get_by_label("Name").fill("helper")
        await host.button("Create invite").click()

    async def identity():
        command = await host.dialog.get_by_label("Command that runs helper").input_value()
        url, token = re.search(r"MEADOWS_SERVER_URL=(\S+) MEADOWS_JWT_TOKEN=(\S+) ", command).groups()
        assert url == hub.url
        return (await arrive(hub, token)).user_id

    await host.button("Invite").click()
    await invite()
    assert await identity() == "bot-helper"
    await host.button("Invite more").click()
    await invite()
    await expect(host.dialog.get_by_role("alert")).to_contain_text("is in use")
    await host.button("New link for someone who is already here").click()
    await host.dialog.get_by_label("Handle").fill("@Helper")
    await host.button("Make new link").click()
    assert await identity() == "bot-helper"


async def test_the_people_list_revokes_with_those_invited_and_gives_a_new_link(hub, host):
    inviter = await hub.connect("user-host", *MODERATOR)
    deputy = await invited(hub, inviter, "Deputy", *MODERATOR)
    await deputy.do("request_user_jwt", {"username": "Late Comer"})
    await host.button("People").click()
    waiting, revoked = (host.panel.get_by_role("region", name=name) for name in ("Invited", "Revoked"))
    await expect(waiting).to_contain_text("Late Comer @late-comerinvited by Deputy")

    await host.panel.get_by_role("button", name="Deputy invited by host").click()
    await host.button("Revoke tokens").click()
    await host.dialog.get_by_label("Also revoke those they invited: Late Comer").check()
    await host.button("Revoke").click()
    await expect(host.dialog).to_contain_text("1 connection ended")
    await host.button("Done").click()
    await expect(revoked.get_by_role("listitem")).to_contain_text(["revoked by host"] * 2)

    await invited(hub, inviter, "Stayer")
    await host.button("New direct message").click()
    await expect(host.dialog.get_by_role("listitem")).to_contain_text(["Stayer"])
    await expect(host.dialog.get_by_role("listitem")).to_have_count(1)
    await host.button("Close").click()

    await revoked.get_by_role("button", name="Late Comer").click()
    await host.button("New link").click()
    await host.button("Make new link").click()
    link = await host.dialog.get_by_label("Sign-in link for Late Comer").input_value()
    assert (await arrive(hub, link.partition("#token=")[2])).user_id == "user-late-comer"


async def test_a_reaction_is_removed_and_a_flood_is_purged(hub, host, reader):
    troll = await hub.connect("user-troll")
    await troll.do(
        "add_reaction", {"emoji": "rude", "target_message_id": await post(await hub.connect("user-a"), "hi")}
    )
    await expect(reader.row("hi")).to_contain_text("rude")
    await host.act_on("hi", "More")
    await host.button("Remove reactions").click()
    await host.button("Remove rude by troll").click()
    await expect(host.dialog).to_contain_text("None are left")
    await expect(reader.row("hi")).not_to_contain_text("rude")
    await host.button("Close").click()

    await post_many(troll, ["spam"] * 20)
    await expect(reader.texts).to_have_count(21)
    await host.button("troll", host.panel).click()
    await host.button("Remove recent messages").click()
    await host.button("Remove", host.dialog).click()
    await expect(host.dialog).to_contain_text("Removed 20 messages")
    await expect(reader.texts).to_have_text(["hi"])


@pytest.mark.parametrize("whole_person", [False, True], ids=["message", "person"])
async def test_erasing_lists_what_was_made_from_it_first(hub, host, reader, whole_person):
    ada, bot = await hub.connect("user-ada"), await hub.connect("bot-echo")
    secret = await post(ada, "my secret")
    await post(bot, "you said secret", quoted_message={"id": secret})
    await bot.do("set_memory", {"group_id": "general", "key": "last", "value": "secret", "message_id": secret})
    if whole_person:
        await host.button("ada", host.row("my secret")).first.click()
        await host.button("Erase everything").click()
    else:
        await host.act_on("my secret", "More")
        await host.button("Erase").click()
    made = host.dialog.get_by_role("list", name="Made from it")
    await expect(made).to_contain_text("1 reply by echo in #general")
    await expect(made).to_contain_text("1 thing remembered by echo in #general")
    await expect(reader.texts).to_have_count(2)
    await host.dialog.get_by_label("Also erase").check()
    await host.button("Erase", host.dialog).click()
    await expect(host.dialog).to_contain_text("2 things that came of it went too")
    await expect(reader.page.locator("body")).not_to_contain_text("secret")
    assert "secret" not in str(hub.records())
