"""The hub comes back with another history than the one on the screen."""

import pytest

from tests.tui.outages import back_up, out_of_reach


async def say(hub, contents, group_id="general"):
    bob = await hub.connect("user-bob")
    return [await bob.do("message", {"content": content, "group_id": group_id}) for content in contents]


@pytest.mark.parametrize("count", [1, 3, 130])
async def test_a_restored_backup_uses_the_same_seqs_again(local, terminal, count):
    await local.connect("user-ada")
    [kept] = await say(local, ["kept"])
    backup = await back_up(local)
    new = [f"new {number}." for number in range(count)]
    async with terminal() as ada:
        lost = await say(local, ["lost 1", "lost 2"])
        await (await local.connect("user-bob")).do("add_reaction", {"target_message_id": kept["id"], "emoji": "👀"})
        await ada.shows("lost 2", "👀 1")
        await ada.press("up", "r")
        await ada.shows("Replying to bob: lost 2")
        async with out_of_reach(local, restoring=backup):
            assert (await say(local, new))[0]["seq"] == lost[0]["seq"]
        await ada.shows(new[-1], without=["lost"])
        await say(local, ["live"])
        await ada.shows("live")
        for _ in range(40):
            if "kept" not in ada.text:
                await ada.press("pageup")
        await ada.shows("kept", without=["👀"])
        assert [post.message.content for post in ada.app.chat.conversation.posts] == ["kept", *new, "live"]


async def test_unread_counts_follow_a_restore(local, terminal):
    await (await local.connect("user-ada")).do("create_group", {"group_id": "ops"})
    async with terminal("ops") as ada:
        await say(local, ["kept"])
        await ada.shows(" 1 # general")
        backup = await back_up(local)
        await say(local, ["lost, @ada", "lost", "lost"])
        await ada.shows("@4 # general")
        async with out_of_reach(local, restoring=backup):
            await say(local, ["new"] * 5)
        await ada.shows(" 6 # general", without=["@6"])


async def test_a_group_that_was_made_again(local, terminal):
    await (await local.connect("user-ada")).do("create_group", {"group_id": "ops"})
    await say(local, ["first life"], "ops")
    async with terminal("ops") as ada:
        await ada.shows("first life")
        async with out_of_reach(local):
            elsewhere = await local.connect("user-ada")
            await elsewhere.do("delete_group", {"group_id": "ops"})
            await elsewhere.do("create_group", {"group_id": "ops"})
            await say(local, ["second life"], "ops")
        await ada.shows("second life", without=["first life"])
