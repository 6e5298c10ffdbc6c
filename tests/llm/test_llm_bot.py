import asyncio
import runpy
import sys
import threading
from dataclasses import replace

import pytest

from meadows.bot import Bot, LLMBot, ServiceError, UserError
from meadows.bot.examples.llm_bot import make_bot
from meadows.bot.llm import Model, ModelError
from meadows.client import MeadowClient
from tests.llm.standin import CUT, STALL, calling, delta, saying


@pytest.fixture
def llm(hub, endpoint):
    return hub.add(make_bot(Model.from_environment()))


@pytest.fixture
def shop(hub):
    bot = Bot("shop")
    bot.asked = []

    @bot.service
    def price(item: str, count: int = 1) -> float:
        """What it costs."""
        bot.asked.append(item)
        if item == "cake":
            raise UserError("No cake.")
        return 2.5 * count

    return hub.add(bot)


async def test_an_answer_is_shown_before_the_model_has_finished(hub, endpoint, llm):
    seen, pieces, answers = threading.Event(), asyncio.Queue(), asyncio.Queue()
    endpoint.script = [saying("Once", lambda: seen.wait(20), " upon")]
    async with MeadowClient(hub.url, hub.token("ada")) as ada:
        ada.on("message_streaming", pieces.put_nowait, inline=True)
        await ada.send_message("@llm a story")
        ada.on("message", answers.put_nowait, inline=True)
        assert (await pieces.get())["text"] == "Once"
        assert answers.empty()
        seen.set()
        assert (await answers.get())["content"] == "Once upon"
    assert endpoint.requests[0]["model"] == "tiny"


def test_the_model_gets_the_reply_chain_and_no_other_talk(hub, endpoint, llm):
    endpoint.script = [saying("Oslo."), saying("Bern."), saying("Rome.")]
    (first,) = hub.replies("@llm capital of Norway?", user="ada")
    hub.say("something else", user="bob")
    (second,) = hub.replies("and Switzerland?", user="ada", quote=first)
    assert endpoint.turns() == [("user", "capital of Norway?"), ("assistant", "Oslo."), ("user", "and Switzerland?")]
    assert hub.ask("Italy?", user="bob", quote=second) == "Rome."
    assert endpoint.turns()[2:] == [("user", "ada: and Switzerland?"), ("assistant", "Bern."), ("user", "bob: Italy?")]


def test_a_direct_conversation_carries_on_without_quoting(hub, endpoint, llm, shop):
    endpoint.script = [saying("Hello."), saying("Ada.")]
    hub.ask("I am Ada", group=hub.direct(llm))
    hub.ask("who am I?", group=hub.direct(llm))
    assert endpoint.turns() == [("user", "I am Ada"), ("assistant", "Hello."), ("user", "who am I?")]
    assert "tools" not in endpoint.requests[-1]


def test_a_public_question_does_not_get_the_private_text_that_it_quotes(hub, endpoint, llm):
    endpoint.script = [saying("Noted."), saying("Nothing.")]
    (private,) = hub.replies("@llm the code is 1234", user="ada", to=llm)
    assert private.to == ("user-ada",)
    hub.ask("@llm what was that?", user="ada", quote=private)
    assert endpoint.turns() == [("user", "what was that?")]


def test_a_tool_is_called_and_appears_in_the_trace(hub, endpoint, llm, shop):
    endpoint.script = [["Let me see.", *calling("price", {"item": "tea", "count": 2})], saying("It is 5.")]
    (answer,) = hub.replies("@llm two teas?")
    assert answer.content == "Let me see.\n\nIt is 5."
    assert list(endpoint.tools()) == ["price"]
    assert endpoint.tools()["price"]["parameters"]["properties"]["count"]["type"] == "integer"
    assert endpoint.requests[1]["messages"][-1] == {"role": "tool", "tool_call_id": "c1", "content": "5.0"}

    async def trace():
        async with MeadowClient(hub.url, hub.token("bob")) as bob:
            return await bob.fetch("fetch_trace", message_id=answer.quoted_message.id)

    story = [(each["type"], each["content"]) for each in asyncio.run(trace())["messages"]]
    assert story[1:3] == [("rpc_request", '{"item":"tea","count":2}'), ("rpc_response", "5.0")]


@pytest.mark.parametrize("is_shop_in", [True, False])
@pytest.mark.parametrize("place", ["to", "private group"])
def test_a_tool_call_keeps_the_audience_of_its_question(hub, endpoint, llm, shop, place, is_shop_in):
    endpoint.script = [calling("price", {"item": "secret"}), saying("Done.")]
    bots = [llm, shop] if is_shop_in else [llm]
    where = {"to": bots} if place == "to" else {"group": hub.private_group("den", *bots, user="ada")}
    assert hub.ask("@llm price my secret", user="ada", **where) == "Done."
    assert shop.asked == (["secret"] if is_shop_in else [])
    assert endpoint.turns()[-1][1].startswith("2.5" if is_shop_in else "Error")
    assert hub.records(user="bob") == []


def test_the_model_is_told_of_its_bad_calls(hub, endpoint, llm, shop):
    calls = [("price", "{oops"), ("llm-query", {"prompt": "x"}), ("price", {}), ("price", {"item": "cake"})]
    endpoint.script = [*(calling(*each) for each in calls), saying("Sorry.")]
    assert hub.ask("@llm cake?") == "Sorry."
    results = [text for role, text in endpoint.turns() if role == "tool"]
    for result, words in zip(results, ("JSON object", "no such tool", "`item` is missing", "No cake"), strict=True):
        assert words in result


def test_calls_end_and_go_only_to_the_services_allowed(hub, endpoint, shop):
    hub.add(make_bot(Model.from_environment(), ["none"]))
    endpoint.script = [calling("price", {"item": "tea"})] * 6
    assert "too many tool calls" in hub.ask("@llm tea?")
    assert (endpoint.script, endpoint.tools(), shop.asked) == ([], {}, [])


def test_each_failure_is_told_plainly(hub, endpoint, caplog):
    hub.add(make_bot(replace(Model.from_environment(), key="sk-secret")))
    for reply, partial, words in (
        (401, None, "status 401. Check `MEADOWS_LLM_KEY`"),
        (429, None, "busy"),
        (500, None, "status 500"),
        (307, None, "status 307"),
        (["Half", CUT], "Half […]", "broke off"),
        (["Half"], "Half […]", "broke off"),
        (["Half", {"error": {"message": "out of memory"}}], "Half […]", "broke off"),
        ([b"not json"], None, "broke off"),
        ([b"[1]"], None, "broke off"),
        (["Long", delta("length")], "Long […]", "limit"),
        ([delta(refusal="No.")], None, "declined"),
        ([delta("content_filter")], None, "declined"),
        (saying(" "), None, "empty"),
    ):
        endpoint.script = [reply]
        *begun, told = [each.content for each in hub.replies("@llm hello")]
        assert begun == ([partial] if partial else []), reply
        assert words in told and "sk-secret" not in told, reply
    assert len(endpoint.requests) == 13
    assert "No, Bearer [key]" in caplog.text


def test_a_stalled_or_absent_endpoint_is_told_plainly(hub, endpoint):
    hub.add(make_bot(replace(Model.from_environment(), timeout=0.2)))
    endpoint.script = [STALL, ["Half", STALL]]
    for _ in range(2):
        assert hub.replies("@llm hello")[-1].content == "The model is too slow: it said nothing for 0.2 s."
    endpoint.ended.set()
    endpoint.shutdown()
    endpoint.socket.close()
    with pytest.raises(ModelError, match="cannot be reached"):
        asyncio.run(Model.from_environment().answer("hello"))


def test_the_service_answers_one_prompt_without_tools(hub, endpoint, llm, shop):
    endpoint.script = [saying("Bl", "ue"), 404]
    assert hub.call("llm-query", "Name a colour") == "Blue"
    assert (endpoint.turns(), endpoint.tools()) == ([("user", "Name a colour")], {})
    with pytest.raises(ServiceError, match="MEADOWS_LLM_MODEL"):
        hub.call("llm-query", {"prompt": "Again"})


async def test_no_other_programs_setting_is_used(endpoint, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: theirs\nAuthorization: Bearer theirs")
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    endpoint.script = [saying("a"), saying("b")]
    await Model.from_environment().answer("hello")
    monkeypatch.setenv("MEADOWS_LLM_KEY", "ours")
    await Model.from_environment().answer("hello")
    assert [each.get("authorization") for each in endpoint.headers] == [None, "Bearer ours"]
    assert "theirs" not in str(endpoint.headers)
    monkeypatch.delenv("MEADOWS_LLM_URL")
    with pytest.raises(ModelError, match="No model is set"):
        Model.from_environment()


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize(("name", "value"), [("URL", ""), ("URL", "localhost:1"), ("TIMEOUT", "nan"), ("KEY", "é")])
def test_a_bad_setting_stops_the_example_at_its_start(endpoint, monkeypatch, name, value):
    monkeypatch.setenv(f"MEADOWS_LLM_{name}", value)
    with pytest.raises(SystemExit, match=f"MEADOWS_LLM_{name}"):
        runpy.run_module("meadows.bot.examples.llm_bot", run_name="__main__")


def test_a_missing_extra_is_named(endpoint, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(ModelError, match=r'pip install "\.\[llm\]"'):
        Model.from_environment()


def test_an_llmbot_asks_the_environments_model(hub, endpoint):
    class Oracle(LLMBot):
        BOT_NAME = "oracle"
        BOT_COMMANDS = [{"name": "ask", "description": "Ask."}]

    hub.add(Oracle)
    endpoint.script = [saying("Yes."), 429]
    hub.say("It rains", user="bob")
    assert hub.ask("@oracle ask a coat?", user="ada") == "Yes."
    assert endpoint.turns() == [("user", "bob: It rains\nada: ask a coat?")]
    assert "busy" in hub.ask("@oracle ask again")
    assert hub.replies("@oracle other") == []
