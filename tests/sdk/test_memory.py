import asyncio

import pytest

from meadows.bot import Bot, Refusal
from meadows.bot.memory import Memory
from meadows.client import MeadowClient
from meadows.protocol import limits
from meadows.testing import Hub
from tests.support.wire import until


def keeper():
    bot = Bot("keeper", memory=True)

    @bot.command
    def put(context, key: str, value: str):
        context.memory[key] = value

    @bot.command
    def fill(context, count: int):
        context.memory.update({f"key {number}": [number, "x" * 2_000] for number in range(count)})
        context.memory["nothing"] = context.memory["gone"] = None
        del context.memory["gone"]

    bot.command("count")(lambda context: len(context.memory))
    bot.command("show")(lambda context: dict(context.memory))
    return bot


def memory_of(bot, group_id="general"):
    return Memory(bot.store, group_id, None)


def test_1501_keys_from_one_handler_survive_a_restart(tmp_path):
    with Hub(tmp_path) as hub:
        before = hub.add(keeper())
        hub.say("@keeper fill 1500")
        assert [record["content"] for record in hub.records()] == ["@keeper fill 1500"]
    with Hub(tmp_path) as hub:
        after = hub.add(keeper())
        assert hub.ask("@keeper count") == "1501"
    assert memory_of(after) == memory_of(before)


def test_memory_is_by_group_and_goes_with_it(hub):
    bot = hub.add(keeper())
    hub.emit("create_group", {"group_id": "ops"})
    groups = ("general", "ops", hub.private_group("staff", bot))
    for group in groups:
        hub.say(f"@keeper put in {group}", group=group)
    hub.remove(bot)
    hub.add(bot)
    assert [hub.ask("@keeper show", group=group) for group in groups] == [str({"in": group}) for group in groups]
    for event in ("delete_group", "create_group"):
        hub.emit(event, {"group_id": "ops"})
    hub.emit("remove_member", {"group_id": "staff", "user_id": bot.id})
    bot.client.post("leave_group", {"group_id": "general"}).result()
    assert [len(memory_of(bot, group)) for group in groups] == [1, 0, 0]
    hub.emit("add_member", {"group_id": "staff", "user_id": bot.id})
    for _ in range(2):
        assert [hub.ask("@keeper count", group=group) for group in groups] == ["1", "0", "1"]
        hub.remove(bot)
        hub.add(bot)


def test_what_the_hub_would_refuse_raises_at_the_assignment(hub, monkeypatch):
    memory, deep = memory_of(hub.add(keeper())), []
    for _ in range(limits.NESTING_DEPTH - 2):
        deep = [deep]
    fitting = {"k" * limits.MEMORY_KEY_CHARS: "é" * (limits.MEMORY_VALUE_CHARS - 2), "": 1, "deep": deep}
    memory.update(fitting)
    for key, value in (("k" * 1_001, 1), ("k", "é" * (limits.MEMORY_VALUE_CHARS - 1)), ("k", [deep]), ("k", "\ud800")):
        with pytest.raises(Refusal):
            memory[key] = value
    for key, value in ((1, 1), ("k", object())):
        with pytest.raises(TypeError):
            memory[key] = value
    hub.emit("flush")
    monkeypatch.setattr(limits, "MEMORY_KEYS", 3)
    with pytest.raises(Refusal, match="3 keys"):
        memory["fourth"] = 1
    assert memory == fitting


def test_a_refused_assignment_is_undone_and_reported(hub):
    bot = hub.add(keeper())
    hub.say("@keeper put a stored")
    misled = Memory(bot.store, "general", 5)
    misled["a"] = misled["b"] = "refused"
    with pytest.raises(AssertionError, match=r"memory\['a'\] in general was not stored"):
        hub.emit("flush")
    assert hub.ask("@keeper show") == "{'a': 'stored'}"


async def test_an_erasure_reaches_a_running_bot(start, join):
    bot, ada = await start(keeper()), await join("user-ada", "moderate")
    regretted = await ada.send_message("@keeper put a secret")
    await ada.send_message("@keeper put b fine")
    await until(lambda: len(memory_of(bot)) == 2)
    await bot.client.flush()
    await ada.emit("erase", {"message_id": regretted.id, "derived": True})
    await until(lambda: memory_of(bot) == {"b": "fine"})


async def test_assignments_made_while_the_hub_is_away_are_kept(local, start, join):
    bot = await start(keeper())
    memory = memory_of(bot)
    memory.update(kept=1, changed=1, deleted=1)
    await bot.client.flush()
    await local.stop()
    memory.update(changed=2, added=2)
    del memory["deleted"]
    await local.start()
    await bot.client.flush()
    await (await join("user-ada")).send("@keeper count")  # It answers only once it has loaded its memory again.
    await until(lambda: any(each.get("content") == "3" for each in local.records()))
    assert memory == memory_of(await start(keeper())) == {"kept": 1, "changed": 2, "added": 2}


async def test_a_bot_hears_nothing_before_it_remembers(local, start, join, monkeypatch):
    first, ada, heard = await start(keeper()), await join("user-ada"), []
    memory_of(first)["a"] = 1
    await first.stop()
    ada.on("message", lambda data: heard.append(data["content"]), inline=True)
    go_on, before_hearing = asyncio.Event(), MeadowClient.before_hearing

    async def slowly(load):
        await go_on.wait()
        await load()

    monkeypatch.setattr(MeadowClient, "before_hearing", lambda self, load: before_hearing(self, lambda: slowly(load)))
    bot = keeper()
    starting = asyncio.create_task(start(bot))
    await until(lambda: bot.client.connected)
    await bot.client.flush()
    await ada.send_message("@keeper count")
    await bot.client.flush()
    assert not starting.done()
    go_on.set()
    await starting
    await until(lambda: heard == ["@keeper count", "1"])


async def test_what_a_full_disk_refused_is_sent_again_but_undoes_no_later_change(local, start, monkeypatch, capsys):
    def full(*_):
        raise OSError(28, "No space left on device")

    bot = await start(keeper())
    with monkeypatch.context() as broken:
        broken.setattr("meadows.events.disk.Disk.write", full)
        memory_of(bot)["a"] = "earlier"
        bot.send("kept")
        await until(lambda: "sent again" in capsys.readouterr().out)
    memory_of(bot)["a"] = "later"
    await bot.client.flush()
    assert memory_of(bot) == memory_of(await start(keeper())) == {"a": "later"}
    assert [record["content"] for record in local.records() if "content" in record] == ["kept"]
    assert "ERROR" not in capsys.readouterr().out
