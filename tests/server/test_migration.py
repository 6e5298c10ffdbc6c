import itertools
import json
import shutil
from pathlib import Path

import pytest

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.migrating import migrate
from tests.support.folds import assert_live_equals_fresh_fold

LOGS = Path(__file__).parents[2] / "fixtures" / "logs"


def lay_out(source, site):
    for path in source.rglob("*.json*"):
        target = site.directory.parent / path.relative_to(source)
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, target)


async def everything(site, group_id="general"):
    reader = await site.connect("user-a")
    return (await reader.ask("fetch_history", {"group_id": group_id, "all": True}, "fetch_history_result"))["messages"]


async def test_the_published_sample_loses_no_record(site, samples):
    lay_out(source := samples / "published-0.1.0", site)
    await site.start()
    for group_id in ("general", "ops"):
        original = (source / "messages" / f"{group_id}.jsonl").read_bytes()
        old, new = [json.loads(line) for line in original.splitlines()], await everything(site, group_id)
        shown = [[(r["uuid"], r["content"], r["removed"]) for r in each if "uuid" in r] for each in (old, new)]
        assert shown[0] == shown[1]
        aside = [json.loads(r["original"]) for r in site.records(group_id) if r.get("event") == "set_aside"]
        labels = [[r["labels"] for r in each if "event" in r] for each in (old, new + aside)]
        assert sorted(map(str, labels[0])) == sorted(map(str, labels[1]))
        assert (site.directory / "originals" / f"{group_id}.jsonl.format-0").read_bytes() == original
    owner = await site.connect("user-alice")
    assert (await owner.ask("get_ntfy_prefs", {}, "ntfy_prefs"))["topic"] == "alice"
    assert (await owner.do("create_group", {"group_id": "scratch"}))["seq"] == 6
    await assert_live_equals_fresh_fold(site.hub)


async def test_oddities_and_hand_written_lines(site):
    lay_out(LOGS / "format-0", site)
    records = await everything(await site.start())
    messages = [record for record in records if "uuid" in record]
    assert [(message["content"], message["removed"]) for message in messages] == [
        ("café", False),
        ("again", True),
        ("", True),
        ("half \ufffd", False),
        ("by hand", False),
    ]
    assert messages[1]["references"] == {"original_id": messages[0]["id"]}
    assert [r["original"][:9] for r in site.records() if r.get("event") == "set_aside"] == ['{"event":', '{"id":"17']
    assert "example.org" not in str(site.records())
    label = {"target_msg_id": messages[0]["id"], "labels": [["bot-x", "l", "1.0.0"]]}
    assert (await (await site.connect("bot-x")).do("label_assigned", label))["applied"] == 0


class Killed(BaseException):
    pass


class DyingDisk(Disk):
    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def sync(self, file):
        self.sync_directory(None)

    def sync_directory(self, path):
        self.steps -= 1
        if self.steps < 0:
            raise Killed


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


@pytest.mark.parametrize("name", ["general", "ops", "private/positions", "private/revocations", "private/invites"])
async def test_format_1_opens_whole_and_unchanged(site, name):
    lay_out(LOGS / "format-1", site)
    await site.start()
    assert not site.hub.state.damaged
    assert (site.directory / f"{name}.jsonl").read_bytes() == (LOGS / f"format-1/messages/{name}.jsonl").read_bytes()
    streams = [book.stream for book in (*site.hub.state.groups.values(), *site.hub.state.registers)]
    assert next(each.last_seq for each in streams if each.path.stem == Path(name).name) == site.records(name)[-1]["seq"]
