import asyncio

import pytest

from meadows.server import ntfy, pushing
from tests.support.wire import until


@pytest.fixture
async def server(site, recorders):
    await site.start(ntfy_servers=[each.url for each in recorders])
    return recorders[0]


async def settled(server):
    """The pushes made since the last call, once none is under way."""
    await until(lambda: not any("Pusher._serve" in task.get_coro().__qualname__ for task in asyncio.all_tasks()))
    pushes, server.pushes = server.pushes, []
    return {push["topic"]: push["title"] for push in pushes}


@pytest.mark.parametrize(
    ("content", "topics"),
    [
        ("thanks, @ada.", {"ada"}),
        ("(@ADA) and @ada-b, @ada", {"ada", "ada-b"}),
        ("@adam, x@ada, https://example.org/@ada, ada", set()),
        pytest.param("@x " * 499 + "@ada @ada-b", {"ada"}, id="past the limit"),
        ("@everyone, from one who may not", set()),
    ],
)
async def test_what_counts_as_a_mention(site, server, away, content, topics):
    await away("ada")
    await away("ada-b")
    await (await site.connect("user-bob")).do("message", {"content": content})
    assert set(await settled(server)) == topics


async def test_a_name_that_differs_only_in_case_is_someone_else(site, server, away):
    await away("ada")
    await (await site.connect("user-Ada")).do("message", {"content": "I am @Ada"})
    assert await settled(server) == {}


async def test_replies_and_everyone(site, server, away):
    _, asked = await away(
        "ada", ("create_group", {"group_id": "ops"}), ("message", {"group_id": "ops", "content": "?"})
    )
    await away("member", ("join_group", {"group_id": "ops"}))
    await away("outsider")
    boss = await site.connect("user-boss", "mention-all")
    await boss.do("message", {"group_id": "ops", "content": "@everyone", "quoted_message": {"id": asked["id"]}})
    assert await settled(server) == {"ada": "boss replied to you in ops", "member": "boss wrote to everyone in ops"}


async def test_no_push_for_the_present_the_unwilling_the_sender_or_a_call(site, server, away):
    for name in ("present", "sender", "called"):
        await away(name)
    await away("unwilling", enabled=False)
    present = await site.connect("user-present")
    await site.post("general", {"content": "@present @unwilling @sender"}, "user-sender")
    await present.do("message", {"type": "rpc_request", "content": "@called", "labels": [["a", "b", "1.0.0"]]})
    assert await settled(server) == {}


async def test_preferences_from_before_a_revocation_are_void(site, server, away):
    await away("ada")
    boss = await site.connect("user-boss", "moderate")
    await boss.do("revoke_tokens", {"user_id": "user-ada"})
    await boss.do("message", {"content": "@ada"})
    assert await settled(server) == {}
    await away("ada", topic="new")
    await boss.do("message", {"content": "@ada"})
    assert set(await settled(server)) == {"new"}


async def test_someone_who_is_invited_again_is_shown_that_pushes_are_off(site, server, away):
    await away("ada")
    await (await site.connect("user-boss", "moderate")).do("revoke_tokens", {"user_id": "user-ada"})
    ada = await site.connect("user-ada")
    prefs = await ada.ask("get_ntfy_prefs", {}, "ntfy_prefs")
    assert (prefs["enabled"], prefs["topic"]) == (False, "ada") and "revoked" in prefs["stopped"]
    assert (await ada.call("test_push"))["code"] == "pushes_off"


@pytest.mark.parametrize("status", [401, 403])
async def test_a_refusal_stops_pushes_until_the_person_saves_again_and_they_are_told(site, server, away, status):
    await away("ada", auth_token="tk_stale")
    server.statuses = [status]
    for step in ("refused", "stopped", "still stopped after a restart"):
        await site.post("general", {"content": f"@ada {step}"})
        await settled(server)
        if step == "stopped":
            await site.restart(ntfy_servers=[server.url])
    assert len(server.headers) == 1
    ada = await site.connect("user-ada")
    assert ada.welcome["error"]["code"] == "pushes_stopped" and str(status) in ada.welcome["error"]["error"]
    assert not (await ada.ask("get_ntfy_prefs", {}, "ntfy_prefs"))["enabled"]
    await ada.close()
    await away("ada", auth_token="tk_fresh")
    await site.post("general", {"content": "@ada"})
    assert set(await settled(server)) == {"ada"}
    assert "error" not in (await site.connect("user-ada")).welcome


async def test_a_test_push_gives_its_outcome_and_wrong_tokens_cannot_be_tried_for_ever(site, server):
    ada, prefs = await site.connect("user-ada"), {"enabled": True, "topic": "ada"}
    server.statuses = [200, 429, 401, 401, 401]
    for _ in range(5):
        await ada.do("save_ntfy_prefs", prefs)
        ack = await ada.do("test_push")
        assert {"ok": True, **(await ada.ask("get_ntfy_prefs", {}, "ntfy_prefs"))["last_push"]} == ack
        assert ack["sent"] == (len(server.pushes) == 1) == (not ack["problem"])
    assert [frame["code"] for _, frame in await ada.take("error")] == ["pushes_stopped"] * 3
    assert (await ada.call("save_ntfy_prefs", prefs))["code"] == "too_many_pushes"
    await ada.do("save_ntfy_prefs", {**prefs, "enabled": False})


async def test_test_pushes_cannot_use_up_the_quota(site, server):
    ada = await site.connect("user-ada")
    await ada.do("save_ntfy_prefs", {"enabled": True, "topic": "ada"})
    assert [(await ada.call("test_push")).get("code") for _ in range(11)] == [None] * 10 + ["too_many_pushes"]


async def test_a_mention_that_went_only_to_hidden_tabs_is_pushed(site, server, away):
    await away("ada")
    first, second = await site.connect("user-ada"), await site.stranger()
    await second.do("authenticate", {"token": first.token, "hidden": True})
    for hidden, topics in [(False, set()), (True, {"ada"}), (False, set())]:
        await first.do("set_presence", {"hidden": hidden})
        await site.post("general", {"content": "@ada"})
        assert set(await settled(server)) == topics


async def test_a_mention_that_went_to_a_dead_connection_is_pushed(site, server, away, monkeypatch):
    monkeypatch.setattr(ntfy, "SHOW_UP_SECONDS", 0.01)
    await away("ada")
    (await site.connect("user-ada")).reader.cancel()
    await site.post("general", {"content": "@ada"})
    assert set(await settled(server)) == {"ada"}


async def test_a_server_that_is_no_longer_listed_is_not_posted_to(site, server, recorders, away):
    await away("ada")
    await site.restart(ntfy_servers=[recorders[1].url])
    await site.post("general", {"content": "@ada"})
    assert await settled(server) == await settled(recorders[1]) == {}


async def test_no_redirect_is_followed(site, server, recorders, away, caplog):
    await away("ada", auth_token="tk_secret")
    server.statuses, server.redirect_to = [307], recorders[1].url
    await site.post("general", {"content": "@ada"})
    assert set(await settled(server)) == {"ada"}
    assert server.headers[0]["Authorization"] == "Bearer tk_secret"
    assert recorders[1].pushes == [] and "HTTP 307" in caplog.text


@pytest.mark.parametrize(("statuses", "attempts"), [([429], 2), ([503] * 9, 3), ([403], 1)])
async def test_only_passing_failures_are_tried_again(site, server, away, statuses, attempts):
    await away("ada")
    server.statuses = list(statuses)
    await site.post("general", {"content": "@ada"})
    await settled(server)
    assert len(server.headers) == attempts


async def test_a_server_that_never_answers_is_given_up_on(site, server, away, monkeypatch, caplog):
    monkeypatch.setattr(pushing, "TIMEOUT_SECONDS", 0.02)
    await away("ada")
    server.answering.clear()
    await site.post("general", {"content": "@ada"})
    await settled(server)
    assert caplog.text.count("TimeoutError") == 1


async def test_a_flood_behind_a_stalled_server_holds_up_nothing_and_becomes_one_push(site, server, recorders, away):
    await away("ada")
    await away("other", server_url=recorders[1].url)
    server.answering.clear()
    bob = await site.connect("user-bob")
    await bob.do("message", {"content": "@ada first"})
    await until(lambda: server.pushes)
    acks = await asyncio.gather(*[await bob.send("message", {"content": f"@ada {n}"}) for n in range(1_000)])
    await bob.do("remove_message", {"message_id": acks[-1]["id"]})
    await bob.do("message", {"content": "@other"})
    await until(lambda: recorders[1].pushes)
    server.answering.set()
    await until(lambda: len(server.pushes) > 1)
    assert [push["message"] for push in server.pushes] == ["@ada first", "@ada 998"]
    assert await settled(server) == {"ada": "bob mentioned you in general (and 998 more)"}


async def test_stopping_does_not_wait_for_a_push(site, server, away):
    await away("ada")
    server.answering.clear()
    await site.post("general", {"content": "@ada"})
    await until(lambda: server.pushes)
    await site.stop()
    await settled(server)
    assert len(server.headers) == 1
