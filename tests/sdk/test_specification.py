"""The specification's own Python, cut from its text and run as it stands."""

import re
import textwrap

import pytest

from meadows import protocol
from meadows.bot import BaseBot, process
from meadows.client import MeadowClient

LABELS, FORMS = "000_*", "001_*"


@pytest.fixture
def example(samples, monkeypatch):
    """Runs the text from one marker to the next. Returns its names, and the bot that it connected as `connected`."""

    def run(document, first, beyond, **helpers):
        text = next((samples.parent / "spec").glob(document)).read_text(encoding="utf-8")
        start = text.index(first)
        names = {**vars(protocol), "BaseBot": BaseBot, "__name__": "__main__", **helpers}
        monkeypatch.setattr(process, "run", lambda bot: names.update(connected=bot))
        exec(text[start : text.index(beyond, start)], names)
        return names

    return run


def test_sentiment_and_listener(hub, example, capsys):
    def analyze_sentiment(text):
        return {"score": -1.0, "tone": "angry"} if "furious" in text else {"score": 0, "tone": "neutral"}

    hub.add(
        example(LABELS, "class SentimentBot", "label_listener_bot", analyze_sentiment=analyze_sentiment)["connected"]
    )
    hub.add(example(LABELS, "class LabelListenerBot", "Running them together")["connected"])
    hub.say("All is well")
    (label,) = hub.labels(hub.say("I am furious about this!"))
    assert label == ("bot-sentiment", "sentiment", "1.0.0", {"score": -1.0, "tone": "angry"})
    assert capsys.readouterr().out == "[INFO] [listener] ANGER ALERT! score=-1.0\n"


def test_echo_service_and_caller(hub, example, capsys):
    hub.add(example(LABELS, "class EchoServiceBot", "rpc_caller_bot")["connected"])
    caller = example(LABELS, "class RPCCallerBot", "call_rpc —")["RPCCallerBot"]()
    caller.client.on("message", caller._on_rpc_response)
    hub.add(caller)
    assert hub.replies("@caller echo hello world") == []
    assert re.fullmatch(r"\[INFO\] \[caller\] Response \(req=\w+\): Echo: hello world\n", capsys.readouterr().out)
    assert hub.call("echo", "direct") == "Echo: direct"


async def test_call_rpc_from_a_bot_and_a_client(hub, samples):
    from meadows.bot.examples.math_service_bot import bot as service

    hub.add(service)
    text = next((samples.parent / "spec").glob(LABELS)).read_text(encoding="utf-8")
    bot = BaseBot()
    await bot.start(hub.url, hub.token("bot", bot=True))
    async with MeadowClient(server_url=hub.url, token=hub.token("ada"), claims=None) as client:
        results = []
        for line in re.findall(r"^result = await .*", text, re.MULTILINE):
            names = {"self": bot, "client": client, "content": "40 2"}
            exec(f"async def call():\n{textwrap.indent(line, ' ')}\n return result", names)
            results.append(await names["call"]())
    await bot.stop()
    assert results == ["42", "5"]


def test_sending_and_receiving_a_form(hub, example):
    hub.add(example(FORMS, "from meadows.bot import BaseBot", "\nParameters")["MyBot"])
    (form,) = hub.replies("@poll ask")
    assert [label[:3] for label in form.labels] == [
        ("meadows", "interactive-form", "1.0.0"),
        ("bot-poll", "poll-response", "1.0.0"),
    ]
    assert re.fullmatch(r"(?s)<form>\s*<label>Mood.*</form>", form.form_handling["form"])
    receiving = 'class MyBot(BaseBot):\n    BOT_NAME = "poll"\n\n    def __init__'
    hub.add(example(FORMS, receiving, "How label subscriptions work")["connected"])
    (answer,) = hub.submit(form, {"mood": "happy", "notes": "feeling great"})
    assert answer.content == "Poll result: happy (feeling great)"


def test_several_bots_get_one_submission(hub, example):
    names, stored = example(FORMS, "# Bot-A creates the form", "Metadata structure"), []
    bots = [names[name]() for name in ("FormBot", "ArchiveBot", "ReactionBot")]
    for bot in bots:
        bot._is_my_form, bot.db = bool, type("Db", (), {"store": stored.append})
        bot.client.on("message", bot._on_message)
        bot.register_label_subscription("x", {"regex_match": [{"var": "label"}, "-resp$"]}, deliver="message_only")
        hub.add(bot)
    bots[0].send_form("How was your day?", ("formbot", "my-form-resp", "1.0.0")).result()
    (thanks,) = hub.submit(hub.messages()[-1], {"day": "fine"})
    assert thanks.content == "Thanks for filling out the form!"
    assert [each["metadata"]["meadows"]["form_handling"]["response"] for each in stored] == [{"day": "fine"}]
