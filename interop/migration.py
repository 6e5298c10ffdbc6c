"""A data directory of the published server, read by that server and, after migration, by ours."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from interop.rig import CHECKOUT, Unavailable
from interop.rig.servers import Server

SAMPLE = CHECKOUT.parent / "shared" / "samples" / "published-0.1.0"

Record = dict[str, Any]


async def sample_reads_the_same(server: Server, python: Path) -> None:
    """The migrated sample has the groups, conversation, removals, reactions and labels that the published one shows."""
    if not SAMPLE.is_dir():
        raise Unavailable("../shared/samples is absent.")
    with Server.published(server.folder / "published", python) as published:
        for each in (server, published):
            shutil.copytree(SAMPLE, each.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
            await each.start()
        # A bot, since no other person sees a form's answers.
        ours, theirs = await server.connect("bot-reader"), await published.connect("user-reader")
        our_groups, their_groups = [
            sorted(group["id"] for group in (await link.ask("list_groups", {}, "group_list"))["groups"])
            for link in (ours, theirs)
        ]
        assert our_groups == their_groups, (our_groups, their_groups)
        compared: list[Record] = []
        for group_id in their_groups:
            shown = (await theirs.join(group_id))["thread"]
            whole = await ours.ask("fetch_history", {"group_id": group_id, "all": True}, "fetch_history_result")
            envelopes = list(map(_as_served, _standing(_envelopes(shown))))
            _assert_same(_envelopes(whole["messages"]), envelopes)
            # A join leaves out what no client displays.
            displayed = [each for each in envelopes if not each["type"].startswith(("rpc_", "form_"))]
            _assert_same((await ours.join(group_id))["thread"], displayed)
            assert _labels(whole["messages"]) == _labels(shown)
            compared += envelopes
    covered = {(each["type"], each["removed"]) for each in compared}
    assert covered >= {("user", True), ("user", False), ("reaction", False)}, covered


def _envelopes(records: list[Record]) -> list[Record]:
    return [record for record in records if "event" not in record]


def _standing(envelopes: list[Record]) -> list[Record]:
    return [each for each in envelopes if not (each["removed"] and each["type"] == "reaction")]


def _as_served(envelope: Record) -> Record:
    """Ours serves a removed message without its text."""
    return {**envelope, "content": ""} if envelope["removed"] else envelope


def _assert_same(ours: list[Record], theirs: list[Record]) -> None:
    assert len(ours) == len(theirs), (ours, theirs)
    assert len({record["id"] for record in ours}) == len(ours)
    seen: set[str] = set()
    for our, their in zip(ours, theirs, strict=True):
        if their["id"] in seen:
            our = {**our, "id": our["references"]["original_id"]}
        seen.add(their["id"])
        _assert_holds(our, their)


def _assert_holds(our: Record, their: Record) -> None:
    """Ours may add fields, and says that its times are in UTC."""
    for name, value in their.items():
        if name == "timestamp":
            assert datetime.fromisoformat(our[name]) == datetime.fromisoformat(value).replace(tzinfo=UTC), (our, their)
        elif name == "quoted_message":
            _assert_holds(our[name], value)
        else:
            assert our.get(name) == value, (name, our, their)


def _labels(records: list[Record]) -> list[tuple[str, Record]]:
    """Those that have a target: ours sets the others aside."""
    is_removed = {record["id"]: record["removed"] for record in _envelopes(records)}
    assigned = [(each["target_msg_id"], each) for each in records if each.get("target_msg_id") in is_removed]
    return [
        (target, {**label, "metadata": None} if is_removed[target] else label)
        for target, record in assigned
        for label in record["labels"]
    ]
