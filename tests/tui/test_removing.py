"""Removed text leaves the screen, wherever it was shown."""

import pytest

from tests.tui.outages import out_of_reach


async def say(wire, content, **fields):
    return (await wire.do("message", {"content": content, **fields}))["id"]


async def test_a_quote_of_a_message_that_is_not_loaded_and_the_reply_line(local, terminal):
    bob = await local.connect("user-bob")
    old = await say(bob, "old secret")
    for number in range(150):
        await say(bob, f"line {number}.")
    reply = await say(bob, "new secret", quoted_message={"id": old})
    async with terminal() as ada:
        await ada.shows("↳ bob: old secret")
        await ada.press("up", "r")
        await ada.shows("Replying to bob: new secret")
        assert old not in ada.app.chat.conversation.by_id
        await bob.do("remove_message", {"message_id": old})
        await ada.shows("↳ bob: (removed)", without=["old secret"])
        await ada.enter("/join general")  # The reply now outlives the conversation that it was begun in.
        await ada.app.chat.client.flush()
        await bob.do("remove_message", {"message_id": reply})
        await ada.shows("Replying to bob: (removed)", without=["secret"])


@pytest.mark.parametrize("event", ["remove_message", "delete_group"])
@pytest.mark.parametrize("is_away", [False, True])
async def test_a_quote_from_a_group_that_the_user_is_not_in(local, terminal, event, is_away):
    bob = await local.connect("user-bob")
    await bob.do("create_group", {"group_id": "ops"})
    about = {"group_id": "ops", "message_id": await say(bob, "secret", group_id="ops")}
    await say(bob, "look", quoted_message={"id": about["message_id"]})
    async with terminal() as ada:
        await ada.shows("↳ bob: secret")
        if is_away:
            async with out_of_reach(local):
                await (await local.connect("user-bob")).do(event, about)
        else:
            await bob.do(event, about)
        await ada.shows("look", "(removed)" if event == "remove_message" else "(not available)", without=["secret"])
