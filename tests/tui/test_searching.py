from tests.support.wire import until


async def busy_group(local, count):
    """The message `note 40` is labelled and has a reaction, both far behind it in the log."""
    bob, bot = await local.connect("user-bob"), await local.connect("bot-triage")
    await bob.do("create_group", {"group_id": "ops"})
    ids = [(await bob.do("message", {"group_id": "ops", "content": f"note {n}."}))["id"] for n in range(count)]
    await bot.do("label_assigned", {"target_msg_id": ids[40], "labels": [["bot-triage", "sev1", "1.0.0"]]})
    await bob.do("add_reaction", {"target_message_id": ids[40], "emoji": "🎉"})
    return bob, bot, ids


async def test_a_hit_opens_among_its_neighbours(local, terminal):
    bob, bot, ids = await busy_group(local, 300)
    async with terminal() as ada:
        await ada.enter("/search note label:sev1")
        await ada.shows("1 message", "# ops", "note 40.", "◆ sev1", without=["note 41."])
        await ada.press("enter")
        await ada.shows("note 39.", "note 40.", "note 41.", "◆ sev1", "🎉 1", "More below")
        assert ada.app.transcript.selected.message.id == ids[40] and ada.app.transcript.has_focus

        await bob.do("message", {"group_id": "ops", "content": "meanwhile"})
        await bot.do("supersede_labels", {"target_msg_id": ids[40], "labels": [["bot-triage", "sev1", "1.0.0"]]})
        await ada.shows("note 40.", without=["◆ sev1", "meanwhile"])
        await until(lambda: ada.app.transcript.scroll_lines(50) or "meanwhile" in ada.text)
        held = [post.message.content for post in ada.app.chat.conversation.posts]
        assert held == [*(f"note {n}." for n in range(300)), "meanwhile"]


async def test_answering_a_hit_returns_to_the_newest(local, terminal):
    await busy_group(local, 200)
    async with terminal() as ada:
        await ada.enter("/search label:sev1")
        await ada.shows("1 message")
        await ada.press("enter")
        await ada.shows("note 41.")
        await ada.press("r")
        await ada.enter("On it")
        await ada.shows("note 199.", "↳ bob: note 40.", "On it", without=["More below"])


async def test_hits_are_fetched_as_one_goes_and_stay_text(local, terminal):
    bob, _, _ = await busy_group(local, 60)
    await bob.do("message", {"content": "note [bold]x[/] \x1b[2J"})
    async with terminal() as ada:
        await ada.enter("/search after:soon")
        await ada.shows("is not a time", "/search after:soon")
        ada.app.composer.clear()
        await ada.enter("/search note")
        await ada.shows("50 messages so far", "note [bold]x[/] \\x1b[2J")
        await ada.press("end")
        await ada.shows("61 messages;")
        await ada.press("escape")
        await ada.shows("open to all")
        await ada.enter("/search")
        await ada.shows("50 messages so far")
