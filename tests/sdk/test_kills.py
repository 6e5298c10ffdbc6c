"""`kill -9` on the hub and on a bot. MEADOWS_KILL_MESSAGES=100000 gives the long run."""

import asyncio
import os
import random
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from functools import partial

from meadows.bot import Bot
from meadows.client import MeadowClient
from tests.support.wire import token_for, until

MESSAGES = int(os.environ.get("MEADOWS_KILL_MESSAGES", "6000"))

LABELLER = """
from meadows.bot import Bot

bot = Bot("length")

@bot.on_message(start="start", durable=True)
def measure(message):
    message.label("length", chars=len(message.content))

bot.run()
"""


async def test_a_thousand_sends_across_kills_are_each_stored_once_and_bots_work_on(process, clients):
    await process.start()
    bot = Bot("helper")
    bot.command("ping")(lambda: "pong")
    bot.service("loud")(lambda text: text.upper())
    bot.on_message(lambda message: message.label("seen"))
    await bot.start(process.url, token_for("bot-helper"))
    sender, reader, heard = clients(process, "user-ada"), clients(process, "user-bob"), []
    reader.on("message", lambda data: heard.append(data["content"]), inline=True)
    await asyncio.gather(sender.connect(), reader.connect())

    receipts = []
    for number in range(1_000):
        receipts.append(sender.send(str(number)))
        if number in (300, 700):
            await receipts[number - 250]
            await process.stop()
        elif number in (400, 800):
            await process.start()
    acks = [await receipt for receipt in receipts]

    await until(lambda: bot.client.connected and len(heard) >= 1_000)
    await until(lambda: sum("target_msg_id" in record for record in process.records()) == 1_000)
    stored = [record for record in process.records() if record.get("type") == "user"]
    assert [record["content"] for record in stored] == heard == [str(number) for number in range(1_000)]
    assert [record["seq"] for record in stored] == [ack["seq"] for ack in acks]
    assert await sender.call_rpc("service:loud", "hi") == "HI"
    await sender.send_message("@helper ping")
    await until(lambda: heard[-1] == "pong")
    await bot.stop()


async def test_a_durable_bot_and_the_hub_killed_at_random_leave_one_label_on_each_message(process):
    await process.start()
    async with MeadowClient(process.url, token_for("user-ada")) as ada:
        groups = ["general", (await ada.emit("create_group", {"group_id": "ops"}))["group_id"]]
        acks = await asyncio.gather(*(ada.send(f"m{n}", groups[n % 2]) for n in range(MESSAGES)))
    files = [process.directory / f"{group}.jsonl" for group in groups]

    def labelled():
        return sum(path.read_bytes().count(b'"label_assigned"') for path in files)

    async def launch(*options):
        environment = {**os.environ, "MEADOWS_SERVER_URL": process.url, "MEADOWS_JWT_TOKEN": token_for("bot-length")}
        command = (sys.executable, "-m", "meadows", "bot", "run", str(script), "--no-reload", *options)
        return await asyncio.create_subprocess_exec(*command, env=environment)

    script = process.directory.with_name("labeller.py")
    script.write_text(LABELLER)
    chance, kills = random.Random(4), Counter()
    victims = ["bot", "hub", "both"] * max(1, MESSAGES // 12_000)
    chance.shuffle(victims)
    bot = await launch()
    try:
        for victim, mark in zip(victims, sorted(chance.sample(range(1, MESSAGES // 4 * 3), len(victims))), strict=True):
            floor = max(mark, min(labelled() + 1, MESSAGES))
            await until(lambda floor=floor: labelled() >= floor)
            kills[labelled() < MESSAGES] += 1
            if victim != "hub":
                bot.kill()
            if victim != "bot":
                await process.stop()
                await process.start()
            if victim != "hub":
                await bot.wait()
                bot = await launch()
        await until(lambda: labelled() >= MESSAGES)
    finally:
        bot.kill()
        await bot.wait()
    assert await (await launch("--once")).wait() == 0

    records = [record for group in groups for record in process.records(group)]
    labels = Counter(
        record["target_msg_id"] for record in records if "target_msg_id" in record for _ in record["labels"]
    )
    assert labels == {ack["id"]: 1 for ack in acks}
    assert kills[True] >= 1, "no kill came in the middle of the work"
    print(f"{kills[True]} of {len(victims)} kills came in the middle of the work")


CLERK = """
import time
from pydantic import BaseModel
from meadows.bot import Bot

bot = Bot("clerk", memory=True)

class Entry(BaseModel):
    text: str

def file(event, text):
    event.say(f"filing {text}")
    time.sleep(0.003)  # So that some kills come in the middle of a handler.
    event.memory[text] = True
    return f"filed {text}"

bot.command("ask")(lambda context: context.ask("Well?", Entry))
bot.command("count")(lambda context: f"count {len(context.memory)}")
bot.command("file")(lambda context, text: file(context, text))
bot.on_form(Entry)(lambda form: file(form, form.answers.text))
bot.run()
"""


async def test_through_kills_of_hub_and_bot_each_command_and_answer_is_handled_and_answered_once(
    process, clients, soak
):
    flags, chance = ("--bot-rate-limit", "30"), random.Random(12)
    await process.start(*flags)
    script, sent, heard, unhandled_at_kills = process.directory.with_name("clerk.py"), [], [], []
    script.write_text(CLERK)
    people = [clients(process, f"user-p{number}") for number in range(3)]

    async def launch():
        environment = {**os.environ, "MEADOWS_SERVER_URL": process.url, "MEADOWS_JWT_TOKEN": token_for("bot-clerk")}
        return await asyncio.create_subprocess_exec(sys.executable, script, env=environment, stdout=subprocess.PIPE)

    def filed():
        return sum(message["content"].startswith("filed") for message in heard)

    def ask_some():
        for _ in range(chance.randint(5, 20)):
            person, text = chance.choice(people), f"t{len(sent)}"
            if chance.random() < 0.5:
                sent.append(person.send(f"@clerk file {text}"))
            else:
                sent.append(person.post("form_submission", {"reply_to": form_id, "form_data": {"text": text}}))

    def hear(own_id, message):
        """Each message counts once: a private one at its reader, and any other at the first person."""
        if own_id == message.get("to", [people[0].id])[0]:
            heard.append(message)

    for person in people:
        person.on("message", partial(hear, person.id), inline=True)
    await asyncio.gather(*(person.connect() for person in people))
    bot = await launch()
    try:
        assert b"Connected" in await bot.stdout.readline()
        await people[0].send("@clerk ask")
        await until(lambda: len(heard) == 2)
        form_id = heard[1]["id"]
        victims = ["hub", "bot", "both"] * (17 if soak else 1) + ["bot"]
        chance.shuffle(victims)
        for victim in victims:
            ask_some()
            if chance.random() < 0.8:  # Otherwise the kill comes while the last victim is still starting.
                mark = chance.randint(filed(), len(sent) - 1) + 1
                await until(lambda mark=mark: filed() >= mark)
                ask_some()
                await sent[chance.randrange(len(sent) - 5, len(sent))]
            unhandled_at_kills.append(sum(receipt.done for receipt in sent) - filed())
            if victim != "hub":
                bot.kill()
                await bot.communicate()
            if victim != "bot":
                await process.stop()
                ask_some()
                await process.start(*flags)
            if victim != "hub":
                ask_some()
                bot = await launch()
        await asyncio.gather(*sent)
        await until(lambda: filed() >= len(sent))
        await people[0].send("@clerk count")
        await until(lambda: any(message["content"] == f"count {len(sent)}" for message in heard))
    finally:
        with suppress(ProcessLookupError):
            bot.kill()
        await bot.communicate()

    records = process.records()
    replies = Counter(each["content"] for each in records if each.get("type") == "bot" and "fil" in each["content"])
    assert replies == {f"{verb} t{number}": 1 for number in range(len(sent)) for verb in ("filing", "filed")}
    answers = {each["id"] for each in records if each.get("type") == "form_submission"}
    judged = {each["submission_id"] for each in records if each.get("event") == "form_result"}
    assert answers == judged
    in_the_middle = sum(count > 0 for count in unhandled_at_kills)
    assert in_the_middle, "no kill came in the middle of the work"
    print(f"{len(sent)} commands and answers; {in_the_middle} of {len(victims)} kills came with some unhandled")
