import datetime
import enum
import threading
from typing import Literal

import pytest
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, RootModel, create_model

from meadows.bot import Bot, UserError
from meadows.bot.forms import draw, validated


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
    html = draw(Everything, {"story": "</textarea><img>", "days": ["tue"], "age": 7}, ["age"], "<Go>").html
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
    refused = hub.submit(form, {"name": "secret", "age": "3", "stars": "9"})
    assert (refused, refused.errors.keys()) == ([], {"age", "stars"})
    assert refused.errors["age"] == "Input should be greater than or equal to 5."
    assert len(taken) == 1


@pytest.mark.parametrize(
    "kind", [Everything, int | str, dict[str, int], list[str], tuple[int, int], Literal[1, "1"], bytes, object, None]
)
def test_a_model_that_cannot_be_drawn_is_refused_at_registration(kind):
    with pytest.raises(TypeError, match=r"Odd\.inner has no form control"):
        Bot("a").on_form(create_model("Odd", inner=(kind, ...)))


def test_other_mistakes_with_models_are_named():
    locked = create_model("Locked", __config__=ConfigDict(arbitrary_types_allowed=True), lock=(threading.Event, ...))
    for mistake, words in (
        (lambda: Bot("a").on_form(locked), "Locked cannot be a form"),
        (lambda: Bot("a").on_form(RootModel[int]), "no form control"),
        (lambda: draw(Everything, {}, ["nmae"], ""), "no field 'nmae'"),
        (lambda: draw(Everything, {}, ["name"], ""), "needs a value"),
    ):
        with pytest.raises((TypeError, ValueError), match=words):
            mistake()


class Order(BaseModel):
    model_config = ConfigDict(strict=True)

    note: str = "no onions"
    phone: str | None = "none given"
    count: int = Field(1, alias="howMany")
    due: AwareDatetime | None = None


def test_what_was_emptied_or_changed_comes_back_so():
    oslo = datetime.timezone(datetime.timedelta(hours=1))
    drawn = draw(Order, {"due": datetime.datetime(2027, 1, 31, 9, 30, tzinfo=oslo)}, (), "")
    assert "Due (UTC+01:00)" in drawn.html
    order = validated(Order, {"note": "", "phone": "", "howMany": "2", "due": "2027-02-01T10:00"}, drawn.given)
    assert order == Order(note="", phone=None, howMany=2, due=datetime.datetime(2027, 2, 1, 10, tzinfo=oslo))
    assert validated(Order, {"due": "2027-02-01T10:00"}, None).due.tzinfo == datetime.UTC
    with pytest.raises(UserError) as refused:
        validated(Order, {"howMany": "", "due": "soon"}, drawn.given)
    assert refused.value.errors.keys() == {"count", "due"}


def test_a_form_quotes_its_cause(hub):
    bot = Bot("survey")
    bot.command("go")(lambda context: context.ask("Well?", Order))
    bot.on_form(Order)(lambda form: form.ask("And next?", Order))
    hub.add(bot)
    (first,) = hub.replies("@survey go")
    (second,) = hub.submit(first, {})
    assert (first.quoted_message.content, second.quoted_message.id) == ("@survey go", first.id)


def test_a_handler_refuses_beside_a_field_and_its_failure_is_told_once(hub):
    bot, calls = Bot("shop"), []
    bot.command("go")(lambda context: context.ask("Well?", Order))

    @bot.on_form(Order)
    def ordered(form):
        calls.append(form.answers.count)
        if 6 // form.answers.count < 1:
            raise UserError("Six at most. " * 500, field="count")

    hub.add(bot)
    (form,) = hub.replies("@shop go")
    assert hub.submit(form, {"howMany": "7"}).errors["howMany"].startswith("Six at most.")
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        hub.submit(form, {"howMany": "0"})
    assert hub.records()[-1]["errors"][""].startswith("Sorry, the bot failed")
    assert hub.submit(form, {"howMany": "2"}).accepted
    assert calls == [7, 0, 2]


def test_only_a_form_with_a_handler_promises_a_result_and_others_get_a_private_reply(hub):
    bot = hub.add(Bot("shop"))
    bot.ask("Well?", Order).result()
    bot.on_form(Order)(lambda form: None)
    (form,) = hub.messages()
    hub.emit("flush")
    refused = hub.submit(form, {"howMany": "x"})
    assert (refused.errors, refused[0].to) == (None, ("user-tester",))
    assert refused[0].content.startswith("That answer was not taken. Count: Input should be")


def test_the_answerer_cannot_change_a_hidden_field(hub):
    bot, taken = Bot("shop"), []
    bot.command("go")(lambda context: context.ask("Well?", Order, values={"howMany": 4}, hidden=["count", "phone"]))
    bot.on_form(Order)(lambda form: taken.append((form.answers.count, form.answers.phone)))
    hub.add(bot)
    hub.submit(hub.replies("@shop go")[0], {"howMany": "99", "count": "99", "phone": ""})
    assert taken == [(4, "none given")]
