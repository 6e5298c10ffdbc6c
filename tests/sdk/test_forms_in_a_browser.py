"""What goes into a form comes back: generated models, drawn by the real page and sent untouched."""

import datetime
import enum
from decimal import Decimal
from typing import Literal
from uuid import UUID

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic import AwareDatetime, ConfigDict, Field, HttpUrl, create_model

from meadows.bot import Bot
from tests.support.wire import token_for, until
from tests.web.conftest import browser, hub, reader, visit  # noqa: F401 - They are fixtures.

pytestmark = pytest.mark.asyncio(loop_scope="session")

AWKWARD = [
    "",
    " ",
    "\n",
    "\r\n",
    "\r",
    "\0",
    "\t",
    '"',
    "'",
    "&amp;",
    "<b>",
    "-->",
    "]>",
    "</textarea>",
    "/>",
    "é😀",
    "a",
]
TEXTS = st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join) | st.text(max_size=8)
ZONES = st.sampled_from([datetime.UTC, datetime.timezone(datetime.timedelta(hours=-3, minutes=-30))])
Size = enum.Enum("Size", {"SMALL": 1, "ODD": "x --> y", "BLANK": ""})
Day = Literal["mon", "tue", " wed "]
DAYS = st.sampled_from(Day.__args__)
KINDS = [
    (str, TEXTS),
    (int, st.integers()),
    (float, st.floats(allow_nan=False)),
    (Decimal, st.decimals(allow_nan=False, allow_infinity=False)),
    (bool, st.booleans()),
    (Size, st.sampled_from(Size)),
    (Literal[Size.SMALL, 2, True], st.sampled_from([Size.SMALL, 2, True])),
    (Day, DAYS),
    (list[Day], st.lists(DAYS, max_size=4)),
    (set[Size], st.sets(st.sampled_from(Size))),
    (list[Literal["only"]], st.lists(st.just("only"), max_size=1)),
    (datetime.date, st.dates()),
    (datetime.time, st.times(timezones=st.none() | ZONES)),
    (datetime.datetime, st.datetimes()),
    (AwareDatetime, st.datetimes(timezones=ZONES)),
    (UUID, st.uuids()),
    (HttpUrl, st.just(HttpUrl("https://example.org/a?b=1&c=2"))),
]


@st.composite
def cases(draw):
    """A model with a field of each kind, the arguments of `ask`, and the values that must come back."""
    fields, values, hidden, expected = {}, {}, [], {}
    for at, (kind, strategy) in enumerate([*KINDS, KINDS[0], KINDS[0]]):
        if draw(st.booleans()):
            kind, strategy = kind | None, strategy | st.none()
        name, alias, value = f"f{at}", draw(st.sampled_from([None, f"Field {at}", f"<{at}>"])), draw(strategy)
        source = draw(st.sampled_from(["values", "values over a default", "default", "factory"]))
        default = {
            "values": {},
            "values over a default": {"default": draw(strategy)},
            "default": {"default": value},
            "factory": {"default_factory": lambda value=value: value},
        }[source]
        fields[name], expected[name] = (kind, Field(alias=alias, **default)), value
        called = draw(st.sampled_from([name, alias or name]))
        if source.startswith("values"):
            values[called] = value
        if draw(st.integers(0, 4)) == 4:
            hidden.append(called)
    return ConfigDict(strict=draw(st.booleans())), fields, values, hidden, expected


def seeded_cases(count):
    found = []

    @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(cases())
    def collect(case):
        found.append(case)

    collect()
    return found


async def test_an_untouched_form_gives_the_values_put_in(hub, reader, soak):  # noqa: F811
    bot, outcomes = Bot("forms"), []
    await bot.start(hub.url, token_for("bot-forms"))
    try:
        for number, (config, fields, values, hidden, expected) in enumerate(seeded_cases(200 if soak else 20)):
            model = create_model(f"Case{number}", __config__=config, **fields)
            bot.on_form(model)(lambda form: outcomes.append(form.answers))
            await bot.client.flush()
            await bot.ask(f"Case {number}", model, values=values, hidden=hidden, submit=f"Send {number}")
            button = reader.button(f"Send {number}")
            faults = "button => [...button.form.querySelectorAll(':invalid')].map(each => each.outerHTML)"
            assert await button.evaluate(faults) == []
            await button.evaluate("button => button.click()")
            await until(lambda number=number: len(outcomes) > number)
            assert dict(outcomes[number]) == expected
    finally:
        await bot.stop()
