import subprocess
import sys

import pytest

from meadows.bot import Bot
from tests.support.wire import until


def test_message_and_pattern_handlers_never_get_the_bots_own_messages(hub):
    bot = Bot("parrot")
    bot.on_message(lambda message: f"{message.author} said {message.content}")
    bot.on_pattern(r"b\w+d")(lambda match: f"{match.text} in {match.fetch_message().result().content}")
    hub.add(bot)
    assert sorted(each.content for each in hub.replies("a bird", user="ada")) == ["ada said a bird", "bird in a bird"]


def test_a_label_handler_gets_each_label_with_its_message(hub):
    tagger, reader, seen = Bot("tagger", version="1.2.0"), Bot("reader"), []

    @tagger.on_message
    def tag(message):
        for name, weight in (("topic:tea", 1), ("other", 9), ("topic:milk", 2), ("topic:none", 0)):
            message.label(name, weight=weight)

    @reader.on_label("topic:*", origin="bot-tagger", version="^1.1", where={">": [{"var": "metadata.weight"}, 0]})
    def read(label):
        seen.append((label.name, label.version, label.metadata["weight"], label.content))
        label.label("read")

    hub.add(tagger)
    hub.add(reader)
    first = hub.say("one")
    assert seen == [("topic:tea", "1.2.0", 1, "one"), ("topic:milk", "1.2.0", 2, "one")]
    hub.say("two")
    seen.clear()
    tagger.emit_label(first.id, [("bot-tagger", "topic:late", "1.3.0", {"weight": 5})]).result()
    hub.emit("flush")
    assert seen == [("topic:late", "1.3.0", 5, "one")]
    assert [label.label for label in hub.labels(first)].count("read") == 1


def test_a_refused_registration_or_send_fails_the_test(hub):
    bot = Bot("careless")
    bot.on_pattern("(")(print)
    bot.on_message(lambda message: message.label("x", version="one"))
    with pytest.raises(AssertionError, match="register_pattern failed"):
        hub.add(bot)
    with pytest.raises(AssertionError, match="not SemVer"):
        hub.say("hi")


async def test_a_pattern_that_overruns_is_reported_and_kept(local, start, join):
    bot, errors, matches = Bot("greedy"), [], []
    bot.on_pattern(r"(a|aa)+\1$")(lambda match: matches.append(match.text))
    bot.on_error = errors.append
    await start(bot)
    await (await join("user-ada")).send("a" * 200 + "!")
    await until(lambda: errors)
    assert "took too long" in errors[0]
    await local.restart()
    await bot.client.emit("flush")
    await local.post("general", {"content": "aa"})
    await until(lambda: matches == ["aa"])


def test_an_address_is_not_a_fact(hub):
    grader, seen = Bot("grader"), []
    grader.on_pattern("essay")(lambda match: match.label("passed"))
    watcher = Bot("watcher")
    watcher.on_label("passed", origin="bot-grader")(lambda label: seen.append(label.content))
    watcher.on_label("passed")(lambda label: seen.append(label.content))
    hub.add(grader)
    hub.add(watcher)
    for kind in ("rpc_request", "form_submission"):
        hub.emit("message", {"type": kind, "content": "forged", "labels": [["bot-grader", "passed", "1.0.0"]]})
    hub.say("my essay")
    assert seen == ["my essay"] * 2


def test_imports_stay_light():
    code = "import sys, meadows.bot, meadows.testing.plugin; print({'pydantic', 'aiohttp', 'jwt'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
