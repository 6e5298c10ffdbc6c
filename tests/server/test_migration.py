import itertools
import json
import shutil
from pathlib import Path

import pytest

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.migrating import migrate
from meadows.events.records import FORMAT
from tests.audit.sample import event, id_of, labelled, message, opening, write_log
from tests.support.disks import DyingDisk, Killed
from tests.support.folds import assert_live_equals_fresh_fold

LOGS = Path(__file__).parents[2] / "fixtures" / "logs"


def lay_out(source, site):
    for path in source.rglob("*.json*"):
        target = site.directory.parent / path.relative_to(source)
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, target)


async def everything(site, group_id="general"):
    reader = await site.connect("bot-reader")  # Other people do not see a form's answers.
    return (await reader.ask("fetch_history", {"group_id": group_id, "all": True}, "fetch_history_result"))["messages"]


async def test_the_published_sample_loses_no_record(site, samples):
    lay_out(source := samples / "published-0.1.0", site)
    await site.start()
    for group_id in ("general", "ops"):
        original = (source / "messages" / f"{group_id}.jsonl").read_bytes()
        old, new = [json.loads(line) for line in original.splitlines()], await everything(site, group_id)
        stored = [(r["uuid"], r["content"]) for r in site.records(group_id) if "uuid" in r]
        assert stored == [(r["uuid"], r["content"]) for r in old if "uuid" in r]
        standing = [r for r in old if "uuid" in r and not (r["removed"] and r["type"] == "reaction")]
        shown = [(r["uuid"], r["content"], r["removed"]) for r in new if "uuid" in r]
        assert shown == [(r["uuid"], "" if r["removed"] else r["content"], r["removed"]) for r in standing]
        aside = [json.loads(r["original"]) for r in site.records(group_id) if r.get("event") == "set_aside"]
        labels = [
            [r["labels"] for r in each if r.get("event") == "label_assigned"]
            for each in (old, site.records(group_id) + aside)
        ]
        assert sorted(map(str, labels[0])) == sorted(map(str, labels[1]))
        assert (site.directory / "originals" / f"{group_id}.jsonl.format-0").read_bytes() == original
    owner = await site.connect("user-alice")
    assert (await owner.ask("get_ntfy_prefs", {}, "ntfy_prefs"))["topic"] == "alice"
    assert (await owner.do("create_group", {"group_id": "scratch"}))["seq"] == 7
    await assert_live_equals_fresh_fold(site.hub)


async def test_oddities_and_hand_written_lines(site):
    lay_out(LOGS / "format-0", site)
    records = await everything(await site.start())
    messages = [record for record in records if "uuid" in record]
    assert [(message["content"], message["removed"]) for message in messages] == [
        ("café", False),
        ("", True),
        ("half \ufffd", False),
        ("by hand", False),
    ]
    (again,) = [record for record in site.records() if record.get("content") == "again"]
    assert (again["id"], again["references"]) == (messages[1]["id"], {"original_id": messages[0]["id"]})
    assert [r["original"][:9] for r in site.records() if r.get("event") == "set_aside"] == ['{"event":', '{"id":"17']
    assert "example.org" not in str(site.records())
    label = {"target_msg_id": messages[0]["id"], "labels": [["bot-x", "l", "1.0.0"]]}
    assert (await (await site.connect("bot-x")).do("label_assigned", label))["applied"] == 0


def test_a_migration_killed_at_any_point_ends_the_same(tmp_path):
    def outcome(root):
        files = [path for path in root.rglob("*") if path.is_file() and path.parent.name != "private"]
        return {path.relative_to(root): path.read_bytes() for path in files}, len(list(root.glob("private/*")))

    whole = shutil.copytree(LOGS / "format-0", tmp_path / "whole") / "messages"
    migrate(Layout(whole), Disk(), int)
    for steps in itertools.count():
        root = shutil.copytree(LOGS / "format-0", tmp_path / str(steps)) / "messages"
        try:
            migrate(Layout(root), DyingDisk(steps), int)
            break
        except Killed:
            migrate(Layout(root), Disk(), int)
        assert outcome(root) == outcome(whole)
    assert steps > 10


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
async def test_each_format_opens_whole_and_changes_only_its_number(site, version):
    lay_out(source := LOGS / f"format-{version}", site)
    state = (await site.start()).hub.state
    assert not state.outages
    streams = [*state.by_stream, *(register.stream for register in state.registers if register.stream.last_seq)]
    assert {each.path for each in streams} == {*state.layout.group_logs(), *state.layout.private_logs()}
    for stream in streams:
        original = (source / "messages" / stream.path.relative_to(site.directory)).read_bytes()
        assert stream.path.read_bytes() == original.replace(b'"format":%d' % version, b'"format":%d' % FORMAT, 1)
        assert stream.last_seq == json.loads(original.splitlines()[-1])["seq"]


async def test_a_quote_stored_by_format_1_does_not_bring_removed_text_back(site):
    quote = {"id": id_of(2), "author": "ada", "content": "regretted", "timestamp": ""}
    records = [
        {**opening("general"), "format": 1},
        message(2, 2, "user-ada", "regretted"),
        message(3, 3, "user-bob", "why?", quoted_message=quote),
        event("message_removed", 4, message_id=id_of(2)),
    ]
    write_log(site.directory / "general.jsonl", records)
    assert "regretted" not in str(await everything(await site.start()))


async def test_a_hand_written_line_may_quote_by_id(site):
    site.directory.mkdir()
    lines = [
        {"id": "q1", "user_id": "user-ada", "username": "Ada", "content": "Is it done?"},
        {"user_id": "user-bob", "content": "Yes.", "quoted_message": {"id": "q1"}},
    ]
    (site.directory / "general.jsonl").write_text("\n".join(map(json.dumps, lines)))
    quote = (await everything(await site.start()))[1]["quoted_message"]
    assert (quote["author"], quote["content"]) == ("Ada", "Is it done?")


async def test_an_empty_log_is_a_new_group_only_where_this_hub_has_never_run(site):
    site.directory.mkdir()
    (site.directory / "ops.jsonl").touch()
    user = await (await site.start()).connect("user-a")
    await user.do("message", {"group_id": "ops", "content": "x"})
    await site.stop()
    (site.directory / "ops.jsonl").write_bytes(b"")
    user = await (await site.start()).connect("user-a")
    assert (await user.call("join_group", {"group_id": "ops"}))["code"] == "group_damaged"


async def test_memory_labels_become_records_that_only_their_bot_sees(site):
    changes = [{"key": "a", "value": 1}, {"key": "b", "value": None}, {"key": "c", "value": "secret"}, {"key": "a"}]
    records = [{**opening("general"), "format": 1}, message(2, 2, "user-ada", "a memory", metadata={"memory": 1})]
    records += [labelled(2, 3, "bot-poll", "memory", change) for change in changes]
    path = write_log(site.directory / "general.jsonl", [*records, labelled(2, 4, "bot-other", "memory", {"mb": 512})])
    path.chmod(0o644)
    served = await everything(await site.start())
    assert [each["seq"] for each in served] == [2, 7] and path.stat().st_mode & 0o077 == 0
    entries = (await (await site.connect("bot-poll")).do("fetch_memory"))["entries"]
    assert [(each["key"], each["value"]) for each in entries] == [("b", None), ("c", "secret")]
