"""Plays the files in fixtures/scenarios. fixtures/README.md describes their form."""

import json
import re
from itertools import cycle
from pathlib import Path

import yaml

from tests.support.folds import assert_live_equals_fresh_fold

SCENARIOS = sorted((Path(__file__).parents[2] / "fixtures" / "scenarios").glob("*.yaml"))
ON_A_TIMER = {"members_updated", "group_list", "bot_list"}
ABSENT = "(absent)"
TIME = "2020-01-01T00:00:00.000000Z"


def read(path):
    text = re.sub(r"\$(\d+)", lambda found: f"{int(found[1]):013d}-abcdefabcdef", path.read_text("utf-8-sig"))
    return yaml.safe_load(text)


def write_logs(directory, given):
    directory.mkdir()
    for group_id, records in given.items():
        opening = {"event": "group_created", "format": 2, "group_id": group_id, "name": group_id}
        envelope = {"uuid": "", "type": "user", "group_id": group_id, "is_everyone": False, "removed": False}
        lines = [
            json.dumps({**({} if "event" in record else envelope), "timestamp": TIME, **record, "seq": seq}) + "\n"
            for seq, record in enumerate([opening, *records], 1)
        ]
        (directory / f"{group_id}.jsonl").write_text("".join(lines))


def stored(directory):
    """Lines by log, with an archived log under its group's name."""
    logs = {}
    for path in [*sorted(directory.glob("*/*.jsonl")), *directory.glob("*.jsonl")]:
        logs.setdefault(path.name.partition(".")[0], []).extend(map(json.loads, path.read_bytes().splitlines()))
    return logs


def shaped_like(expected, actual):
    """`actual`, without the keys that `expected` does not mention."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: shaped_like(value, actual.get(key, ABSENT)) for key, value in expected.items()}
    if isinstance(expected, list) and isinstance(actual, list | tuple):
        return [*map(shaped_like, expected, actual), *actual[len(expected) :]]
    return actual


def assert_all_like(expected, actual, where):
    actual = {key: shaped_like(expected.get(key), value) for key, value in actual.items() if value}
    assert actual == expected, where


async def play(scenario, sites):
    """The participants are dealt out over the sites, whose hubs have been started."""
    wires = {}
    for written, site in zip(scenario["connected"], cycle(sites)):
        name, *permissions = written.split()
        wires[name] = await site.connect(name.partition("/")[0], *permissions)
    for name, event, payload in scenario.get("setup", []):
        await wires[name].do(event, payload)
    for wire in wires.values():
        await wire.take()

    for number, step in enumerate(scenario["steps"], 1):
        name, event, *payload = step["when"]
        where, before = f"step {number}: {step['when']}", stored(sites[0].directory)
        ack = await wires[name].call(event, *payload)
        expected = {"ok": False, "code": step["refused"]} if "refused" in step else {"ok": True, **step.get("ack", {})}
        assert shaped_like(expected, ack) == expected, (where, ack)
        for site in sites * 2:  # What a hub writes by itself may come after the ack.
            await site.hub.settled()
        appended = {log: lines[len(before.get(log, [])) :] for log, lines in stored(sites[0].directory).items()}
        if sites[1:]:  # There, every command is kept until it is done.
            appended = {
                log: [each for each in new if each.get("event") != "command_done"] for log, new in appended.items()
            }
        assert_all_like(step.get("appended", {}), appended, where)
        heard = {who: [f for f in await wire.take() if f[0] not in ON_A_TIMER] for who, wire in wires.items()}
        assert_all_like(step.get("frames", {}), heard, where)
        await assert_live_equals_fresh_fold(sites[-1].hub)
