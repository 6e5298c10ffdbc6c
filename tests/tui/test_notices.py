"""Whoever sends a command learns why no answer has come."""

from meadows.protocol import limits

ECHO = {"commands": [{"name": "say", "description": ""}], "acknowledges": True}


async def returned(hub):
    bot = await hub.connect("bot-echo")
    await bot.do("register_bot", ECHO)
    return bot


async def test_a_command_that_waits_for_its_bot(local, terminal):
    await (await returned(local)).close()
    watcher = await local.connect("user-ada")
    async with terminal(size=(200, 30)) as ada:
        await ada.shows(without=["@echo"])
        await ada.enter("@echo say hi")
        notice = (await watcher.next("bot_status"))["message"]
        await ada.shows(f"! {notice}")
    async with terminal(size=(200, 30)) as ada:
        await ada.shows(f"! {notice}")
        await returned(local)
        await ada.shows("@echo say hi", without=[notice])


async def test_a_refused_reply_is_told_of_in_any_group(local, terminal):
    bot, watcher = await returned(local), await local.connect("user-ada")
    await watcher.do("create_group", {"group_id": "ops"})
    asked = await watcher.do("message", {"content": "@echo say a lot"})
    async with terminal("ops", size=(200, 30)) as ada:
        await bot.call("message", {"content": "x" * (limits.CONTENT_CHARS + 1), "caused_by": asked["id"]})
        notice = (await watcher.next("bot_status"))["message"]
        await ada.shows(f"In general: {notice[:20]}")
        await ada.press("escape", "ctrl+n")
        await ada.shows("@echo say a lot", f"! {notice[:100]}")
