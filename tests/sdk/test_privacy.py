"""An answer to something private is private, however the bot gives it."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from meadows.bot import BaseBot, Bot, Refusal, UserError
from tests.support.wire import until


class Guess(BaseModel):
    number: int


def answering_bot():
    bot = Bot("desk")
    bot.service("upper")(lambda text: text.upper())

    @bot.command
    async def every(context, text: str):
        context.reply(f"reply {text}")
        context.say(f"say {text}")
        context.ask(f"ask {text}", Guess)
        bot.send(f"send {text}", context.group_id)
        bot.ask(f"bot.ask {text}", Guess, group_id=context.group_id)
        context.label("seen", text=text)
        return await context.call("upper", text) + await bot.call("upper", text)

    @bot.command
    def number(value: int):
        raise UserError(f"not {value}")

    bot.on_pattern("match.*")(lambda match: f"pattern {match.text}")
    bot.on_message(lambda message: f"message {message.content}" if "hear" in message.content else None)
    bot.on_label("seen")(lambda label: f"label {label.metadata['text']}")
    return bot


@pytest.mark.parametrize("where", ["to", "group", "direct", "to in a group"])
def test_every_kind_of_answer_has_the_questions_audience(hub, where):
    bot, group, to = hub.add(answering_bot()), "general", ["desk", "bob"] if "to" in where else None
    if "group" in where:
        group = hub.private_group("staff", bot, "bob", *(["eve"] if to else []), user="ada")
    elif where == "direct":
        group = hub.direct(bot, user="ada")
    asked = {
        "every x": ["XX", "ask x", "bot.ask x", "label x", "reply x", "say x", "send x"],
        "number 3": ["not 3"],
        "number match": ["`value` must be a whole number", "pattern match"],
        "hear": ["There is no command", "message @desk hear"],
        "help": ["- `@desk every"],
    }
    for text, beginnings in asked.items():
        answers = sorted(each.content for each in hub.replies(f"@desk {text}", user="ada", group=group, to=to))
        assert [answer[: len(start)] for answer, start in zip(answers, beginnings, strict=True)] == beginnings
    if where != "direct":
        assert hub.messages(group, user="bob") == hub.messages(group, user="ada")
    assert hub.records(user="eve") == []
    if to:
        assert hub.records(group, user="eve") == []
    else:
        with pytest.raises(Refusal, match=group):
            hub.records(group, user="eve")


def test_the_author_can_narrow_or_widen_an_answer(hub):
    bot = Bot("desk")

    @bot.command
    def narrow(context):
        context.reply(f"{context.is_private}", private=True)
        context.say("said", private=True)
        context.ask("asked", Guess, private=True)
        bot.send("for bob", to="bob")

    @bot.command
    def widen(context, text: str):
        context.reply(f"{context.is_private}", private=False)
        bot.send("sent", quoted_message_id=context.message_id, original_command=context.content, to=None)

    hub.add(bot)
    assert hub.messages(user="bob") == []
    assert [each.content for each in hub.replies("@desk narrow", user="ada")] == ["False", "said", "asked"]
    hub.say("@desk widen secret", user="ada", to=bot)
    seen = hub.records(user="bob")
    assert [each["content"] for each in seen] == ["@desk narrow", "for bob", "True", "sent"]
    assert "secret" not in json.dumps(seen)
    assert hub.ask("@desk widen x", group=hub.private_group("staff", bot)) == "True"


def test_a_message_for_nobody_is_not_for_everybody(hub):
    bot = hub.add(Bot("desk"))
    receipt = bot.send("secret", to=[])
    receipt.watched = True
    hub.emit("flush")
    assert receipt.done
    assert hub.records(user="eve") == []


def test_a_class_based_bot_is_as_discreet(hub):
    class Classic(BaseBot):
        BOT_NAME = "classic"

        def handle(self, command, args, raw_args, message, thread_context):
            self._send_text(message["group_id"], "text")
            self.send_form("form", ("classic", "answer", "1.0.0"), "<input name=a>", message["group_id"])
            self.emit_rpc_request("service:upper", args[0])
            self.fetch_messages([message["id"]], callback=lambda found: self.send("fetched"))
            return "returned"

    bot = Classic()
    bot.register_pattern("p", "secret")
    bot.on_pattern_matched("p")(lambda *fields: bot._send_text(fields[4], "matched"))
    bot.register_label_subscription("all", {"==": [{"var": "label"}, "room:general"]}, deliver="message_only")
    bot.client.on_subscribed_message("all")(lambda data: data["type"] == "user" and bot.send("heard"))
    hub.add(bot)
    asked = hub.say("@classic go secret", user="ada", to=bot)
    bot.send("later", "general", asked.id).result()
    answers = {each.content for each in hub.messages(after=asked.seq, user="ada")}
    assert answers == {"text", "form", "fetched", "returned", "matched", "heard", "later"}
    assert hub.records(user="eve") == []


@pytest.mark.parametrize("shared", [False, True])
def test_who_gets_a_forms_answer_and_the_reply(hub, shared):
    bot, spy, overheard = Bot("quiz"), Bot("spy"), []
    bot.command("go")(lambda context: context.ask("Guess", Guess, shared=shared))
    spy.on_form("guess-response", origin="bot-quiz")(lambda form: overheard.append(form.answers))

    @bot.on_form(Guess)
    def guessed(form):
        if form.answers.number < 0:
            raise UserError("Too low")
        form.say("Someone guessed", private=False)
        return "Right"

    hub.add(bot)
    hub.add(spy)
    (form,) = hub.replies("@quiz go")
    invalid, refused, taken = (hub.submit(form, {"number": number}, user="ada") for number in ("x", -1, 7))
    assert (invalid, invalid.errors.keys(), refused, refused.errors) == ([], {"number"}, [], {"": "Too low"})
    assert (taken.accepted, [each.content for each in taken]) == (True, ["Someone guessed", "Right"])
    public = [each.get("content") for each in hub.records(after=form.seq, user="eve")]
    assert (public, len(overheard)) == ((["Someone guessed", "Right"], 3) if shared else (["Someone guessed"], 0))


def test_send_form_is_sealed_on_request(hub):
    bot = hub.add(Bot("quiz"))
    assert hub.messages() == []
    bot.send_form("open", ("quiz", "a", "1.0.0"))
    bot.send_form("sealed", ("quiz", "a", "1.0.0"), sealed=True, to=["tester"]).result()
    forms = {each.content: (each.form_handling.get("sealed"), each.to) for each in hub.messages()}
    assert forms == {"open": (None, None), "sealed": (True, ("user-tester",))}


async def test_direct_messages_keep_their_order_and_outlast_a_stop(start, join):
    ada, heard = await join("user-ada"), []
    ada.on("message", heard.append, inline=True)
    bot = await start(Bot("desk"))
    with pytest.raises(Refusal, match="nobody"):
        await bot.direct("nobody", "hello")
    receipts = await asyncio.to_thread(lambda: [bot.direct(["ada", "user-ada"][n % 2], str(n)) for n in range(200)])
    bot.direct("ada", "200")
    await bot.stop()
    await until(lambda: len(heard) == 201)
    assert [each["content"] for each in heard] == [str(n) for n in range(201)]
    assert [receipt.result()["id"] for receipt in receipts] == [each["id"] for each in heard[:200]]
    assert {each["group_id"] for each in heard} == ada.audiences.directs


@pytest.mark.parametrize("event", ["erase", "purge", "request_user_jwt", "request_bot_jwt", "renew_invite"])
async def test_what_must_not_happen_twice_is_not_sent_again(local, proxied, event):
    ada, proxy = await proxied(local, "moderate")
    await ada.flush()
    risky, safe = ada.post(event, {}), ada.send("again")
    (await proxy.catch(b"")).cut()
    assert (await safe)["ok"]
    assert risky.error.code == "connection_lost"
