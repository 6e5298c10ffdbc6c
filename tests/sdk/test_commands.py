import asyncio
import datetime
import enum
import threading
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import AfterValidator, BaseModel, Field

from meadows.bot import BaseBot, Bot, Context, ServiceError, UserError
from meadows.bot.arguments import Signature
from meadows.bot.printing import log_line
from tests.support.wire import until


class Size(enum.Enum):
    SMALL = 1
    LARGE = 2


class Order(BaseModel):
    item: str
    count: int


def typed(count: int, size: Size, hot: bool = False, note: str = ""): ...
def many(unit: Literal["kg", "g"], *amounts: float): ...
def untyped(who, times=2): ...
def dated(day: datetime.date, limit: int | None = None): ...
def structured(order: Order): ...
def dice(sides: Annotated[int, Field(ge=1, le=6)], count: int = Field(3, le=10)): ...
def alarm(at: datetime.time, json: Annotated[str, Field(max_length=5), AfterValidator(str.upper)] = ""): ...
def weather(city: str): ...
def settings(config: dict): ...


@pytest.mark.parametrize(
    ("function", "text", "expected"),
    [
        (typed, "2 small", [2, Size.SMALL, False, ""]),
        (typed, "2 LARGE yes don't  rush", [2, Size.LARGE, True, "don't  rush"]),
        (typed, '2 large no "in quotes"', [2, Size.LARGE, False, "in quotes"]),
        (typed, "two small", "`count` must be a whole number, not 'two'"),
        (typed, "2 huge", "one of small, large"),
        (typed, "2", "`size` is missing"),
        (many, "KG 1 2.5", ["kg", 1.0, 2.5]),
        (typed, "１２\u3000ＳＭＡＬＬ no １２", [12, Size.SMALL, False, "１２"]),
        (typed, "2² small", "must be a whole number"),
        (many, "g －２．５ ٣ ४", ["g", -2.5, 3.0, 4.0]),
        (alarm, "０９：３０", [datetime.time(9, 30), ""]),
        (many, "g nan", "must be a number"),
        (untyped, "“Ada Lovelace” 3", ["Ada Lovelace", 3]),
        *(
            (untyped, f"{marks[0]}Ada Lovelace{marks[1]} 3", ["Ada Lovelace", 3])
            for marks in ("„“", "„”", "””", "«»", "»«", "\u201a\u2018", "\u2018\u2019", "「」", "『』")
        ),
        (untyped, "«\u00a0thé vert\u00a0» 3", ["thé vert", 3]),
        (untyped, "「緑 茶」3", ["緑 茶", 3]),
        (untyped, "\u2018Ada\u2019s tea\u2019 3", ["Ada\u2019s tea", 3]),
        (untyped, "'tis 3", ["'tis", 3]),
        (untyped, '"" 3', ["", 3]),
        (untyped, "Ada 3 4", "'4' is one word too many"),
        (dated, "2027-01-31 5", [datetime.date(2027, 1, 31), 5]),
        (dated, "tomorrow", "a date like"),
        (structured, '{"item": "tea", "count": 2}', [Order(item="tea", count=2)]),
        (structured, "{}", "JSON with item, count"),
        (dice, "6", [6, 3]),
        (dice, "99", "`sides` must be less than or equal to 6, not '99'"),
        (dice, "6 11", "`count` must be less than"),
        (alarm, "09:30 up up", [datetime.time(9, 30), "UP UP"]),
        (alarm, "9ish", "a time like 09:30"),
        (alarm, "09:30 get up now", "`json` must have at most 5 characters"),
    ],
)
def test_a_signature_reads_the_text(function, text, expected):
    signature = Signature(function, Context)
    if isinstance(expected, str):
        with pytest.raises(UserError, match=expected):
            signature.parse(text)
    else:
        assert signature.parse(text) == expected


@pytest.mark.parametrize(
    ("function", "text", "expected"),
    [
        (weather, '{"city": "Oslo"}', ["Oslo"]),
        (weather, '{"other": 1}', ['{"other": 1}']),
        (weather, ' "New  York" ', [' "New  York" ']),
        (weather, '{"city": 5}', "`city` must be text"),
        (dice, '{"count": 2, "sides": 4}', [4, 2]),
        (dice, '{"sides": 4, "colour": 1}', "no parameter 'colour'"),
        (dice, "{}", "`sides` is missing"),
        (dice, "4 2", [4, 2]),
        (many, '{"unit": "g", "amounts": [1, 2]}', ["g", 1, 2]),
        (structured, '{"order": {"item": "tea", "count": 2}}', [Order(item="tea", count=2)]),
        (structured, '{"item": "tea", "count": 2}', [Order(item="tea", count=2)]),
        (settings, '{"config": 1}', [{"config": 1}]),
    ],
)
def test_a_json_object_binds_to_a_services_parameters(function, text, expected):
    signature = Signature(function, Context)
    if isinstance(expected, str):
        with pytest.raises(UserError, match=expected):
            signature.parse_request(text)
    else:
        assert signature.parse_request(text) == expected


def test_a_classifiers_numbers_can_be_sent(hub):
    class Score(float): ...

    bot = Bot("model", memory=True)
    values = {"a": np.float64(0.5), "b": np.float32(0.25), "c": np.int64(3), "d": np.bool_(True), "e": np.str_("x")}
    values |= {"f": Score(1.5), "g": np.array([[1, 2]])}
    plain = {"a": 0.5, "b": 0.25, "c": 3, "d": True, "e": "x", "f": 1.5, "g": [[1, 2]]}
    bot.on_message(lambda message: (message.memory.update(values), message.label(np.str_("score"), **values)))
    bot.service("back")(lambda a=0.0, c=0: np.array([a, c]))
    hub.add(bot)
    assert hub.labels(hub.say("hi"))[0].metadata == bot.memory_of("general") == plain
    assert hub.call("back", {"a": values["a"], "c": values["c"]}) == "[0.5,3.0]"


def test_mistakes_in_a_bots_code_are_named_when_it_is_written():
    bot = Bot("a")

    def odd(lock: threading.Event): ...

    for mistake, words in (
        (lambda: bot.command(odd), "cannot get `lock`"),
        (lambda: [bot.command(typed) for _ in range(2)], "two commands named typed"),
        (lambda: bot.on_label(odd), "needs to know what to listen for"),
        (lambda: bot.on_message("hello"), "use on_pattern"),
        (lambda: bot.on_message(lambda: None), "must take one argument"),
        (lambda: Bot("my bot"), "cannot be a name"),
        (lambda: Bot("a", version="2"), "three numbers"),
    ):
        with pytest.raises(Exception, match=words):
            mistake()


def test_commands_reply_help_and_apologise(hub):
    bot = Bot("calc", "Does sums.")

    @bot.command
    async def divide(context: Context, a: int, b: int):
        """Divide a
        by b.

        More for programmers.
        """
        assert context.thread[-1].id == context.message_id
        return a // b

    hub.add(bot)
    (answer,) = hub.replies("@calc /Divide 0 2")
    assert (answer.content, answer.quoted_message.content) == ("0", "@calc /Divide 0 2")
    assert hub.ask("@calc") == "Does sums.\n\n- `@calc divide <a> <b>` Divide a by b."
    assert hub.ask("@calc divide 1") == "`b` is missing. Write `@calc divide <a> <b>`."
    assert hub.ask("@calc divide 2*3*4 1").startswith(r"`a` must be a whole number, not '2\*3\*4'.")
    assert hub.ask("@calc add").startswith("There is no command 'add'.")
    with pytest.raises(AssertionError, match=r"(?s)divide failed.*return a // b.*ZeroDivisionError"):
        hub.say("@calc divide 1 0")
    assert hub.messages()[-1].content == "Sorry, `divide` failed. The bot's log says why."
    assert hub.ask("@calc divide 6 2") == "3"


def test_services_answer_with_values_and_errors(hub):
    bot = Bot("shop")

    @bot.service
    def double(order: Order):
        return [Order(item=order.item, count=order.count * 2)]

    @bot.service
    def repeat(times: int):
        return "x" * [times][times < 0]

    @bot.command
    def own(times: str):
        return bot.call("repeat", times).result()

    hub.add(bot)
    assert hub.call("double", '{"item": "tea", "count": 2}') == '[{"item":"tea","count":4}]'
    assert hub.ask("@shop own 3") == "xxx"
    for request, words in (("-1", "IndexError"), ("100001", "longer than"), ("a", "whole number")):
        with pytest.raises(ServiceError, match=words):
            hub.call("repeat", request)


async def test_commands_and_services_are_listed_with_their_schemas(start, join):
    bot, listed = Bot("games"), []
    bot.command(dice)
    bot.service(structured)
    await start(bot)
    ada = await join("user-ada")
    ada.on("bot_list", lambda data: listed.extend(data["bots"]), inline=True)
    await ada.emit("bot_list_bots")
    (command,), (service,) = listed[0]["commands"], listed[0]["services"]
    assert (command["schema"]["required"], command["schema"]["properties"]["sides"]["maximum"]) == (["sides"], 6)
    assert (service["name"], service["schema"]["$defs"]["Order"]["required"]) == ("structured", ["item", "count"])


async def test_blocking_calls_run_side_by_side(start, join):
    bot, together = Bot("slow"), threading.Barrier(20, timeout=30)
    bot.service("meet")(lambda text: (together.wait(), text)[1])
    await start(bot)
    ada = await join("user-ada")
    assert await asyncio.gather(*(ada.call_rpc("service:meet", str(n)) for n in range(20))) == list(map(str, range(20)))


async def test_copies_of_a_service_share_its_calls(start, join):
    for name in "ab":
        bot = Bot("twin")
        bot.service("who")(lambda name=name: name)
        await start(bot)
    ada = await join("user-ada")
    assert sorted([await ada.call_rpc("service:who", "") for _ in range(4)]) == list("aabb")


async def test_a_call_outlives_a_restart_of_the_hub(local, start, join):
    bot, began, go_on = Bot("slow"), asyncio.Event(), asyncio.Event()

    @bot.service
    async def wait():
        began.set()
        await go_on.wait()
        return "late"

    await start(bot)
    ada = await join("user-ada")
    call = ada.request("service:wait", "")
    await began.wait()
    await local.restart()
    go_on.set()
    assert await call == "late"
    assert [record.get("type") for record in local.records()[-2:]] == ["rpc_request", "rpc_response"]


async def test_a_class_based_bot(start, join):
    seen = {}

    class Classic(BaseBot):
        BOT_NAME = "classic"
        BOT_COMMANDS = [{"name": "ask", "description": "Asks."}]

        def should_handle(self, command, args):
            return command != "ignored"

        async def handle(self, command, args, raw_args, message, thread_context):
            self.fetch_messages([message["id"]], "general", lambda found: seen.update(fetched=found[0]["content"]))
            request_id = self.emit_rpc_request("service:loud", self.extract_quoted_string(args))
            await self.call_rpc("service:loud", "so that the first answer has already come")
            self.on_rpc_response(request_id)(lambda data: seen.update(answer=data["content"]))
            return f"{self.get_sender_info(message)['display_name']} {raw_args} {len(thread_context)}"

    service = Bot("service")
    service.service("loud")(lambda text: text.upper())
    await start(service)
    bot = Classic()
    bot.register_pattern("numbers", r"\d+")
    bot.on_pattern_matched("numbers")(lambda *fields: seen.setdefault("match", fields))
    await start(bot)
    ada, heard = await join("user-ada"), []
    ada.on("message", heard.append, inline=True)
    await ada.send_message("@classic ignored")
    asked = await ada.send_message('@classic ask "route 66"')
    await until(lambda: len(seen) == 3 and len(heard) == 3)
    assert seen == {
        "fetched": asked.content,
        "answer": "ROUTE 66",
        "match": ("numbers", "66", asked.id, "user-ada", "general", asked.timestamp),
    }
    assert (heard[2]["content"], heard[2]["quoted_message"]["id"]) == ("ada ['\"route 66\"'] 2", asked.id)
    assert bot.format_help_response() == "- `@classic ask` Asks."


def test_users_text_cannot_forge_a_log_line_or_steer_the_terminal():
    assert log_line("INFO", "a", "x\n[ERROR] \x1b[2J\r") == "[INFO] [a] x\n    [ERROR] \\x1b[2J\\r\n"


async def test_after_a_restart_a_caller_gives_its_service_time_to_come_back(local, start, join):
    ada = await join("user-ada")
    await local.restart()
    call = ada.request("service:loud", "hi")
    await until(lambda: call.request.done)
    bot = Bot("late")
    bot.service("loud")(lambda text: text.upper())
    await start(bot)
    assert await call == "HI"


def test_a_service_may_serve_a_range_of_versions(hub):
    bot = Bot("both")
    bot.service("which", version="^1")(lambda: "old")
    bot.service("which", version="^2")(lambda: "new")
    hub.add(bot)
    assert [hub.call("which", version=version) for version in ("1.4.0", "2.0.0")] == ["old", "new"]


def test_more_services_and_longer_docstrings_than_the_hub_lists_still_work(hub):
    def wordy():
        return "fine"

    wordy.__doc__, bot = "word " * 1_000, Bot("many")
    bot.command(wordy)
    for number in range(101):
        bot.service(f"s{number}")(wordy)
    hub.add(bot)
    assert hub.ask("@many wordy") == hub.call("s100") == "fine"
