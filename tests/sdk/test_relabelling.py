"""Backfill, `unlabel`, replacing and dry runs."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from meadows.bot import BaseBot, Bot, Refusal
from meadows.client import MeadowClient
from tests.sdk.test_docs import DOCS, write_out
from tests.support.wire import until


def triage(version, rule, **options):
    bot = Bot("triage", version=version, memory=True)
    bot.on_message(**options)(rule)
    return bot


def names(hub, message):
    return [f"{each.label}@{each.semver}" for each in hub.labels(message)]


def logs(hub):
    return {path: path.read_bytes() for path in hub.directory.rglob("*.jsonl")}


def test_the_walk_through(hub, tmp_path):
    if not shutil.which("bash") and not os.environ.get("CI"):
        pytest.skip("bash is absent")
    write_out("temporal-bots.md", tmp_path, DOCS)
    exec((tmp_path / "pager_bot.py").read_text(), page := {})
    old = hub.add(triage("1.0.0", lambda it: it.label("sev1" if "down" in it.content else "sev3")))
    alerts = ["postgres is down", "slow download from postgres", "nginx DOWN"]
    hub.emit("create_group", {"group_id": "ops"}, user="ada")
    for alert in alerts:
        hub.say(f"ALERT {alert}", user="ada", group="ops")
    hub.remove(old)
    hub.add(page["bot"])

    def run(command):
        is_bots = command.startswith("meadows bot")
        variables = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "MEADOWS_SERVER_URL": hub.url,
            "MEADOWS_JWT_TOKEN": hub.token("triage" if is_bots else "ada", bot=is_bots),
        }
        script = ["bash", "-o", "pipefail", "-c", command]
        printed = subprocess.check_output(script, cwd=tmp_path, env=os.environ | variables, encoding="utf-8")
        return re.sub(r"(?m)^\[INFO\].*\n", "", printed)

    blocks = "".join(re.findall(r"```console\n(.*?)```", (DOCS / "temporal-bots.md").read_text("utf-8"), re.DOTALL))
    (dry_run, report), *rest = [each.split("\n", 1) for each in re.split(r"(?m)^\$ ", blocks)[1:]]
    before = logs(hub)
    assert run(dry_run) == report
    assert run(f"{dry_run} --log '{hub.directory / 'ops.jsonl'}'") == report
    assert logs(hub) == before and len(rest) == 2
    for command, expected in rest:
        assert run(command) == expected

    hub.relabel(triage("2.0.0", lambda it: it.label("sev1") if "fire" in it.content else None))
    assert len(hub.messages("ops")) == len(alerts)
    assert hub.ask("ALERT fire", group="ops") == "Paging the on-call."


def test_backfill_goes_down_a_cascade_and_what_was_missed_is_news(hub):
    seen, second = [], Bot("second")
    second.on_label("a")(lambda event: seen.append((event.content, event.is_backfill)) or event.label("b"))
    second.on_label("b", backfill=False)(lambda event: seen.append((event.content, "b")))
    hub.say("old")
    hub.add(second)
    first = hub.add(triage("1.0.0", lambda it: it.label("a"), start="start", durable=True))
    hub.say("live")
    hub.remove(first)
    hub.say("missed")
    hub.add(first)
    assert seen == [("old", True), ("live", False), ("live", "b"), ("missed", False), ("missed", "b")]
    marks = [each.get("backfill", False) for each in hub.records() if each.get("event") == "label_assigned"]
    assert marks == [True, True, False, False, False, False]

    seen.clear()
    hub.relabel(second)
    assert seen == [("old", True), ("live", True), ("missed", True)]


def test_unlabel_takes_back_the_bots_own_labels_of_one_name(hub):
    other = Bot("other")
    other.on_message(lambda it: it.label("sev1"))
    old = triage("1.0.0", lambda it: [it.label("sev1"), it.label("sev1", version="1.1.0"), it.label("team")])
    message = (hub.add(other), hub.add(old), hub.say("x"))[-1]
    hub.remove(old)
    counts = []

    def correct(event):
        counts.append(event.unlabel("sev1", version="1.1.0").result())
        everything = event.unlabel("sev1")
        event.label("sev1")
        counts.extend([everything.result(), event.unlabel("nothing").result()])

    report = hub.relabel(triage("2.0.0", correct))
    assert counts == [1, 1, 0] and report.superseded == {"sev1@1.0.0": 1, "sev1@1.1.0": 1}
    assert sorted(each[:3] for each in hub.labels(message)) == [
        ("bot-other", "sev1", "1.0.0"),
        ("bot-triage", "sev1", "2.0.0"),
        ("bot-triage", "team", "1.0.0"),
    ]


def test_a_dry_run_foretells_what_replacing_does(hub):
    def before(it):
        for name, version in (("wrong", None), ("pinned", None), ("later", "10.0.0"), ("gone", "2.0.0")):
            it.label(name, version=version)

    hub.emit("create_group", {"group_id": "ops"})
    old = hub.add(triage("1.0.0", before))
    handed, elsewhere = hub.say("x", group="ops"), hub.say("y")
    hub.emit("supersede_labels", {"target_msg_id": handed.id, "labels": [["bot-triage", "gone", "2.0.0"]]})
    hub.remove(old)
    new = triage(
        "2.0.0", lambda it: [it.label("right"), it.label("pinned", version="1.0.0"), it.label("gone")], group="ops"
    )
    for dry_run in (True, False):
        report = hub.relabel(new, replace=True, dry_run=dry_run)
        assert (report.messages, report.added, report.superseded) == (1, {"right@2.0.0": 1}, {"wrong@1.0.0": 1})
        assert (report.kept, report.barred) == ({"pinned@1.0.0": 1, "later@10.0.0": 1}, {"gone@2.0.0": 1})
    assert names(hub, handed) == ["pinned@1.0.0", "later@10.0.0", "right@2.0.0"] and len(names(hub, elsewhere)) == 4
    again = hub.relabel(new, replace=True)
    assert not (again.added or again.superseded)


def test_what_came_after_the_old_version_stopped_is_news(hub):
    def build(version, seen):
        bot = Bot("triage", version=version)

        @bot.on_message(durable=True)
        async def judge(message):
            seen[message.content] = message.is_backfill

        return bot

    old = hub.add(build("1.0.0", {}))
    hub.say("handled")
    hub.remove(old)
    hub.say("meanwhile")
    assert hub.relabel(build("2.0.0", seen := {}), replace=True).messages == 2
    assert seen == {"handled": True, "meanwhile": False}


def test_after_a_failure_nothing_is_replaced(hub, monkeypatch):
    monkeypatch.setattr("meadows.client.running.RETRY_SECONDS", ())
    old = hub.add(triage("1.0.0", lambda it: it.label("size")))
    good, bad = hub.say("1"), hub.say("one")
    hub.remove(old)
    with pytest.raises(AssertionError, match="ValueError"):
        hub.relabel(triage("2.0.0", lambda it: it.label("size", n=int(it.content))), replace=True)
    assert (names(hub, good), names(hub, bad)) == (["size@1.0.0", "size@2.0.0"], ["size@1.0.0"])


def test_a_dry_run_writes_nothing_and_leaves_the_running_bot_its_work(hub):
    def build(version):
        bot = Bot("triage", version=version, memory=True)
        bot.command("which")(lambda: version)
        bot.service("which")(lambda: version)
        bot.on_pattern("never")(lambda event: None)
        return bot

    live = build("1.0.0")
    live.on_message(durable=True)(lambda it: it.label("seen"))
    hub.add(live)
    hub.say("first")
    new, outcomes = build("1.0.0"), []
    new.send("Queued before the start")

    @new.on_message(durable=True)
    async def everything(event):
        event.memory["n"] = 1
        sent = await event.reply("a reply")
        await asyncio.gather(
            *map(asyncio.ensure_future, [event.react("👍"), event.unlabel("seen"), event.label("new")]),
            *map(asyncio.ensure_future, [new.edit(sent["id"], "x"), new.direct("tester", "x"), event.say(iter("ab"))]),
            new.client.send_message("stored?"),
            new.client.emit("create_group", {"group_id": "made"}),
        )
        with pytest.raises(Refusal, match="dry run"):
            await event.call("which")
        outcomes.append((event.memory["n"], new.is_dry_run))

    before = logs(hub)
    report = hub.relabel(new, replace=True, dry_run=True)
    assert logs(hub) == before and outcomes == [(1, True)]
    assert (report.added, report.superseded, report.posts) == ({"new@1.0.0": 1}, {"seen@1.0.0": 1}, 5)

    trial, answers, url = build("2.0.0"), [], hub.url

    @trial.on_message
    async def meanwhile(event):
        if event.is_backfill:
            async with MeadowClient(url, hub.token("ada")) as ada:
                ada.on("message", lambda it: it["type"] == "bot" and answers.append(it["content"]), inline=True)
                await ada.send("@triage which")
                await until(lambda: answers)
                answers.extend([await ada.call_rpc("service:which", "") for _ in range(3)])

    hub.relabel(trial, dry_run=True)
    assert answers == ["1.0.0"] * 4


def test_a_class_bots_labels_are_marked_and_replaced(hub):
    class Classic(BaseBot):
        BOT_NAME, version = "triage", "2.0.0"

    old = hub.add(triage("1.0.0", lambda it: it.label("a")))
    message, bot = hub.say("x"), Classic()
    hub.remove(old)
    bot.register_label_subscription("all", {"==": [{"var": "label"}, "room:general"]})
    bot.on_label_assigned("all")(lambda frame: bot.emit_label(frame["target_msg_id"], [("ops", "a", "2.0.0")]))
    assert hub.relabel(bot, replace=True).added == {"ops:a@2.0.0": 1}
    assert names(hub, message) == ["a@2.0.0"] and hub.records()[-2]["backfill"]


@pytest.mark.parametrize(("options", "cause"), [(["--replace"], "Add --from start"), (["--log", "b.py"], "--dry-run")])
async def test_options_that_do_not_go_together(command, tmp_path, options, cause):
    (tmp_path / "b.py").touch()
    status, _, err = await command("bot", "run", "b.py", *options)
    assert status == 1 and cause in err


async def test_a_file_that_starts_its_bot_itself_is_not_run_for_real(local, shell, tmp_path):
    (tmp_path / "b.py").write_text("import asyncio\nfrom meadows.bot import Bot\nasyncio.run(Bot('b').start())\n")
    status, _, err = await shell("bot", "run", "b.py", "--dry-run")
    assert status == 1 and "Use bot.run()" in err and len(local.records()) == 1
