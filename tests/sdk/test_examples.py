import asyncio
import json
import re
import runpy
import urllib.request
from pathlib import Path

import pytest

from meadows.bot import NoService, ServiceError
from meadows.bot.examples import (
    alert_bot,
    echo_bot,
    echo_service_bot,
    label_listener_bot,
    math_service_bot,
    poll_bot,
    rpc_caller_bot,
    sentiment_bot,
    temporal_bot,
    todo_bot,
)
from meadows.client import MeadowClient
from meadows.testing import Hub
from tests.support.wire import token_for, until


def test_echo(hub):
    hub.add(echo_bot.bot)
    assert hub.ask("@echo say it's  two\nlines") == "it's  two\nlines"
    assert hub.ask("@echo slowly a b") == "a b "
    assert hub.ask("@echo whoami", user="ada") == "You are user-ada, in general."


def test_the_sentiment_walk_through(hub, capsys):
    hub.add(sentiment_bot.bot)
    hub.add(label_listener_bot.bot)
    angry = hub.say("I am furious about this!")
    assert capsys.readouterr().out.splitlines() == [
        f"[INFO] [listener] RECEIVED LABEL_ASSIGNED: 1 labels for msg {angry.id}",
        f"[INFO] [listener] ANGER ALERT on msg {angry.id}: score=-1.0, tone=angry",
    ]
    alert = hub.messages()[-1]
    assert (alert.bot_name, alert.quoted_message.id, hub.labels(alert)) == ("listener", angry.id, [])
    assert hub.labels(hub.say("Thanks, great"))[0].metadata == {"score": 1.0, "tone": "positive"}
    assert "ALERT" not in capsys.readouterr().out


def test_the_rpc_walk_through(hub, capsys):
    for example in (echo_service_bot, math_service_bot, rpc_caller_bot):
        hub.add(example.bot)
    asked = ("echo hello world", "math add 2 3", "math power 2 10")
    assert [hub.ask(f"@caller {each}") for each in asked] == ["Echo: hello world", "5", "1024"]
    printed = capsys.readouterr().out
    ids = re.findall(r"request (\w+):", printed)
    assert printed.splitlines() == [
        f"[INFO] [caller] Sent echo request {ids[0]}: hello world",
        f"[INFO] [caller] RPC response (req={ids[0]}): Echo: hello world",
        f"[INFO] [caller] Sent math request {ids[1]}: add 2 3",
        f"[INFO] [caller] RPC response (req={ids[1]}): 5",
        f"[INFO] [caller] Sent math request {ids[2]}: power 2 10",
        f"[INFO] [caller] RPC response (req={ids[2]}): 1024",
    ]
    command, request, response, _ = hub.records()[-4:]
    assert (request["quoted_message"]["id"], response["reply_to"]) == (command["id"], request["id"])
    assert "no answer" in hub.ask("@caller math divide 1 0")
    with pytest.raises(ServiceError, match="no answer"):
        hub.call("math", "power 9 999999999")


def test_the_webhook_walk_through(hub):
    hub.add(math_service_bot.bot)
    hub.emit("create_group", {"group_id": "test"})
    labels = [["bot-math-svc", "service:math", "1.0.0", {"request_id": "req-002"}]]
    body = json.dumps({"content": "add 2 3", "type": "rpc_request", "labels": labels}).encode()
    headers = {"Authorization": f"Bearer {hub.token('caller', bot=True)}"}
    urllib.request.urlopen(urllib.request.Request(f"{hub.url}/r/test?wait=20", body, headers)).close()
    response = hub.records("test")[-1]
    assert (response["type"], response["content"]) == ("rpc_response", "5")
    assert response["labels"] == [["bot-math-svc", "service:math-response", "1.0.0", {"request_id": "req-002"}]]


def test_no_example_hears_calls_that_are_not_for_it(hub):
    for example in (sentiment_bot, label_listener_bot, temporal_bot, todo_bot, poll_bot, math_service_bot):
        hub.add(example.bot)
    with pytest.raises(NoService):
        hub.call("absent")


async def test_a_thousand_concurrent_calls_each_get_their_own_answer(hub):
    hub.add(math_service_bot.bot)
    async with MeadowClient(hub.url, hub.token("caller", bot=True)) as client:
        answers = await asyncio.gather(*(client.call_rpc("service:math", f"multiply {n} 3") for n in range(1_000)))
    assert answers == [str(n * 3) for n in range(1_000)]


def test_the_todo_list_is_one_message_that_changes_in_place_and_survives_a_restart(tmp_path):
    with Hub(tmp_path) as hub:
        hub.add(todo_bot.bot)
        (form,) = hub.replies("@todo add")
        assert form.form_handling["answer_label"] == ["bot-todo", "todo-add-response", "1.0.0"]
        assert hub.submit(form, {"title": "<b>2*3*4", "priority": "high"})[0].content == r"Added todo 1: \<b\>2\*3\*4"
        assert hub.submit(form, {"title": ""}).errors == {"title": "Field required."}
        (listing,) = hub.replies("@todo list")
        for press in ({"title": "bread"}, {"title": "eggs"}, {"done": "2"}, {"delete": "3"}, {"delete": "3"}):
            pressed = hub.submit(listing, {"title": "", **press})
            assert (pressed, pressed.accepted) == ([], True)
        assert hub.submit(listing, {"done": "3"}).errors == {"": "There is no todo 3."}
        listing = hub.current(listing)
        assert listing.content == "**To do:** 1 open, 1 done"
        assert "☐ 1. &lt;b&gt;2*3*4 (high)" in listing.form_handling["form"]
        (editing,) = hub.submit(listing, {"edit": "1"})
        assert hub.submit(editing, {"title": "oat milk"}).accepted
    with Hub(tmp_path) as hub:
        hub.add(todo_bot.bot)
        assert hub.ask("@todo add tea") == "Added todo 4: tea"
        assert hub.current(listing).content == "**To do:** 2 open, 1 done"
        assert hub.ask("@todo text") == "☐ 1. oat milk (high)\n☑ 2. bread\n☐ 4. tea"
        (newer,) = hub.replies("@todo list")
        assert hub.current(listing).removed
        hub.emit("remove_message", {"message_id": newer.id})
        assert hub.ask("@todo done 4") == "☑ 4. tea"


def tally(*votes):
    return "📊 Lunch?\n- soup: **{}**\n- fish \\& chips: **{}**".format(*votes)


def test_a_poll_is_one_message_that_hides_who_voted_and_can_be_closed(hub):
    hub.add(poll_bot.bot)
    (form,) = hub.replies("@poll ask")
    assert hub.submit(form, {"mood": "happy", "notes": "sun"})[0].content == "Poll result: happy (sun)"
    (form,) = hub.replies('@poll new Lunch? soup "fish & chips"')
    for user, choice in (("ada", "soup"), ("bob", "soup"), ("ada", "fish & chips")):
        assert hub.submit(form, {"choice": choice}, user=user).accepted
    assert hub.submit(form, {"choice": "cake"}).errors.keys() == {"choice"}
    assert [each.content for each in hub.messages(after=form.seq - 1, user="eve")] == [tally(1, 1)]
    assert not re.search("user-ada|user-bob|sun", json.dumps(hub.records(user="eve")))
    assert hub.ask("@poll close", user="eve").startswith("You have no open poll here.")
    hub.say("@poll close")
    assert hub.current(form).closed


def test_a_private_poll_shows_its_totals_to_those_who_were_asked(hub):
    hub.add(poll_bot.bot)
    (form,) = hub.replies('@poll new Lunch? soup "fish & chips"', to=["poll", "ada", "bob"])
    hub.submit(form, {"choice": "soup"}, user="ada")
    assert hub.current(form, user="bob").content == tally(1, 0)
    assert hub.records(user="eve") == []


@pytest.fixture
async def poll():
    """A copy of the example, since the module's own goes on to other tests."""
    yield (bot := runpy.run_path(poll_bot.__file__)["bot"])
    await bot.stop()


async def test_200_people_see_the_right_tally_also_after_a_restart(process, clients, poll):
    await process.start("--bot-rate-limit", "30", "--rpc-rate-limit", "6000")
    await poll.start(process.url, token_for("bot-poll"))
    shown = {}
    voters = [clients(process, f"user-v{number}") for number in range(200)]
    for voter in voters:
        for event in ("message", "message_edited"):
            voter.on(event, lambda data, voter=voter: shown.update({voter: data}), inline=True)
    await asyncio.gather(*(voter.connect() for voter in voters))
    await voters[0].send('@poll new Lunch? soup "fish & chips"')
    await until(lambda: shown.get(voters[0], {}).get("content") == tally(0, 0))
    form_id = shown[voters[0]]["id"]
    key = re.search(r'name="poll" value="(.*?)"', shown[voters[0]]["metadata"]["meadows"]["form_handling"]["form"])[1]

    async def vote(voter, choice):
        await voter.emit(
            "form_submission",
            {"reply_to": form_id, "form_data": {"poll": key, "choice": ["soup", "fish & chips"][choice]}},
        )

    for at in range(0, 200, 20):
        await asyncio.gather(*(vote(voter, number % 4 // 3) for number, voter in enumerate(voters[at : at + 20])))
    await until(lambda: [each["content"] for each in shown.values()] == [tally(150, 50)] * 200)

    await poll.stop()
    await process.stop()
    await process.start()
    await vote(voters[0], 1)
    await poll.start()
    await until(lambda: [each["content"] for each in shown.values()] == [tally(149, 51)] * 200)
    assert [record["id"] for record in process.records() if record.get("type") == "bot"] == [form_id]


def test_an_alert_is_acknowledged_and_resolved_in_place(hub):
    assert len(Path(alert_bot.__file__).read_text(encoding="utf-8").splitlines()) <= 30
    hub.add(alert_bot.bot)
    (page,) = hub.replies("ALERT disk full", user="monitor")
    assert (page.content, page.quoted_message.content) == ("🔴 Firing", "ALERT disk full")
    hub.submit(page, {"step": "acknowledge"}, user="ada")
    assert hub.current(page).content == "🟡 Acknowledged by ada"
    assert "Acknowledge<" not in hub.current(page).form_handling["form"]
    hub.submit(page, {"step": "resolve"}, user="bob")
    assert (hub.current(page).content, hub.current(page).closed) == ("🟢 Resolved by bob", True)
    assert len(hub.messages()) == 2


def test_a_late_acknowledgement_does_not_reopen_an_alert(hub):
    hub.add(alert_bot.bot)
    (page,) = hub.replies("ALERT disk full")
    hub.remove(alert_bot.bot)
    for step in ("resolve", "acknowledge"):
        hub.submit(page, {"step": step})
    hub.add(alert_bot.bot)
    assert hub.current(page).content == "🟢 Resolved by tester"


def test_the_caller_works_in_a_direct_conversation(hub):
    for example in (math_service_bot, rpc_caller_bot):
        hub.add(example.bot)
    assert hub.ask("math add 2 3", group=hub.direct("caller")) == "5"
    assert hub.records(user="eve") == []
