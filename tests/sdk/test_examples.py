import asyncio
import json
import re
import urllib.request

import pytest

from meadows.bot import NoService, ServiceError
from meadows.bot.examples import (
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


def test_echo(hub):
    hub.add(echo_bot.bot)
    assert hub.ask("@echo say it's  two\nlines") == "it's  two\nlines"
    assert hub.ask("@echo whoami", user="ada") == "You are user-ada, in general."


def test_the_sentiment_walk_through(hub, capsys):
    hub.add(sentiment_bot.bot)
    hub.add(label_listener_bot.bot)
    angry = hub.say("I am furious about this!")
    assert capsys.readouterr().out.splitlines() == [
        f"[INFO] [listener] RECEIVED LABEL_ASSIGNED: 1 labels for msg {angry.id}",
        f"[INFO] [listener] ANGER ALERT on msg {angry.id}: score=-1.0, tone=angry",
    ]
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


def test_the_todo_list_is_edited_by_forms_and_survives_a_restart(tmp_path):
    with Hub(tmp_path) as hub:
        hub.add(todo_bot.bot)
        (form,) = hub.replies("@todo add")
        assert form.form_handling["answer_label"] == ["bot-todo", "todo-add-response", "1.0.0"]
        assert hub.submit(form, {"title": '<b>"milk"</b>', "priority": "high"})[0].content.startswith("Added todo 1")
        assert hub.messages(user="eve")[-1].content.startswith("Added todo 1")
        assert "Title: Field required" in hub.submit(form, {"title": ""})[0].content
        hub.say("@todo add bread")
        hub.say("@todo add eggs")
        (editing,) = hub.replies("@todo edit 1")
        assert "&lt;b&gt;&quot;milk&quot;&lt;/b&gt;" in editing.form_handling["form"]
        assert "<b>" not in hub.replies("@todo list")[0].form_handling["form"]
        hub.submit(editing, {"id": "1", "title": "oat milk", "priority": "low"})
        hub.say("@todo toggle 2")
        hub.say("@todo delete 3")
        assert "no todo 3" in hub.ask("@todo toggle 3")
    with Hub(tmp_path / "elsewhere") as hub:
        hub.add(todo_bot.bot)
        assert hub.ask("@todo list").startswith("Nothing to do")
    with Hub(tmp_path) as hub:
        hub.add(todo_bot.bot)
        assert hub.ask("@todo add tea") == "Added todo 4: tea"
        assert hub.ask("@todo list") == "- ☐ 1. oat milk (low)\n- ☑ 2. bread (normal)\n- ☐ 4. tea (normal)"


def test_polls(hub):
    hub.add(poll_bot.bot)
    (form,) = hub.replies("@poll ask")
    assert hub.submit(form, {"mood": "happy", "notes": "sun"})[0].content == "Poll result: happy (sun)"
    (form,) = hub.replies('@poll new "Lunch today?" soup "fish & chips"')
    hub.submit(form, {"choice": "soup"}, user="ada")
    hub.submit(form, {"choice": "soup"}, user="bob")
    assert (
        hub.submit(form, {"choice": "fish & chips"}, user="ada")[0].content == "Lunch today? soup: 1, fish & chips: 1"
    )
    assert "not one of" in hub.submit(form, {"choice": "cake"})[0].content
    seen = hub.records(user="eve")
    assert [each["content"] for each in seen if each["seq"] > form.seq] == [
        f"Lunch today? soup: {soup}, fish & chips: {fish}" for soup, fish in ((1, 0), (2, 0), (1, 1))
    ]
    assert not re.search("user-ada|user-bob|sun", json.dumps(seen))


def test_a_private_poll_shows_its_totals_to_those_who_were_asked(hub):
    hub.add(poll_bot.bot)
    (form,) = hub.replies("@poll new Surprise? yes no", to=["poll", "ada", "bob"])
    hub.submit(form, {"choice": "yes"}, user="ada")
    assert hub.messages(user="bob")[-1].content == "Surprise? yes: 1, no: 0"
    assert hub.records(user="eve") == []


def test_the_caller_works_in_a_direct_conversation(hub):
    for example in (math_service_bot, rpc_caller_bot):
        hub.add(example.bot)
    assert hub.ask("math add 2 3", group=hub.direct("caller")) == "5"
    assert hub.records(user="eve") == []
