"""Over random histories, both searches give what a plain scan gives. The scan shares no code with them."""

import json
import random

import pytest

WORDS = {
    "postgres": ["Postgres", "POSTGRES,"],
    "post": ["post"],
    "cafe": ["café", "CAFE\u0301"],
    "down": ["down!", "_down_"],
}
WORDS |= {"東": ["東"], "京": ["京"], "and": ["AND"], "near": ["NEAR("]}
PEOPLE, BOTS, GROUPS = ["user-a", "user-b"], ["bot-x", "bot-y"], ["general", "ops", "vault"]
NAMES, VERSIONS = ["sev1", "resolved"], ["1.0.0", "2.0.0"]


def text(rng):
    return " ".join(rng.choice(WORDS[each]) for each in rng.choices(list(WORDS), k=rng.randint(1, 4))).replace(
        "東 京", "東京"
    )


def words_of(content):
    meaning = {spelling: word for word, spellings in WORDS.items() for spelling in spellings}
    return [meaning[each] for each in content.replace("東京", "東 京").split()]


def label(rng):
    return [rng.choice(["o", "p"]), rng.choice(NAMES), rng.choice(VERSIONS), {"score": rng.randrange(3)}]


async def act(rng, wires, ids):
    target, anyone = rng.choice(ids or ["none"]), rng.choice([*PEOPLE, *BOTS])
    message = {"content": text(rng), "group_id": rng.choice(GROUPS), "labels": [label(rng)] * (rng.random() < 0.2)}
    sender, event, payload = rng.choice(
        [(anyone, "message", message)] * 4
        + [(rng.choice(BOTS), "label_assigned", {"target_msg_id": target, "labels": [label(rng), label(rng)]})] * 4
        + [(anyone, "edit_message", {"message_id": target, "content": text(rng)})] * 3
        + [(anyone, "supersede_labels", {"target_msg_id": target, "labels": [label(rng) for _ in range(4)]})] * 3
        + [
            (anyone, "message", {**message, "to": [rng.choice(PEOPLE)]}),
            (anyone, "message", {**message, "type": "rpc_request", "labels": [label(rng)]}),
            (anyone, "remove_message", {"message_id": target}),
        ]
    )
    ids += filter(None, [(await wires[sender].call(event, payload)).get("id")])


def standing(directory, viewer):
    found = {}
    for path in directory.glob("*.jsonl"):
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        if records[0].get("private") and not any(
            each.get("event") == "member_joined" and each["user_id"] == viewer for each in records
        ):
            continue
        for each in records:
            message = found.get(each.get("message_id") or each.get("target_msg_id"))
            if each.get("type") in ("user", "bot") and viewer in (each["user_id"], *each.get("to", [viewer])):
                found[each["id"]] = {
                    **each,
                    "labels": {(each["user_id"], *it[:3]): it[3] for it in each.get("labels", [])},
                }
            elif message and each["event"] == "message_removed":
                del found[message["id"]]
            elif message and each["event"] == "message_edited":
                message["content"] = each["content"]
            elif message:
                for it in each["labels"]:
                    key = (it.get("applied_by") or each["applied_by"], it["origin"], it["label"], it["semver"])
                    if each["event"] == "label_assigned":
                        message["labels"][key] = it["metadata"]
                    else:
                        del message["labels"][key]
    return sorted(found.values(), key=lambda each: each["timestamp"], reverse=True)


def terms(rng, times):
    """One of each kind, as typed and as a test."""
    first, second = rng.choices(list(WORDS), k=2)
    name, group_id, sender, time = rng.choice(NAMES), rng.choice(GROUPS), rng.choice(PEOPLE + BOTS), rng.choice(times)
    return [
        (rng.choice(WORDS[first]), lambda it: first in words_of(it["content"])),
        (f'"{first} {second}"', lambda it: f" {first} {second} " in f" {' '.join(words_of(it['content']))} "),
        ("pos*", lambda it: any(each.startswith("pos") for each in words_of(it["content"]))),
        (f"in:{group_id}", lambda it: it["group_id"] == group_id),
        (f"from:{sender.partition('-')[2].upper()}", lambda it: it["user_id"] == sender),
        (f"label:{name}", lambda it: any(each[2] == name for each in it["labels"])),
        ("label:o/sev1@^2", lambda it: any(each[1:] == ("o", "sev1", "2.0.0") for each in it["labels"])),
        (f"after:{time}", lambda it: it["timestamp"] >= time),
    ]


async def all_hits(wire, **query):
    hits, page = [], {"has_more": True, "next": None}
    while page["has_more"]:
        asked = await wire.ask("search", {**query, "limit": 7, "before": page["next"]}, "search_result")
        if asked["is_complete"]:
            hits, page = hits + asked["messages"], asked
    return hits


@pytest.mark.parametrize("seed", range(3))
async def test_search_equals_a_scan(local, log, seed):
    rng, ids, total = random.Random(seed), [], 0
    for turn in range(4):
        wires = {name: await local.connect(name, *["moderate"] * (name == "user-a")) for name in PEOPLE + BOTS}
        if not turn:
            await wires["user-a"].do("create_group", {"group_id": "ops"})
            await wires["user-b"].do("create_group", {"group_id": "vault", "private": True})
            await wires["user-b"].do("add_member", {"group_id": "vault", "user_id": "bot-x"})
        for _ in range(4):
            for _ in range(30):
                await act(rng, wires, ids)
            messages = standing(local.directory, viewer := rng.choice(PEOPLE + BOTS))
            for asked in range(6):
                chosen = [
                    (rng.random() < 0.25, *each)
                    for each in rng.sample(terms(rng, [each["timestamp"] for each in messages]), rng.randint(1, 3))
                ]
                query = " ".join("-" * barred + typed for barred, typed, _ in chosen)
                predicate = {"==": [{"var": "metadata.score"}, 2]} if rng.random() < 0.2 else None
                expected = [
                    (it["id"], it["content"], sorted(list(each[1:]) for each in it["labels"]))
                    for it in messages
                    if all(test(it) != barred for barred, _, test in chosen)
                    and (not predicate or {"score": 2} in it["labels"].values())
                ]
                hits = await all_hits(wires[viewer], query=query, predicate=predicate)
                assert [
                    (it["id"], it["content"], sorted(each[:3] for each in it.get("labels", []))) for it in hits
                ] == expected, query
                total += len(hits)
                if asked % 3:  # Starting a command takes longer than the search.
                    continue
                seen, rule = {it["id"] for it in messages}, ["--predicate", json.dumps(predicate)] * bool(predicate)
                in_files = log("search", "--json", *rule, query).rows
                assert [
                    (it["id"], it["content"], sorted(each[:3] for each in it.get("labels", [])))
                    for it in in_files
                    if it["id"] in seen or (it["group_id"] != "vault" and "to" not in it)
                ] == expected, query
        await local.stop()
        if turn == 1:
            (local.directory / "index" / "search.sqlite").write_bytes(b"damaged" * 1_000)
        await local.start()
    assert total > 300
