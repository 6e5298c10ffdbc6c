import asyncio

import pytest

from tests.support.wire import token_for

REQUEST = {
    "content": "add 2 3",
    "type": "rpc_request",
    "labels": [["bot-m", "math", "1.0.0", {"request_id": "req-001"}]],
}
BEARER = f"Bearer {token_for('bot-ci')}"
OFFER = {"name": "s", "deliver": "message_only", "predicate": {"==": [{"var": "label"}, REQUEST["labels"][0][1]]}}


async def test_a_post_is_stored_once_and_broadcast(local):
    user = await local.connect("user-a")
    body = {"content": "café", "type": "system", "id": "0" * 13 + "-" + "0" * 12, "group_id": "elsewhere"}
    for _ in range(2):
        assert await local.post("general", body) == (200, {"status": "ok", "message_id": body["id"]})
    assert [(frame["type"], frame["bot_name"]) for _, frame in await user.take("message")] == [("webhook", "hook")]
    assert (local.directory / "general.jsonl").read_text("utf-8").count("café") == 1


@pytest.mark.parametrize(
    ("authorization", "path", "body", "status", "error"),
    [
        ("", "general", '{"content":"x"}', 401, "missing bearer token"),
        ("Bearer x", "general", '{"content":"x"}', 401, "invalid token"),
        (BEARER, "nowhere", '{"content":"x"}', 404, "group not found"),
        (BEARER, "general", "{", 400, "invalid JSON body"),
        (BEARER, "general", b'{"content":"caf\xe9"}', 400, "invalid JSON body"),
        (BEARER, "general", "[]", 400, "invalid JSON body"),
        (BEARER, "general", "{}", 400, "content is required"),
        (BEARER, "general", '{"content":"%s"}' % ("x" * 100_001), 400, "content too large"),
        (BEARER, "general?wait=1", '{"content":"x"}', 400, "invalid wait"),
        (BEARER, "general?wait=nan", '{"content":"x"}', 400, "invalid wait"),
    ],
    ids=range(10),
)
async def test_failures(local, authorization, path, body, status, error):
    async with local.http.post(
        f"{local.url}/r/{path}", data=body, headers={"Authorization": authorization}
    ) as response:
        answer = await response.json()
    assert (response.status, answer["error"]) == (status, error)
    assert answer["hint"]
    assert len(local.records()) == 1


@pytest.mark.parametrize("path", ["general/", "General", "GENERAL/"])
async def test_a_path_may_have_capitals_or_a_last_slash(local, path):
    assert (await local.post(path, {"content": "hello"}))[0] == 200
    assert local.records()[-1]["content"] == "hello"


@pytest.mark.parametrize(
    ("declared", "encoding", "stored"),
    [
        ("ISO-8859-1", "latin-1", ["café"]),
        ('"utf-16"', "utf-16", ["café"]),
        ("utf-8", "utf-8-sig", ["café"]),
        ("us-ascii", "utf-8", []),
        ("unheard-of", "utf-8", []),
        ("hex", "utf-8", []),
        ("punycode", "punycode", []),
    ],
)
async def test_a_body_is_read_in_its_declared_charset(local, declared, encoding, stored):
    headers = {"Authorization": BEARER, "Content-Type": f"application/json; charset={declared}"}
    body = '{"content":"café"}'.encode(encoding)
    async with local.http.post(f"{local.url}/r/general", data=body, headers=headers) as response:
        assert response.status == (200 if stored else 400)
    assert [record["content"] for record in local.records() if "content" in record] == stored


async def test_a_burst_of_alerts_all_gets_in_and_so_does_a_page_for_each(site):
    await site.start(bot_rate_limit=30, write_rate_limit=250_000)
    pager = await site.connect("bot-pager")
    await pager.do("register_pattern", {"name": "p", "pattern": "alert"})
    assert {(await site.post("general", {"content": f"alert {n}"}))[0] for n in range(100)} == {200}
    for _ in range(100):
        await pager.do("message", {"content": "page"})


async def test_waiting_for_a_response(local):
    assert (await local.post("general", {**REQUEST, "content": ""}, wait=30))[0] == 503
    service = await local.connect("bot-m")
    await service.do("register_label_subscription", OFFER)
    waiting = asyncio.create_task(local.post("general", REQUEST, wait=30))
    await service.next("message")
    await service.do("message", {**REQUEST, "type": "rpc_response", "content": "5"})
    status, answer = await waiting
    assert (status, answer["response"]["content"], answer["response"]["reply_to"]) == (200, "5", answer["message_id"])
    assert (await local.post("general", REQUEST, wait=0.05))[0] == 504


async def test_a_reused_request_id_reaches_the_caller_who_is_still_waiting(local):
    service = await local.connect("bot-m")
    await service.do("register_label_subscription", OFFER)
    assert (await local.post("general", REQUEST, wait=0.05))[0] == 504
    await service.take()
    waiting = asyncio.create_task(local.post("general", REQUEST, wait=30))
    await service.next("message")
    await service.do("message", {**REQUEST, "type": "rpc_response", "content": "5"})
    assert (await waiting)[0] == 200


async def test_a_token_revoked_while_the_body_is_on_its_way_posts_nothing(local, monkeypatch):
    moderator, identify, identified = await local.connect("user-m", "moderate"), local.hub.identify, asyncio.Event()
    monkeypatch.setattr(local.hub, "identify", lambda *arguments: (identify(*arguments), identified.set()))

    async def body():
        yield b'{"content":'
        await identified.wait()
        await moderator.do("revoke_tokens", {"user_id": "bot-ci"})
        yield b'"late"}'

    async with local.http.post(f"{local.url}/r/general", data=body(), headers={"Authorization": BEARER}) as response:
        assert response.status == 401
    assert not any("content" in record for record in local.records())
