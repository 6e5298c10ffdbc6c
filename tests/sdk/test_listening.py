import datetime
import enum
import subprocess
import sys
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from meadows.bot import Bot
from meadows.bot.forms import form_html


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


def test_a_pattern_that_overruns_is_reported_and_kept(hub):
    bot = Bot("greedy")
    bot.on_pattern(r"(a|aa)+\1$")(print)
    hub.add(bot)
    with pytest.raises(AssertionError, match="took too long"):
        hub.say("a" * 200 + "!")
    assert [event for event, _ in bot.client._core.registry.standing] == ["register_pattern", "register_bot"]


class Colour(enum.Enum):
    """Not for the form."""

    RED = "red"
    ODD = '"><script>'


class Everything(BaseModel):
    name: str = Field(title="Your <name>", description="As & when")
    age: int = Field(ge=5, le=99)
    stars: Literal[1, 2, 3]
    colour: Colour = Colour.RED
    agreed: bool = True
    days: list[Literal["mon", "tue"]] = []
    born: datetime.date | None = None
    story: str = Field("", max_length=2_000)


def test_a_form_from_a_model_is_escaped():
    html = form_html(Everything, {"story": "</textarea><img>", "days": ["tue"], "age": 7}, ["age"], "<Go>")
    for part in (
        '<label>Your &lt;name&gt; <input type="text" name="name" required></label> <small>As &amp; when</small>',
        '<input type="hidden" name="age" value="7">',
        '<option value="red" selected>',
        '<option value="&quot;&gt;&lt;script&gt;">',
        '<input type="checkbox" name="agreed" value="true" checked>',
        '<input type="checkbox" name="days" value="tue" checked>',
        '<input type="date" name="born">',
        "&lt;/textarea&gt;&lt;img&gt;</textarea>",
        "&lt;Go&gt;</button>",
    ):
        assert part in html
    assert "Not for the form" not in html


def test_answers_come_back_validated_and_stay_out_of_the_room(hub):
    bot, taken = Bot("survey"), []
    bot.command("go")(lambda context: context.ask("Well?", Everything))
    bot.on_form(Everything)(lambda form: taken.append(form.answers) or "Thanks")
    hub.add(bot)
    (form,) = hub.replies("@survey go")
    (thanks,) = hub.submit(form, {"name": "Ada", "age": "36", "stars": "2", "days": "mon", "born": "", "story": ""})
    assert taken == [Everything(name="Ada", age=36, stars=2, agreed=False, days=["mon"])]
    assert thanks.quoted_message.id == form.id
    (refusal,) = hub.submit(form, {"name": "secret", "age": "3", "stars": "2"})
    assert "Age: Input should be greater than or equal to 5" in refusal.content
    assert "secret" not in refusal.content + refusal.quoted_message.content
    assert len(taken) == 1


def test_a_model_that_cannot_be_a_form_is_named():
    class Nested(BaseModel):
        inner: Everything

    with pytest.raises(TypeError, match=r"Nested\.inner has no form control"):
        Bot("a").on_form(Nested)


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
