import asyncio
import subprocess
import sys

from textual import events

from meadows.tui import transcript
from meadows.tui.app import ChatApp
from tests.support.wire import token_for, until
from tests.tui.outages import out_of_reach
from tests.tui.samples import form


def label(message, name, metadata=None):
    return {"target_msg_id": message["id"], "labels": [["bot-mood", name, "1.0.0", metadata]]}


async def say_many(wire, numbers):
    return await asyncio.gather(*[await wire.send("message", {"content": f"line {n}."}) for n in numbers])


async def test_sending_replying_reacting_and_removing(local, terminal):
    bob = await local.connect("user-bob")
    asked = await bob.do("message", {"content": "Lunch?"})
    await bob.take()
    async with terminal() as ada:
        await ada.shows("Lunch?", "● bob")
        await bob.do("typing")
        await ada.shows("bob is typing")
        await ada.press("up", "r")
        await ada.shows("Replying to bob: Lunch?")
        await ada.press("o", "k", "ctrl+j", "é", "enter")
        reply = await bob.next("message")
        assert (reply["content"], reply["quoted_message"]["id"]) == ("ok\né", asked["id"])
        assert (await bob.next("user_typing"))["username"] == "ada"
        await ada.shows("↳ bob: Lunch?", without=["Replying"])

        await bob.do("add_reaction", {"target_message_id": asked["id"], "emoji": "🎉"})
        await ada.press("up", "up", "e")
        await ada.enter("tada")
        await ada.shows("🎉 2")
        await ada.press("up", "plus")
        await ada.shows("👍 1")
        await ada.press("plus")
        await ada.shows(without=["👍 1"])

        await ada.press("x", "enter")
        assert (await bob.next("message_removed"))["message_id"] == reply["id"]
        await ada.shows("(removed)", without=["↳"])
        await bob.do("remove_message", {"message_id": asked["id"]})
        await ada.shows(without=["Lunch?"])


async def test_labels_old_and_live_and_the_note_for_a_form(local, terminal):
    bot = await local.connect("bot-mood")
    poll = await bot.do("message", form("Poll", "bot-mood"))
    await bot.do("label_assigned", label(poll, "earlier"))
    async with terminal() as ada:
        await bot.do("message", {"type": "rpc_request", "content": "unseen", "labels": [["a", "b", "1.0.0"]]})
        await bot.do("label_assigned", label(poll, "later", {"why": "x" * 50, "score": 7}))
        await bot.do("label_assigned", label(poll, "mood", {"score": 0.5, "tone": "calm"}))
        await ada.shows("Poll", "[Interactive form - open in web interface]", "◆ earlier  ◆ later score 7  ◆ mood calm")
        await ada.shows(without=["secret", "vote", "room:", "unseen", "xxx", "{"])
        await ada.press("up", "m")
        await ada.shows("score: 7", "xxx", "◆ later bot-mood@1.0.0", without=["{"])


async def test_control_sequences_and_markup_stay_text(local, terminal):
    nasty = "[b]x[/i]\x1b[2J\x9b\u202e"
    spelled = "[b]x[/i]\\x1b[2J\\x9b\\u202e"
    bot = await local.connect("bot-mood")
    await bot.do("create_group", {"group_id": "evil", "name": nasty, "description": nasty})
    sent = await bot.do("message", {"group_id": "evil", "content": f"said {nasty} :tada: [@click=app.quit]go[/]"})
    await bot.do("label_assigned", label(sent, "[b]x[/i]", {"k": nasty}))
    await bot.do("add_reaction", {"target_message_id": sent["id"], "emoji": nasty})
    async with terminal("evil", size=(150, 30)) as ada:
        await ada.shows(f"said {spelled} :tada: [@click=app.quit]go[/]", f"{spelled} · {spelled}", f"{spelled} 1")
        await ada.press("up", "r")
        ada.app.post_message(events.Paste("/[/i]\x1b[2J"))
        await ada.shows("/[/i]\\x1b[2J", f"Replying to mood: said {spelled}")
        await ada.press("enter")
        await ada.shows("is not a command")
        assert ada.text.replace("\n", "").isprintable()


async def test_groups(local, terminal):
    bob = await local.connect("user-bob")
    await bob.do("create_group", {"group_id": "ops", "description": "Builds"})
    async with terminal() as ada:
        await ada.enter("/create Book Club")
        await ada.shows("▸ book-club", "Nothing has been said")
        await bob.do("message", {"content": "plain"})
        await ada.shows(" 1 # general", without=["plain"])
        await bob.do("message", {"content": "for @Ada"})
        await ada.shows("@2 # general")
        await ada.press("ctrl+n")
        await ada.shows("▸ general", "for @Ada", without=["@2"])

        await ada.pilot.click("#groups", offset=(4, 3))
        await ada.shows("▸ ops", "Builds")
        await ada.enter("/leave")
        await ada.shows("▸ general")
        ada.app.composer.insert("/join o")
        await ada.press("tab", "enter")
        await ada.shows("▸ ops")
        await bob.do("delete_group", {"group_id": "ops"})
        await ada.shows("▸ general", "ops was deleted", without=["# ops"])


async def test_refusals_are_shown_and_the_text_is_kept(local, terminal):
    async with terminal("absent") as ada:
        await ada.shows("There is no group 'absent'", "▸ general")
        await ada.press("escape")
        await ada.enter("@nobody hello")
        await ada.shows("named nobody")
        await ada.enter(long := "word\n" * 20_001)
        await ada.shows("100,000 characters")
        assert ada.app.composer.text == long


async def test_scrolling_back_fetches_older_pages_and_holds_still(local, terminal, monkeypatch):
    monkeypatch.setattr(transcript, "POSTS_KEPT", 60)
    bob = await local.connect("user-bob")
    await say_many(bob, range(230))
    async with terminal(size=(50, 60)) as ada:
        await ada.shows("line 229.")
        for _ in range(40):
            if "line 0." not in ada.text:
                await ada.press("pageup")
        await ada.shows("line 0.", "More below")
        before = ada.text
        await say_many(bob, range(230, 300))
        await until(lambda: len(ada.app.chat.conversation.posts) == 300)
        await ada.pilot.pause()
        assert ada.text == before
        assert [post.message.content for post in ada.app.chat.conversation.posts] == [f"line {n}." for n in range(300)]
        await ada.press("escape")
        await ada.shows("line 299.", without=["More below"])
        assert len(ada.app.chat.conversation.posts) == 60


async def test_after_a_restart_nothing_is_missing_or_doubled(local, terminal):
    bot = await local.connect("bot-mood")
    kept, doomed = await say_many(bot, [1, 2])
    async with terminal() as ada:
        await local.stop()
        await ada.enter("written offline")
        await ada.shows("1 waiting to be sent")
        async with out_of_reach(local):
            bot = await local.connect("bot-mood")
            await say_many(bot, [3])
            await bot.do("label_assigned", label(kept, "missed"))
            await bot.do("add_reaction", {"target_message_id": kept["id"], "emoji": "👀"})
            await bot.do("remove_message", {"message_id": doomed["id"]})

        await ada.shows("line 3.", "◆ missed", "👀 1", "written offline", without=["line 2.", "waiting"])
        await (await local.connect("bot-mood")).do("label_assigned", label(kept, "live"))
        await ada.shows("◆ live")
        assert [ada.text.count(each) for each in ("line 1.", "line 3.", "written offline", "◆ missed")] == [1] * 4


async def test_a_revoked_or_wrong_token_ends_it_with_the_reason(local, terminal):
    async with terminal() as ada:
        await (await local.connect("user-boss", "moderate")).do("revoke_tokens", {"user_id": "user-ada"})
        assert (await until(lambda: ada.app.return_value)).code == "token_revoked"
    app = ChatApp(local.url, token_for("user-bob", key="another key, also thirty-two bytes long"))
    async with app.run_test():
        assert "another key" in (await until(lambda: app.return_value)).error


async def test_what_was_never_sent_outlasts_the_screen(local, terminal):
    async with terminal() as ada:
        await local.stop()
        await ada.enter("last words")
        await ada.press("ctrl+q")
    assert [each.text for each in ada.app.drafting.unconfirmed] == ["last words"]


def test_a_pipe_is_refused():
    result = subprocess.run([sys.executable, "-m", "meadows", "tui"], capture_output=True, text=True)
    assert result.returncode == 1 and "needs a terminal" in result.stderr


async def test_keys_that_come_in_one_burst_keep_their_order(local, terminal):
    bob = await local.connect("user-bob")
    async with terminal() as ada:
        await ada.shows("● bob")
        for key in ("a", "enter", "@", "b", "tab", "c", "ctrl+j", "d", "enter"):
            ada.app.post_message(events.Key(key, None))
        assert [(await bob.next("message"))["content"] for _ in range(2)] == ["a", "@bob c\nd"]


async def test_any_size_of_terminal(local, terminal):
    await local.post("general", {"content": "日本語 " * 20 + "end"})
    async with terminal() as ada:
        for size in ((45, 14), (110, 30), (4, 3), (60, 5), (80, 24)):
            await ada.pilot.resize_terminal(*size)
            await ada.press("pageup", "up", "escape")
        await ada.shows("日本語 end")


async def test_a_narrow_window_tells_of_a_direct_message(local, terminal):
    bob = await local.connect("user-bob")
    async with terminal(size=(40, 20)) as ada:
        direct = await bob.do("open_direct", {"user_id": "user-ada"})
        await bob.do("message", {"group_id": direct["group_id"], "content": "psst"})
        await ada.shows("1 for you elsewhere")
        await ada.press("ctrl+n")
        await ada.shows("psst", without=["elsewhere"])


async def test_all_of_the_help_can_be_read_in_a_small_window(terminal):
    async with terminal(size=(44, 20)) as ada:
        await ada.enter("/help")
        await ada.shows("select a message", without=["/quit"])
        await ada.press("pagedown")
        await ada.shows("/quit: leave")
        await ada.press("escape", "h", "i", "enter")
        await ada.shows("ada", "hi", without=["/quit", "Nothing has been said"])
