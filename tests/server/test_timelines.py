"""Runs every file in fixtures/timelines on the hub. The tests of the terminal and the page share these helpers."""

import json
from pathlib import Path

import pytest

from tests.support.scenarios import read, write_logs

FOLDER = Path(__file__).parents[2] / "fixtures" / "timelines"
REMOVED = "(removed)"

each_timeline = pytest.mark.parametrize(
    "case", [pytest.param(read(path), id=path.stem) for path in sorted(FOLDER.glob("*.yaml"))]
)


def expected(case):
    usual = {"removed": False, "closed": False, "content": "", "quote": None, "labels": {}, "reactions": {}}
    return [{**usual, **row} for row in case["timeline"]]


def write_log(directory, case):
    records = [record if "event" in record else {"content": "", **record} for record in case["log"]]
    write_logs(directory, {"general": records})


def as_first_served(directory):
    """The written log with no record held back, and each quote filled in as it was when its message was sent."""
    records = [json.loads(line) for line in (directory / "general.jsonl").read_bytes().splitlines()]
    quotes = {}
    for record in records:
        if record.get("event") == "message_removed":
            quotes[record["message_id"]] = {**quotes[record["message_id"]], "content": "", "removed": True}
        elif record.get("event") == "message_edited":
            quotes[record["message_id"]] = {**quotes[record["message_id"]], "content": record["content"]}
        elif "event" not in record:
            quotes[record["id"]] = {"id": record["id"], "author": "someone", "content": record["content"]}
            if "quoted_message" in record:
                record["quoted_message"] = quotes[record["quoted_message"]["id"]]
    return records


async def play(hub, case):
    """Has each record's author send the event that writes it. No event writes a record of a future kind."""
    wires = {}
    for record in case["log"]:
        match record.get("event") or record.get("type", "user"):
            case "user" | "bot" | "rpc_request":
                event = "message"
            case "reaction":
                event = "add_reaction"
            case "reaction_removed":
                event = "add_reaction" if record.get("toggled") else "remove_reaction"
            case "label_assigned":
                event = "label_assigned"
            case "message_removed":
                event = "remove_message"
            case "message_edited":
                event = "edit_message"
            case "form_closed":
                event = "close_form"
            case "labels_superseded":
                event = "supersede_labels"
            case "link_clicked":
                event = "link_click"
            case kind:
                assert kind.startswith("future_")
                continue
        author = next(
            filter(None, map(record.get, ("user_id", "applied_by", "removed_by", "closed_by", "superseded_by")))
        )
        wires[author] = wires.get(author) or await hub.connect(author)
        await wires[author].do(event, record)


async def served(hub):
    """The newest page, regrouped by message. A page keeps superseded labels; all else the hub must have folded."""
    page = await (await hub.connect("user-reader")).ask("fetch_history", {}, "fetch_history_result")
    rows = {}
    for record in page["messages"]:
        if "event" in record:
            labels = rows[record["target_msg_id"]]["labels"]
            for each in record["labels"]:
                key = (each.get("applied_by") or record["applied_by"], each["origin"], each["label"], each["semver"])
                if record["event"] == "labels_superseded":
                    del labels[key]
                else:
                    labels[key] = each.get("metadata")
        elif record["type"] == "reaction":
            reactions = rows[record["target_message_id"]]["reactions"]
            reactions[record["emoji"]] = sorted([*reactions.get(record["emoji"], []), record["user_id"]])
        else:
            quote = record.get("quoted_message") or {}
            facts = [] if "form_handling" in record.get("metadata", {}).get("meadows", {}) else record.get("labels", [])
            rows[record["id"]] = {
                "closed": record.get("closed", False),
                **{key: record[key] for key in ("id", "removed", "content")},
                "quote": quote.get("content") or (REMOVED if quote.get("removed") else None),
                "labels": {(record["user_id"], *label[:3]): label[3] if len(label) > 3 else None for label in facts},
                "reactions": {},
            }
    return [{**row, "labels": {key[2]: value for key, value in row["labels"].items()}} for row in rows.values()]


@each_timeline
async def test_from_a_log(site, case):
    write_log(site.directory, case)
    assert await served(await site.start()) == expected(case)


@each_timeline
async def test_record_by_record(local, case):
    await play(local, case)
    assert await served(local) == expected(case)
    assert await served(await local.restart()) == expected(case)
