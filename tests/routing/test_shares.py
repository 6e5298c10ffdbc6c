"""An identity's rules have a share of the hub's time and memory, and none is ever taken away."""

import asyncio
import time

import pytest

from meadows.jsonlogic.regexes import compile_regex
from meadows.protocol import limits
from tests.support.wire import until

RUNAWAY = r"^(a|aa)+\1$"
BAIT = "a" * 80 + "!"
ITEMS = {"var": "metadata.items"}
DOUBLE = [{"var": "accumulator"}] * 2
WORDS = {
    "Latin": "we met in the old town and talked",
    "Cyrillic": "мы встретились in старом городе",
    "Devanagari": "हम पुराने शहर in मिले और बातें कीं",
    "Han": " in ".join("".join(map(chr, range(start, start + 50))) for start in range(0x4E00, 0x5200, 50)),
}


@pytest.fixture
def short_suspensions(monkeypatch):
    monkeypatch.setattr(limits, "SUSPENSION_SECONDS", 0.2)


def labelled(name, **metadata):
    return {"content": "x", "labels": [["o", name, "1.0.0", metadata]]}


async def subscribe_many(wire, count, **fields):
    sent = [await wire.send("register_label_subscription", {"name": str(n), **fields}) for n in range(count)]
    return [ack.get("code") for ack in await asyncio.gather(*sent)]


@pytest.mark.parametrize("script", WORDS)
@pytest.mark.parametrize("length", [1_000, 100_000])
async def test_an_ordinary_pattern_matches_ordinary_text(local, script, length):
    bot, user = await local.connect("bot-x"), await local.connect("user-a")
    await bot.do("register_pattern", {"name": "p", "pattern": r"([\w ]+) in ([\w ]+)\?"})
    paragraph = (f"{WORDS[script]} " * length)[: length - 20]
    await user.do("message", {"content": f"{paragraph}. Really?"})
    await user.do("message", {"content": f"{paragraph}. Rain in Zürich?"})
    ((event, match),) = await bot.take("pattern_matched", "error")
    assert (event, match["matched_text"]) == ("pattern_matched", " Rain in Zürich?")


async def test_an_overrun_costs_a_pattern_one_message_and_is_reported(local, caplog):
    bot, user = await local.connect("bot-x"), await local.connect("user-a")
    await bot.do("register_pattern", {"name": "runaway", "pattern": RUNAWAY})
    await bot.do("register_pattern", {"name": "fine", "pattern": "a+!"})
    bait = await user.do("message", {"content": BAIT})
    await user.do("message", {"content": "aa"})
    error = await bot.next("error")
    assert (error["code"], error["name"], error["message_id"]) == ("pattern_overrun", "runaway", bait["id"])
    assert [frame["name"] for _, frame in await bot.take("pattern_matched", "error")] == ["fine", "runaway"]
    assert caplog.text.count("'bot-x' met a limit (overrun)") == 1


async def test_a_pattern_that_keeps_overrunning_is_suspended_and_comes_back(
    local, short_suspensions, still_clock, caplog
):
    bot, innocent, user = await local.connect("bot-x"), await local.connect("bot-y"), await local.connect("user-a")
    await bot.do("register_pattern", {"name": "runaway", "pattern": RUNAWAY})
    await innocent.do("register_pattern", {"name": "fine", "pattern": "a+!"})
    await asyncio.gather(*[await user.send("message", {"content": BAIT}) for _ in range(20)])
    codes = [frame["code"] for _, frame in await bot.take("error")]
    assert codes[0] == "pattern_overrun" and "pattern_suspended" in codes and len(codes) < 10
    assert len(await innocent.take("pattern_matched")) == 20
    assert caplog.text.count("'bot-x'") == 2 and "bot-y" not in caplog.text
    still_clock.tick(1)
    async with asyncio.timeout(30):
        while not await bot.take("pattern_matched"):
            await user.do("message", {"content": "aa"})


@pytest.mark.parametrize("start", ["now", "start"])
@pytest.mark.parametrize(
    "costly",
    [
        {"reduce": [ITEMS, {"cat": DOUBLE}, "x"]},
        {"reduce": [ITEMS, {"merge": DOUBLE}, [1]]},
        {"cat": {"reduce": [ITEMS, DOUBLE, 1]}},
        {"some": [ITEMS, {"some": [[0] * 300, {"some": [[0] * 300, False]}]}]},
        {"regex_match": [{"var": "label"}, RUNAWAY]},
        {"regex_match": [{"var": "label"}, {"var": "metadata.regex"}]},
    ],
)
async def test_an_overrun_costs_a_subscription_one_record_and_is_reported(local, costly, start):
    owner, user = await local.connect("user-x"), await local.connect("user-a")
    predicate = {"and": [{"==": [{"var": "origin"}, "o"]}, {"or": [{"==": [{"var": "label"}, "easy"]}, costly]}]}
    subscription = {"name": "s", "predicate": predicate, "from": start}
    if start == "now":
        await owner.do("register_label_subscription", subscription)
    bait = await user.do("message", labelled(BAIT, items=[1] * 200, regex=RUNAWAY))
    easy = await user.do("message", labelled("easy"))
    if start == "start":
        await owner.do("register_label_subscription", subscription)
    error = await owner.next("error")
    assert (error["code"], error["name"], error["seq"]) == ("subscription_overrun", "s", bait["seq"])
    assert (await owner.next("label_assigned"))["seq"] == easy["seq"]


@pytest.mark.parametrize("regex", ["x", "(unclosed"])
async def test_registering_a_suspended_rule_again_buys_no_more_time(local, still_clock, monkeypatch, regex):
    compiled = []

    def compile_slowly(source):
        compiled.append(source)
        started = time.thread_time()
        while time.thread_time() < started + 0.02:
            pass
        return compile_regex(source)

    monkeypatch.setattr("meadows.jsonlogic.compiler.compile_computed_regex", compile_slowly)
    owner, predicate = await local.connect("user-x"), {"regex_match": ["x", {"var": "metadata.regex"}]}
    for _ in range(10):
        await owner.do("register_label_subscription", {"name": "s", "predicate": predicate})
        await owner.do("message", labelled("l", regex=regex))
    assert 0 < len(compiled) <= 4


async def test_a_hidden_record_costs_a_rule_nothing_and_does_not_blind_it(local):
    owner, user = await local.connect("user-x"), await local.connect("user-a")
    predicate = {"regex_match": [{"var": "label"}, RUNAWAY]}
    await owner.do("register_label_subscription", {"name": "s", "predicate": predicate})
    for name in [BAIT] * 5 + ["aa"]:
        await user.do("message", {**labelled(name), "to": ["user-a"]})
    await user.do("message", labelled("aa"))
    assert [event for event, _ in await owner.take("error", "label_assigned")] == ["label_assigned"]


async def test_a_durable_subscription_gets_or_is_told_of_every_record_through_a_suspension(
    local, short_suspensions, monkeypatch
):
    monkeypatch.setattr("meadows.routing.allowance._REFILL_SECONDS", 0.2)
    owner, user = await local.connect("user-x"), await local.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    predicate = {"regex_match": [{"var": "label"}, RUNAWAY]}
    subscription = {"name": "s", "predicate": predicate, "durable": True, "scope": "global"}
    await owner.ask("register_label_subscription", subscription, "subscription_caught_up")
    posts = [(name, group) for name in [BAIT, "aa"] * 4 for group in ("general", "ops")]
    acks = await asyncio.gather(*[await user.send("message", {**labelled(n), "group_id": g}) for n, g in posts])
    expected = [
        (group, ack["seq"], "subscription_overrun" if name == BAIT else None)
        for (name, group), ack in zip(posts, acks, strict=True)
    ]

    def accounted():
        frames = [frame for event, frame in owner.frames if event in ("error", "label_assigned") and "seq" in frame]
        return [(frame["group_id"], frame["seq"], frame.get("code")) for frame in frames]

    await until(lambda: len(accounted()) >= len(expected))
    assert sorted(accounted(), key=lambda each: each[0]) == sorted(expected)
    assert "subscription_suspended" in [frame["code"] for _, frame in await owner.take("error")]


async def test_thousands_of_subscriptions_that_all_match_are_suspended_but_for_the_oldest(local, caplog):
    greedy, modest, user = [await local.connect(f"user-{name}") for name in ("greedy", "modest", "a")]
    await subscribe_many(greedy, 5_000)
    await subscribe_many(modest, 200)
    for _ in range(2):
        await user.do("message", {"content": "x"})
    frames = await greedy.take("label_assigned", "error")
    assert [frame.get("code") or frame["subscription_name"] for _, frame in frames] == [
        "subscription_suspended",
        *[*map(str, range(32))] * 2,
    ]
    assert len(await modest.take("label_assigned")) == 400
    assert "user-greedy" in caplog.text and "user-modest" not in caplog.text
    await greedy.close()
    await modest.close()
    await until(lambda: not local.hub.router.subscribers.matchers)


async def test_one_label_cannot_be_multiplied_into_memory(local):
    greedy, user = await local.connect("user-greedy"), await local.connect("user-a")
    await subscribe_many(greedy, 1_000)
    await user.do("message", labelled("l", a="x" * 99_000))
    assert len(await greedy.take("label_assigned")) == 8


async def test_subscriptions_are_counted_over_all_connections(local, monkeypatch, caplog):
    monkeypatch.setattr(limits, "SUBSCRIPTIONS_PER_IDENTITY", 3)
    first, second, other = [await local.connect(identity) for identity in ("user-x", "user-x", "user-y")]
    assert await subscribe_many(first, 2) == [None, None]
    assert await subscribe_many(second, 2) == [None, "too_many_subscriptions"]
    assert await subscribe_many(first, 2) == await subscribe_many(other, 2) == [None, None]
    assert "user-x" in caplog.text
    await first.close()
    await until(lambda: len(local.hub.sessions) == 2)
    assert await subscribe_many(second, 3) == [None] * 3


async def test_rules_are_bounded_by_the_memory_that_they_take(local):
    bot = await local.connect("bot-x")
    codes = await subscribe_many(bot, 40, predicate={"==": [{"var": "label"}, "x" * 500_000]})
    assert codes == [None] * 31 + ["too_many_subscriptions"] * 9
    patterns = [await bot.call("register_pattern", {"name": name, "pattern": f"{name}{{4990}}"}) for name in "ab"]
    assert [ack.get("code") for ack in patterns] == [None, "too_many_patterns"]
    await bot.do("unregister_label_subscription", {"name": "0"})
    await bot.do("register_pattern", {"name": "b", "pattern": "b{4990}"})


async def test_huge_metadata_does_not_make_a_plain_predicate_overrun(local):
    owner, user = await local.connect("user-x"), await local.connect("user-a")
    await owner.do("register_label_subscription", {"name": "s", "predicate": {"in": ["x" * 95, ITEMS]}})
    await asyncio.gather(*[await user.send("message", labelled("l", items=["x" * 95] * 1_000)) for _ in range(50)])
    assert [event for event, _ in await owner.take("error", "label_assigned")] == ["label_assigned"] * 50
