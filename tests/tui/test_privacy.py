"""The screen says who can see what, and nothing that is written reaches more people than it was meant for."""

import pytest

from meadows.protocol import limits
from meadows.reader import selecting
from tests.tui.outages import out_of_reach
from tests.tui.samples import form


async def heard(wire):
    return [message["content"] for _, message in await wire.take("message")]


async def private_group(wire, *members):
    await wire.do("create_group", {"group_id": "plans", "private": True})
    for member in members:
        await wire.do("add_member", {"group_id": "plans", "user_id": member})


async def test_making_a_private_group_and_choosing_its_members(local, terminal):
    bob, eve = await local.connect("user-bob"), await local.connect("user-eve")
    async with terminal() as ada:
        await ada.shows("open to all", "● eve", without=["🔒"])
        await ada.enter("/private plans")
        await ada.shows("private, 1 member: @ada", "Only for the members of plans")
        await ada.enter("/add @Bob")
        await ada.shows("private, 2 members: @ada, @bob")
        await ada.enter("first")
        assert (await bob.next("message"))["content"] == "first"
        await ada.enter("/to eve psst")
        await ada.shows("@eve cannot see this group")
        ada.app.composer.clear()
        await ada.enter("/kick bob")
        await ada.shows("private, 1 member: @ada")
        await ada.enter("second")
        await ada.settled()
        assert (await heard(bob), await heard(eve)) == ([], [])


@pytest.mark.parametrize("is_away", [False, True])
async def test_whoever_is_taken_out_does_not_fall_back_to_an_open_group(local, terminal, is_away):
    await local.connect("user-ada")
    bob = await local.connect("user-bob")
    await private_group(bob, "user-ada")
    await bob.do("message", {"group_id": "plans", "content": "a secret"})
    removal = {"group_id": "plans", "user_id": "user-ada"}
    async with terminal("plans") as ada:
        await ada.shows("a secret")
        if is_away:
            async with out_of_reach(local):
                await (await local.connect("user-bob")).do("remove_member", removal)
        else:
            await bob.do("remove_member", removal)
        await ada.shows("Ctrl+N opens another group", without=["a secret"])
        await ada.enter("my answer")
        await ada.shows("Not sent")
        assert ada.app.composer.text == "my answer"
        await (await local.connect("user-bob")).do("add_member", removal)
        await ada.shows("a secret", "@bob added you")
    assert "my answer" not in str(local.records())


async def test_a_moderator_enters_a_private_group_only_on_purpose(local, terminal):
    bob = await local.connect("user-bob")
    await private_group(bob)
    await bob.do("message", {"group_id": "plans", "content": "a secret"})
    async with terminal(permissions=["moderate"]) as ada:
        await ada.shows("🔒 plans")
        await ada.pilot.click("#groups", offset=(4, 2))
        await ada.shows("plans is private", without=["a secret"])
        await ada.enter("/join plans")
        await ada.shows("a secret", "@ada, @bob")


async def test_direct_messages_with_a_person_and_a_bot(local, terminal):
    bob, eve, bot = [await local.connect(each) for each in ("user-bob", "user-eve", "bot-echo")]
    await bot.do("register_bot", {"commands": [{"name": "say", "description": ""}]})
    async with terminal() as ada:
        await ada.shows("@echo", "● bob")
        await ada.enter("/dm BOB")
        await ada.shows("only you two", "Only for @bob")
        await ada.enter("hello")
        group_id = (await bob.next("message"))["group_id"]
        await ada.enter("/dm echo")
        await ada.shows("Only for @echo", without=["hello"])
        ada.app.composer.insert("sa")
        await ada.press("tab")
        await ada.enter("hi")
        assert (await bot.next("bot_command"))["command"] == "say"
        await bob.do("message", {"group_id": group_id, "content": "back"})
        await ada.shows("@1 🔒 @bob", without=[group_id])
        assert await heard(eve) == []


async def test_a_reply_to_a_message_for_some_stays_with_them(local, terminal):
    bob, cy, eve = [await local.connect(f"user-{name}") for name in ("bob", "cy", "eve")]
    async with terminal() as ada:
        await bob.do("message", {"content": "psst", "to": ["user-ada", "user-cy"]})
        await ada.shows("psst", "Only for @ada, @cy")
        await ada.press("up", "r", "o", "k", "escape")
        await ada.shows("Only for @bob, @cy", without=["Replying"])
        await ada.press("enter")
        await ada.settled()
        assert (await heard(cy), await heard(eve)) == (["psst", "ok"], [])


async def test_a_refused_message_returns_only_to_its_own_group(local, terminal):
    await private_group(await local.connect("user-ada"))
    async with terminal("plans") as ada:
        await local.stop()
        await ada.shows("hub")
        await ada.enter("/to ada " + "x" * (limits.CONTENT_CHARS + 1))
        await ada.press("ctrl+n")
        await local.start()
        await ada.shows("▸ general", "100,000 characters")
        assert ada.app.composer.text == ""
        await ada.press("ctrl+n")
        await ada.shows("Only for @ada")
        assert ada.app.composer.text.startswith("/to ada xxx")


async def test_a_draft_stays_in_its_private_group(local, terminal):
    await private_group(await local.connect("user-ada"))
    async with terminal("plans") as ada:
        await ada.press(*"psst", "ctrl+n", "enter")
        await ada.shows("▸ general", without=["psst"])
        await ada.press("ctrl+n")
        await ada.shows("psst", "Nothing has been said")


async def test_a_form_says_who_sees_its_answers(local, terminal):
    bot = await local.connect("bot-quiz")
    async with terminal() as ada:
        for sealed, who in ((False, "@quiz and any bot"), (True, "@quiz only")):
            await bot.do("message", form("Question", "bot-quiz", sealed=sealed))
            await ada.shows(f"seen by {who}")


async def test_paging_goes_on_past_what_is_for_others(local, terminal, monkeypatch):
    monkeypatch.setattr(selecting, "FURTHEST_LOOK", 40)
    bob, _ = await local.connect("user-bob"), await local.connect("user-cy")
    await bob.do("message", {"content": "long ago"})
    for _ in range(150):
        await bob.do("message", {"content": "aside", "to": ["user-cy"]})
    async with terminal() as ada:
        await ada.shows("long ago", without=["aside", "Nothing has been said"])
