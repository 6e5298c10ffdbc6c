"""Seeded garbage through both doors."""

import asyncio
import copy
import json
import random
import sys

import pytest
from aiohttp import WSMsgType

from tests.support.wire import token_for

TARGET = "0000000000001-aaaaaaaaaaaa"
LABEL = ["shared", "l", "1.0.0", {"request_id": "r"}]
PREDICATE = {"and": [{"regex_match": [{"var": "label"}, "^l"]}, {"semver_match": ["^1.0.0", {"var": "semver"}]}]}
FORM = {"meadows": {"form_handling": {"answer_label": LABEL[:3], "form": "<form>"}}}
VALID = [
    ["message", {"content": "@x y", "group_id": "general", "labels": [LABEL], "metadata": FORM, "references": {}}],
    ["message", {"content": "x", "type": "rpc_response", "labels": [LABEL], "reply_to": TARGET, "uuid": "u"}],
    ["message", {"content": "x", "type": "rpc_request", "labels": [LABEL], "quoted_message": {"id": TARGET}}],
    ["form_submission", {"form_data": {"a": ["b"]}, "answer_label": LABEL, "reply_to": TARGET}],
    ["label_assigned", {"target_msg_id": TARGET, "labels": [LABEL, {"origin": "o", "label": "l", "semver": "1.0.0"}]}],
    ["add_reaction", {"emoji": "x", "target_message_id": TARGET}],
    ["link_click", {"message_id": TARGET, "url": "u"}],
    ["fetch_history", {"group_id": "general", "before": 5, "after": 1, "limit": 3, "all": True, "request_id": "r"}],
    ["fetch_messages", {"message_ids": [TARGET], "request_id": 1}],
    ["create_group", {"group_id": "g", "name": "n", "description": "d"}],
    ["join_group", {"group_id": "general", "after": 1}],
    ["register_bot", {"description": "d", "commands": [{"name": "n", "description": "d"}], "context_limit": 1}],
    ["register_pattern", {"name": "p", "pattern": "x+", "scope": "room", "group_id": "general"}],
    ["register_label_subscription", {"name": "s", "predicate": PREDICATE, "from": {"general": 10**9}, "window": 5}],
    ["ack_subscription", {"name": "s", "group_id": "general", "seq": 1}],
    ["request_user_jwt", {"username": "n", "permissions": ["moderate"], "expiry": "1h"}],
    ["save_ntfy_prefs", {"enabled": False, "server_url": "u", "topic": "t", "auth_token": "a"}],
    ["authenticate", {"token": "a.b.c"}],
]
ODD_VALUES = [
    *(None, True, -1, 0, 1.5, 1e308, 10**30, "", " ", "../x", "\0", "\x1e", "\u2028", "İ", "(", "[[", "\\", "x" * 300),
    *(
        [],
        {},
        [[]],
        [None],
        {"var": 1},
        {"var": []},
        {"and": {}},
        {"==": 1},
        {"reduce": []},
        {"": ""},
        LABEL,
        PREDICATE,
    ),
]
POISON = ["NaN", "1e999", '"\\ud800"', "[" * 40 + "]" * 40, "[" * 5000, "'", "9" * 5000 + "e"]


def with_a_value_replaced(rng, value, replacement):
    value = node = copy.deepcopy(value)
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not isinstance(node[key], dict | list) or not node[key] or rng.random() < 0.25:
            node[key] = replacement
            return value
        node = node[key]


def malformed(rng, body):
    """JSON text that no reader may accept."""
    text = json.dumps(body)
    if rng.random() < 0.3:
        return text[: rng.randrange(1, len(text) - 1)]
    metadata = with_a_value_replaced(rng, {"metadata": FORM}, "POISON")
    event = ["message", {"content": "x", **metadata}]
    return json.dumps(event if isinstance(body, list) else event[1]).replace('"POISON"', rng.choice(POISON))


def odd(rng, body):
    """Well-formed JSON with a value of the wrong kind, which may happen to be acceptable."""
    return json.dumps(with_a_value_replaced(rng, body, rng.choice(ODD_VALUES)))


async def barrage(process, make, rng, count):
    """Nine in ten by socket, the rest by webhook. Returns each answer's code, or None for success."""
    bot = await process.connect("bot-x", "moderate", "user-invite")
    headers = {"Authorization": f"Bearer {token_for('bot-x')}"}

    async def post(body):
        async with process.http.post(f"{process.url}/r/general", data=body, headers=headers) as response:
            return await response.json()

    codes = []
    while len(codes) < count:
        acks = [await bot.send_raw(make(rng, rng.choice(VALID))) for _ in range(180)]
        posts = [post(make(rng, rng.choice(VALID[:3])[1])) for _ in range(20)]
        codes += [answer.get("code") for answer in await asyncio.wait_for(asyncio.gather(*acks, *posts), 60)]
        bot.frames.clear()
    return codes


@pytest.fixture
async def seeded(process):
    await process.start()
    await (await process.connect("bot-x")).do("message", {"id": TARGET, "content": "x", "metadata": FORM})
    return process


@pytest.mark.timeout(1800)
async def test_malformed_input_gives_only_refusals(seeded, soak):
    before = seeded.records()
    codes = await barrage(seeded, malformed, random.Random(1), 100_000 if soak else 4_000)
    assert set(codes) <= {"invalid_json", "invalid_payload", "too_deep"}
    assert seeded.records() == before
    assert "Traceback" not in seeded.output


@pytest.mark.timeout(1800)
async def test_odd_values_break_neither_the_server_nor_the_log(seeded, soak):
    codes = await barrage(seeded, odd, random.Random(2), 100_000 if soak else 6_000)
    assert not set(codes) & {"internal_error", "connection_closed"}
    assert "Traceback" not in seeded.output
    await seeded.stop()
    assert "damaged" not in (await seeded.start()).output


async def test_bytes_that_are_not_utf_8_are_refused(seeded):
    wire = await seeded.connect("user-a")
    await wire.socket.send_frame(b'42/chat,["message",{"content":"\xff"}]', WSMsgType.TEXT)
    assert (await wire.next("error"))["code"] == "invalid_json"
    await wire.do("message", {"content": "still here"})


def _cap_memory_and_time():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (600_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these caps")
async def test_each_limit_is_named_under_a_cap_on_memory_and_time(process):
    bot = await (await process.start(preexec_fn=_cap_memory_and_time)).connect("bot-x")
    await bot.do("message", {"id": TARGET, "content": "x" * 100_000})
    deep = json.loads('{"a":' * 31 + "1" + "}" * 31)
    await bot.do("message", {"content": "x", "metadata": deep})
    for number in range(50):
        await bot.do("register_pattern", {"name": str(number), "pattern": "y" * 512})
    await asyncio.gather(*[await bot.send("register_label_subscription", {"name": str(n)}) for n in range(10_000)])
    subscribe = "register_label_subscription"
    for event, payload, named in [
        ("message", {"content": "x" * 100_001}, "100,000 characters"),
        ("message", {"content": "x", "padding": "x" * 7_000_000}, "900,000 bytes"),
        ("message", {"content": "x", "metadata": {"a": deep}}, "32 deep"),
        ("message", {"content": "x", "labels": [LABEL] * 101}, "100 labels"),
        ("label_assigned", {"target_msg_id": TARGET, "labels": [[*LABEL[:3], {"a": "x" * 99_200}]]}, "99,200"),
        ("register_pattern", {"name": "one more", "pattern": "y"}, "50 patterns"),
        ("register_pattern", {"name": "0", "pattern": "y" * 513}, "512"),
        ("register_pattern", {"name": "0", "pattern": "((a{1000}){1000}){100}"}, "5,000"),
        ("register_pattern", {"name": "0", "pattern": "((a{0,1000}){1000,}){9999999999}"}, "cannot be used"),
        (subscribe, {"name": "one more"}, "10,000 subscriptions"),
        (subscribe, {"name": "0", "predicate": {"or": [1] * 1_000}}, "1,000 nodes"),
        (subscribe, {"name": "0", "predicate": {"or": [{"regex_match": ["", "x" * 500]}] * 20}}, "8,192"),
        ("fetch_messages", {"message_ids": [TARGET] * 1_001}, "1000"),
    ]:
        assert named in (await bot.call(event, payload))["error"]
    assert (await process.post("general", {"content": "x" * 9_000_000}))[1]["error"] == "content too large"
    await bot.do("flush")
