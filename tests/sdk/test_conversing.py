"""Free text, typing, timers, and people's words in a bot's."""

import asyncio
import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from meadows.bot import Bot, escape_markdown
from meadows.bot.timers import Schedule
from tests.support.wire import until


def assistant(name="ai"):
    bot = Bot(name)
    bot.command("ping")(lambda: "pong")

    @bot.on_mention
    async def talk(mention):
        return f"{len(await mention.reply_chain())}: {1 / 0 if mention.text == 'fail' else mention.text}"

    return bot


def test_whatever_is_said_to_a_bot_reaches_its_mention_handler_once(hub):
    bot = hub.add(assistant())

    def answers(text, **options):
        return [each.content for each in hub.replies(text, **options)]

    assert answers("@AI, what is  this?") == ["1: what is  this?"]
    assert answers("and that?", quote=hub.messages()[-1]) == ["3: and that?"]
    assert answers("@ai and then?", quote=hub.messages()[-1]) == ["5: and then?"]
    assert answers("@tester look", quote=hub.messages()[-1]) == []
    assert answers("ask @ai.") == ["1: ask @ai."]
    assert answers("@ai help me") == ["1: help me"]
    assert answers("tell @ai all", group=hub.direct(bot)) == ["1: tell @ai all"]
    assert answers("mail@ai or @ai-two or @aid") == []
    assert answers("`@ai` or https://x.org/?by=@ai") == []
    assert answers("问@ai吧") == ["1: 问@ai吧"]
    assert answers("\uff20ai,so what?") == ["1: so what?"]
    assert answers("@ai ping") == ["pong"]
    assert hub.ask("@ai help").startswith("- `@ai ping`")
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        hub.say("@ai fail")
    assert hub.messages()[-1].content.startswith("Sorry, `talk` failed")


def test_a_command_is_read_as_it_was_typed(hub):
    bot = Bot("café")

    @bot.command("the\u0301")
    def tea(language: str, code: str):
        return repr(code)

    hub.add(bot)
    assert hub.ask("@cafe\u0301 thé py\n    a\n      b") == repr("    a\n      b")
    assert hub.ask("@café THE\u0301 py  a\n  b") == repr("a\n  b")


def test_two_bots_do_not_keep_each_other_talking(hub):
    hub.add(assistant("one"))
    hub.add(assistant("two"))
    assert len(hub.replies("hello @one and @two")) == 2


def test_a_reply_chain_stops_at_what_the_room_may_not_see(hub):
    bot = Bot("ai")
    bot.command("chain")(lambda context: [each.content for each in context.reply_chain(3).result()])
    hub.add(bot)
    secret = hub.say("secret", to=bot)
    assert hub.ask("@ai chain", quote=hub.say("open", quote=secret)) == "['open', '@ai chain']"
    assert hub.ask("@ai chain", quote=hub.messages()[-1]).count("@ai chain") == 3
    removed = hub.say("regretted")
    hub.emit("remove_message", {"message_id": removed.id})
    assert hub.ask("@ai chain", quote=removed) == "['@ai chain']"


async def test_typing_shows_while_it_lasts_but_not_for_a_private_message(start, join):
    bot, ada, eve, go_on, seen = Bot("ai"), await join("user-ada"), await join("user-eve"), asyncio.Event(), []

    @bot.on_mention
    async def think(mention):
        async with mention.typing():
            await mention.say("thinking")
            await go_on.wait()

    await start(bot)
    eve.on("user_typing", lambda who: seen.append(who["user_id"]), inline=True)
    await ada.send("@ai hush", to="bot-ai")
    await until(lambda: bot.client.activity is None)
    await bot.client.flush()
    await eve.flush()
    assert seen == []
    await ada.send("@ai aloud")
    await until(lambda: seen == ["bot-ai"] * 2)
    go_on.set()


async def test_a_timer_fires_with_memory_outlives_a_failure_and_stops_with_its_bot(start, local):
    bot = Bot("clock", memory=True)

    @bot.every(datetime.timedelta(milliseconds=10))
    def count(tick):
        tick.memory["count"] = number = tick.memory.get("count", 0) + 1
        return f"{6 // (number - 2)}"

    await start(bot)
    await until(lambda: bot.memory_of("general").get("count", 0) > 3)
    await bot.stop()
    assert [record["content"] for record in local.records() if "content" in record][:2] == ["-6", "6"]
    await until(lambda: not any("Timer" in task.get_coro().__qualname__ for task in asyncio.all_tasks()))


def test_a_test_fires_timers_itself(hub):
    bot = Bot("clock")
    often = bot.every(0.001)(lambda: "tick")
    daily = bot.every("0 9 * * *", timezone="Asia/Tokyo")(lambda tick: tick.say(f"It is {tick.time:%H:%M}."))
    streamed = bot.every(60)(lambda: iter("ab"))
    hub.add(bot)
    hub.tick(streamed)
    hub.tick(often)
    hub.tick(daily, at=datetime.datetime(2027, 1, 4, tzinfo=datetime.UTC))
    assert [each.content for each in hub.messages()] == ["ab", "tick", "It is 09:00."]


def test_cron_times_are_local_ones_across_a_change_of_the_clocks():
    oslo, schedule = ZoneInfo("Europe/Oslo"), Schedule("0 9 * * MON-FRI", "Europe/Oslo")
    friday = datetime.datetime(2027, 3, 26, 9, tzinfo=oslo)
    assert schedule.after(friday.timestamp()) == datetime.datetime(2027, 3, 29, 9, tzinfo=oslo).timestamp()
    for when in ("daily", "0 9 31 2 *", 0, float("nan")):
        with pytest.raises(ValueError, match="is no"):
            Bot("a").every(when)


PIECES = [*"\\`*_[]()<>~|&#!-+=:@. \t\n1aé", "    ", "amp;", "http://a.org/", "www.a.org/", "---", "1. "]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_escaped_text_reads_as_it_was_written(text):
    tokens = MarkdownIt("js-default", {"linkify": True}).parse(escape_markdown(text))
    inline = [child for token in tokens for child in token.children or ()]
    kinds = {token.type.removesuffix("_open").removesuffix("_close") for token in tokens + inline}
    assert kinds <= {"paragraph", "inline", "text", "softbreak", "hardbreak", "link"}
    assert "".join("".join(each.content for each in inline).split()) == "".join(text.split())
    assert not escape_markdown(text).lstrip().startswith("@")
