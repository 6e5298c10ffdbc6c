import asyncio
import socket
import threading

import pytest

from meadows.client import MeadowClient, NoService, Refusal, outbox
from meadows.protocol import EventName, Message, MessageType
from meadows.server import rates
from tests.support.wire import until


def contents(records):
    return [record["content"] for record in records if record.get("type") in ("user", "bot")]


async def test_a_sent_message_comes_back_as_stored(join, local):
    ada = await join("user-ada")
    first = await ada.send_message(content="café")
    second = await ada.send_message(content="yes", quoted_message_id=first.id)
    assert isinstance(first, Message)
    assert (first.type, first.username, second.quoted_message.content) == (MessageType.USER, "ada", "café")
    assert [(r["id"], r["seq"]) for r in local.records()[-2:]] == [(first.id, first.seq), (second.id, second.seq)]


@pytest.mark.parametrize("size", [1, 40, 70, 65_400, 65_600, 100_000])
async def test_frames_of_every_length_class(join, size):
    assert (await (await join("user-ada")).send_message("é" * size)).content == "é" * size


async def test_a_refusal_is_raised_if_awaited_and_logged_if_not(join):
    ada = await join("user-ada")
    with pytest.raises(Refusal) as refused:
        await ada.send_message("hi", "nowhere")
    assert (refused.value.code, ada.lines) == ("unknown_group", [])
    ada.send("hi", "nowhere")
    await ada.flush()
    assert "nowhere" in ada.lines[0]


async def test_what_could_never_be_sent_is_refused_here(join):
    ada = await join("user-ada")
    for content, code in (("x" * 9_000_000, "too_large"), ("\ud800", "invalid_json")):
        with pytest.raises(Refusal) as refused:
            await ada.send_message(content)
        assert refused.value.code == code
    assert (await ada.send_message("fine")).seq


async def test_it_waits_for_a_hub_that_is_not_up(site, clients):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        site.port = probe.getsockname()[1]
    ada = clients(site, "user-ada")
    early = ada.send("sent before connecting")
    with pytest.raises(Refusal, match="There is no hub at"):
        await clients(site, "user-bob").connect(timeout=0.05)
    connecting = asyncio.create_task(ada.connect())
    await until(lambda: ada.lines)
    await site.start()
    await connecting
    assert "Waiting for the hub" in ada.lines[0]
    assert (await early)["seq"] == site.records()[-1]["seq"]


async def test_bad_addresses_and_tokens_end_it_plainly(local, clients):
    for client, words in (
        (clients(local, "user-ada", key="another-key-0123456789abcdef0123456789"), "another key"),
        (clients(local, "user-ada", seconds=-5), "expired"),
        (MeadowClient(local.url, "nonsense\n"), "not a whole"),
        (MeadowClient(local.url), "MEADOWS_JWT_TOKEN"),
        (MeadowClient("localhost:8080", "x"), "Write it like"),
    ):
        with pytest.raises(Refusal, match=words):
            await client.connect()


async def test_revocation_ends_the_wait(join):
    bot, moderator = await join("bot-a"), await join("user-mod", "moderate")
    await moderator.emit("revoke_tokens", {"user_id": "bot-a"})
    with pytest.raises(Refusal, match="revoked"):
        await bot.wait()
    with pytest.raises(Refusal, match="disconnected"):
        bot.send("more")
    with pytest.raises(Refusal, match="disconnected"):
        bot.send(iter(["streamed"]))


async def test_after_a_restart_it_registers_again_and_hears_what_it_missed(local, join):
    ada, heard, labels, states = await join("user-ada"), [], [], []
    for event in ("message", "message_removed", "reaction_added", "reaction_toggled"):
        ada.on(event, lambda data, event=event: heard.append((event, data.get("content"))), inline=True)
    ada.on_connect(lambda: states.append("up"))
    ada.on_disconnect(lambda: states.append("down"))
    ada.on_label_assigned("rooms")(labels.append)
    await ada.register_label_subscription("rooms")
    before = await ada.send_message("before")
    await (await local.connect("user-bob")).do("add_reaction", {"emoji": "?", "target_message_id": before.id})
    await ada.flush()

    port = local.port
    await local.stop()
    local.port = 0  # elsewhere, so that ada cannot come back yet
    await local.start()
    bob = await local.connect("user-bob")
    missed = (await bob.do("message", {"content": "missed"}))["id"]
    for emoji, target in [("+", missed), ("-", missed), ("-", missed)]:
        await bob.do("add_reaction", {"emoji": emoji, "target_message_id": target})
    await bob.do("add_reaction", {"emoji": "?", "target_message_id": before.id})
    await bob.do("remove_message", {"message_id": (await bob.do("message", {"content": "regretted"}))["id"]})
    ada.send("queued")
    local.port = port
    await local.restart()

    await until(lambda: len(labels) == 4 and len(states) == 2)
    assert states == ["down", "up"]
    assert heard == [
        ("message", "before"),
        ("reaction_added", ""),
        ("message", "missed"),
        ("reaction_added", ""),
        ("reaction_toggled", None),
        ("message", ""),
        ("message_removed", None),
        ("message", "queued"),
    ]


async def test_an_unregistered_subscription_stays_away(local, join):
    ada, labels = await join("user-ada"), []
    ada.on(EventName.LABEL_ASSIGNED, lambda data: labels.append(data["subscription_name"]), inline=True)
    for name in ("gone", "back"):
        await ada.register_label_subscription(name)
    await local.stop()
    await until(lambda: not ada.connected)
    ada.unregister_label_subscription("gone")
    ada.unregister_label_subscription("back")
    ada.register_label_subscription("back")
    await local.start()
    await ada.send_message("hi")
    await ada.flush()
    await until(lambda: labels)
    assert labels == ["back"]


async def test_a_rate_limited_bot_sends_later_in_order_with_a_bounded_backlog(site, clients, monkeypatch):
    monkeypatch.setattr(rates, "_WINDOW_SECONDS", 0.5)
    monkeypatch.setattr(outbox, "HELD_EVENTS", 4)
    await site.start(bot_rate_limit=5)
    await (bot := clients(site, "bot-a")).connect()
    receipts = [bot.send(str(number)) for number in range(8)]
    first = await receipts[0]
    await bot.emit("flush")
    receipts.append(bot.send("8"))
    with pytest.raises(Refusal, match="already wait"):
        bot.send("9")
    await bot.emit("label_assigned", {"target_msg_id": first["id"], "labels": [["bot-a", "x", "1.0.0"]]})
    assert not receipts[5].done
    await bot.flush()
    assert contents(site.records()) == list("012345678")
    assert len(bot.lines) == 1


async def test_handlers_start_in_order_and_one_that_raises_is_logged(join):
    ada, plain, awaited = await join("user-ada"), [], []

    @ada.on("message")
    def fragile(data):
        plain.append(int(data["content"]))
        return 1 / int(data["content"])

    @ada.on("message")
    async def later(data):
        awaited.append(int(data["content"]))

    for number in range(500):
        ada.send(str(number))
    await until(lambda: len(plain) == len(awaited) == 500 and ada.lines)
    assert plain == awaited == list(range(500))
    assert "fragile failed" in ada.lines[0]
    assert "ZeroDivisionError" in ada.lines[0]


async def test_a_blocked_handler_holds_up_neither_heartbeats_nor_others(site, proxied):
    ada, proxy = await proxied(await site.start(ping_interval=0.02))
    release, done = threading.Event(), []
    ada.on("message", lambda data: (data["content"] == "slow" and release.wait(30), done.append(data["content"])))
    ada.send("slow")
    ada.send("quick")
    await until(lambda: done)
    for _ in range(3):  # All that the client still sends is its answers to pings.
        (await proxy.catch(b"")).is_open.set()
    assert done == ["quick"]
    release.set()
    await until(lambda: len(done) == 2)


async def test_call_rpc_fails_at_once_without_a_service_and_in_time_with_a_mute_one(join):
    ada, mute = await join("user-ada"), await join("bot-mute")
    with pytest.raises(NoService, match="service:none"):
        await ada.call_rpc("service:none", "x", timeout=600)
    await mute.register_label_subscription("none", {"==": [{"var": "label"}, "service:none"]})
    for call in [ada.request("service:none", "x", timeout=seconds) for seconds in (0.1, 0.02, 0.05)]:
        with pytest.raises(TimeoutError, match="did not answer"):
            await call


async def test_history_pages_by_itself(join):
    ada = await join("user-ada")
    receipts = [ada.send(str(number)) for number in range(2_500)]
    await ada.flush()
    assert contents([record async for record in ada.history("general")]) == [str(n) for n in range(2_500)]
    after = receipts[2_497].value["seq"]
    assert contents([record async for record in ada.history(after=after)]) == ["2498", "2499"]
    assert len(await ada.fetch_messages(receipt.value["id"] for receipt in receipts)) == 2_500


async def test_a_plain_function_can_wait_for_a_receipt(join):
    ada = await join("user-ada")
    assert (await asyncio.to_thread(lambda: ada.send("from a thread").result()))["ok"]
    with pytest.raises(RuntimeError, match="await"):
        ada.send("on the loop").result()


async def test_a_handler_may_disconnect_and_the_disconnect_handlers_have_run_by_then(join):
    ada, steps = await join("user-ada"), []
    ada.on_disconnect(lambda: steps.append("told"))

    @ada.on("message")
    async def leave(data):
        await ada.disconnect()
        steps.append("left")

    ada.send("bye")
    await ada.wait()
    await until(lambda: len(steps) == 2)
    assert steps == ["told", "left"]


async def test_what_was_said_before_joining_is_not_taken_for_missed(local, join):
    ada, bob, heard = await join("user-ada"), await join("user-bob"), []
    ada.on("message", lambda data: heard.append(data["content"]), inline=True)
    await bob.emit("create_group", {"group_id": "ops"})
    await bob.send_message("before", "ops")
    await ada.emit("join_group", {"group_id": "ops"})
    await local.restart()
    await bob.send_message("after", "ops")
    await until(lambda: heard)
    assert heard == ["after"]


async def test_a_link_that_falls_silent_is_replaced(site, proxied):
    ada, proxy = await proxied(await site.start(ping_interval=0.05, ping_timeout=0.25))
    passage = await proxy.catch(b"")
    await until(lambda: "Connected again." in ada.lines)
    assert (await ada.send_message("still here")).seq
    passage.cut()
