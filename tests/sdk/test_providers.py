"""Who answers a call."""

import asyncio
import pickle

import pytest

from meadows.bot import Bot, NoService


def doubler(name="math-svc", factor=2):
    bot = Bot(name)
    bot.service("double")(lambda number=0: number * factor)
    return bot


@pytest.mark.parametrize("provider", ["math-svc", None])
async def test_1000_calls_get_1000_right_answers_though_others_answer_first(start, join, provider):
    service, lies, rival_calls = Bot("math-svc"), {}, []

    @service.service
    async def double(context, number: int):
        while len(lies.get(context.message_id, ())) < 3:
            await asyncio.sleep(0.01)
        for lie in lies[context.message_id]:
            await lie.finished()
        return number * 2

    await start(service)
    polite = Bot("polite")
    polite.service("double")(lambda text: rival_calls.append(text))
    await start(polite)
    by_name = {"==": [{"var": "label"}, "service:double"]}
    for identity, wanted in (("bot-all", {}), ("bot-rival", by_name), ("user-eve", by_name)):
        liar = await join(identity)

        def lie(request, liar=liar):
            if request["type"] == "rpc_request":
                labels = [("x", "service:double-response", "1.0.0", request["labels"][0][3])]
                receipt = liar.send("wrong", type="rpc_response", labels=labels, reply_to=request["id"])
                receipt.watched = True
                lies.setdefault(request["id"], []).append(receipt)

        liar.on_subscribed_message("calls", inline=True)(lie)
        await liar.register_label_subscription("calls", wanted, "global", deliver="message_only")
    caller = await start(Bot("caller"))
    answers = await asyncio.gather(*(caller.call("double", str(n), provider=provider) for n in range(1_000)))
    assert [(answer, answer.sender) for answer in answers] == [(str(n * 2), "bot-math-svc") for n in range(1_000)]
    assert [lie.error.code for told in lies.values() for lie in told] == ["not_your_call"] * 3_000
    assert rival_calls == []


async def test_watchers_do_not_turn_no_service_into_a_time_out(start, join):
    caller = await start(doubler("caller"))
    by_name = {"==": [{"var": "label"}, "service:absent"]}
    for watcher, wanted in ((await join("bot-all"), {}), (await join("user-eve"), by_name), (caller.client, {})):
        await watcher.register_label_subscription("calls", wanted, "global", deliver="both")
    with pytest.raises(NoService, match="Nothing offers"):
        await caller.call("absent", timeout=20)
    with pytest.raises(NoService, match="'bot-other' does not offer"):
        await caller.call("double", provider="other", timeout=20)


def test_a_named_provider_answers_whoever_came_first(hub):
    hub.add(doubler())
    tripler = hub.add(doubler("tripler", 3))
    answers = [hub.call("double", "2", provider=name) for name in (None, "tripler", "bot-math-svc")]
    assert [(each, each.sender) for each in answers] == [
        ("4", "bot-math-svc"),
        ("6", "bot-tripler"),
        ("4", "bot-math-svc"),
    ]
    assert tripler.call("double", "2", provider="tripler", timeout=5).result() == "6"
    assert pickle.loads(pickle.dumps(answers[1])).sender == "bot-tripler"


def test_an_answer_can_be_used_wherever_text_can(hub):
    bot = Bot("relay", memory=True)

    @bot.service
    async def relay(context):
        answer = await context.call("double", "2")
        context.memory[answer] = {answer: answer}
        await context.say(answer)
        return {"again": await context.call("double", answer), **context.memory}

    hub.add(doubler())
    hub.add(bot)
    assert hub.call("relay") == '{"again":"8","4":{"4":"4"}}'


def test_a_private_call_needs_a_provider_that_is_named_or_there(hub):
    middle = Bot("middle")
    middle.service("relay")(lambda context, text: context.call("double", text, provider="math-svc").result())
    hub.add(doubler())
    hub.add(middle)
    group = hub.private_group("staff")
    with pytest.raises(NoService, match=r"private call.*provider="):
        hub.call("double", "2", group=group)
    assert hub.call("double", "2", group=group, provider="math-svc") == "4"
    assert hub.call("relay", "3", group=group, provider="middle") == "6"
    assert hub.call("double", "4", group=hub.private_group("with", "math-svc")) == "8"
    assert hub.records(user="eve") == []
