"""The commands, as a user runs them: in the hub's folder, with no token."""

import csv
import importlib.metadata
import re

from meadows.bot import Bot, examples
from tests.support.wire import KEY, token_for, until


async def test_a_new_bot_passes_its_test_answers_and_reloads(shell, command, tmp_path):
    assert (await command("bot", "new", "hello"))[0] == 0
    assert "already there" in (await command("bot", "new", "hello"))[2]
    assert "cannot be a bot's name" in (await command("bot", "new", "../x"))[2]
    tests = await shell.spawn("pytest", "-p", "no:asyncio", "-p", "no:timeout", "-p", "no:hypothesispytest", "-q")
    assert b"1 passed" in (await tests.communicate())[0]

    runner, output = await shell.background("meadows", "bot", "run", "hello_bot.py")
    await until(lambda: "Connected" in output())
    assert await shell("send", "--wait", "@hello greet Ada") == (0, "Hello, Ada!", "")
    source = (tmp_path / "hello_bot.py").read_text()
    (tmp_path / "hello_bot.py").write_text(source + "oops(")
    await until(lambda: "Save hello_bot.py to start it again" in output())
    assert "SyntaxError" in output()
    assert "runpy" not in output()
    (tmp_path / "hello_bot.py").write_text(source.replace("Hello,", "Hi,"))
    await until(lambda: output().count("Connected") == 2)
    assert (await command("send", "-w", "@hello greet"))[1] == "Hi, world!"
    runner.terminate()
    assert await runner.wait() == 0
    status, _, error = await command("send", "-w", "@absent greet")
    assert (status, "no bot named absent" in error) == (1, True)


async def test_the_version(shell):
    assert await shell("--version") == (0, f"meadows {importlib.metadata.version('meadows-hub')}", "")


async def test_waiting_for_a_reply_says_why_none_comes(command, start):
    bot = Bot("big")
    bot.command("go")(lambda: "x" * 100_001)
    await start(bot)
    code, _, told = await command("send", "--wait", "@big go")
    assert (code, "refused the reply of big" in told) == (1, True)
    await bot.stop()
    code, _, told = await command("send", "--wait", "--timeout", "1", "@big go")
    assert (code, told.startswith("big is not connected.")) == (1, True)


async def test_a_bad_token_ends_a_bot_with_one_plain_line(shell, tmp_path):
    (tmp_path / "classic.py").write_text("from meadows.bot import BaseBot\nclass A(BaseBot):\n    BOT_NAME = 'a'\n")
    status, out, err = await shell("bot", "run", "classic.py", MEADOWS_JWT_TOKEN=token_for("bot-a", seconds=-1))
    assert (status, err) == (3, "")
    assert re.fullmatch(r"\[ERROR\] \[a\] The token has expired\..*", out)
    (tmp_path / "shared_keys" / "jwt.key").unlink()
    assert "There is no token" in (await shell("bot", "run", "classic.py"))[1]


def test_the_local_key_mints_no_token_for_another_machine(tmp_path, monkeypatch):
    from meadows.client.credentials import mint

    monkeypatch.chdir(tmp_path)
    (tmp_path / "shared_keys").mkdir()
    (tmp_path / "shared_keys" / "jwt.key").write_text(KEY)
    assert [bool(mint(url, "a", "bot", 60)) for url in ("http://localhost:1", "https://hub.invalid")] == [True, False]


async def test_from_start_relabels_history_with_a_progress_bar(shell, local, tmp_path):
    for number in range(3):
        await local.post("general", {"content": f"old {number}"})
    (tmp_path / "tag.py").write_text(
        "from meadows.bot import Bot\nbot = Bot('tag')\nbot.on_message(durable=True)(lambda m: m.label('seen'))\n"
    )
    for options, labels in (((), 0), (("--from", "start"), 3), (("--from", "start"), 3)):
        status, out, bar = await shell("bot", "run", "tag.py", "--once", *options)
        assert (status, sum("target_msg_id" in record for record in local.records())) == (0, labels)
    assert re.search(r"History.* (\d+)/\1 records", bar)
    assert "Caught up" in out


async def test_send_and_call(shell, command, local):
    _, output = await shell.background("meadows.bot.examples.math_service_bot")
    status, message_id, _ = await shell("send", piped=b"\xef\xbb\xbfcaf\xc3\xa9\r\nau lait\r\n")
    (sent,) = [record for record in local.records() if record.get("id") == message_id]
    assert (status, sent["content"], sent["user_id"]) == (0, "café\nau lait", "user-shell")
    await until(lambda: "Connected" in output())
    assert await command("call", "math", "add", "-2", "7") == (0, "5", "")
    for arguments, words in (
        (("call", "math", "divide 1 0"), "no answer"),
        (("call", "absent", "x"), "no bot offers"),
        (("send", "-g", "nowhere", "x"), "nowhere"),
        (("send", "-g", "", "x"), "not a group's id"),
        (("send", "-g", "\udcff", "x"), "not a group's id"),
    ):
        status, out, error = await command(*arguments)
        assert (status, out, words in error) == (1, "", True)
    await local.stop()
    assert "There is no hub at" in (await shell("send", "x"))[2]


async def test_what_the_outputs_encoding_lacks_is_spelled_out(shell, start):
    bot = Bot("garden")
    bot.service("grow")(lambda: "a sprout 🌱")
    await start(bot)
    assert await shell("call", "grow", PYTHONIOENCODING="cp1252") == (0, r"a sprout \U0001f331", "")


async def test_revoke_ends_connections_and_leaves_no_member_behind(command, local, tmp_path):
    spammer = await local.connect("bot-spam")
    assert await command("revoke", "bot-spam") == (0, "Revoked the tokens of bot-spam, and ended 1 connection.", "")
    assert (await spammer.next("auth_error"))["code"] == "token_revoked"
    assert list(local.hub.state.groups["general"].members) == ["bot-spam"]
    assert "user-NAME or bot-NAME" in (await command("revoke", "spam"))[2]
    (tmp_path / "shared_keys" / "jwt.key").unlink()
    assert "moderate" in (await command("revoke", "bot-x", MEADOWS_JWT_TOKEN=token_for("user-ada")))[2]
    assert "never seen" in (await command("revoke", "bot-x", MEADOWS_JWT_TOKEN=token_for("user-mod", ["moderate"])))[1]


async def test_private_sends_and_a_named_provider(command, local, start):
    for name in ("first", "second"):
        bot = Bot(name)
        bot.service("who")(lambda name=name: name)
        bot.command("where")(lambda context: f"private: {context.is_private}")
        await start(bot)
    ada, bob, eve = [await local.connect(f"user-{name}") for name in ("ada", "bob", "eve")]
    assert (await command("call", "who"))[1] == "first"
    assert (await command("call", "who", "--provider", "second"))[1] == "second"
    assert (await command("send", "-w", "--to", "bot-first", "@first where"))[1] == "private: True"
    assert (await command("send", "-w", "--direct", "bot-first", "where"))[1] == "private: True"
    assert (await command("send", "--to", "ada", "--to", "user-bob", "both"))[0] == 0
    assert (await command("send", "--direct", "ada", "one"))[0] == 0
    for wire, texts in ((ada, ["both", "one"]), (bob, ["both"]), (eve, [])):
        await wire.do("flush")
        assert [payload["content"] for event, payload in wire.frames if event == "message"] == texts
    for options in (("--to", "nobody"), ("--to", ""), ("--direct", "nobody"), ("--direct", "ada", "--to", "bob")):
        status, out, error = await command("send", *options, "x")
        assert (status, out, error.startswith("meadows: ")) == (1, "", True)


async def test_a_class_list_becomes_links(shell, command, local):
    names = ["Mary Jane", "Nguyễn Văn An", "Mary Jane", "=SUM(A1) O'Brien, Jr"]
    status, out, error = await shell("invite", "--csv", piped="\r\n".join([*names, "", "x" * 5_000]).encode())
    heading, *rows = csv.reader(out.removeprefix("\ufeff").splitlines())
    assert (status, heading, error.count("No invite for")) == (1, ["name", "handle", "link"], 1)
    assert [row[0] for row in rows] == [*names[:3], f"'{names[3]}"]
    assert [rows[0][1], rows[2][1]] == ["mary-jane", "mary-jane2"]

    name, handle, link = (await command("invite", "--renew", "mary-jane"))[1].split("\t")
    address, _, token = link.partition("/#token=")
    mary = await local.stranger()
    assert (await mary.do("authenticate", {"token": token}))["user_id"] == "user-mary-jane"
    assert (name, handle, address) == ("Mary Jane", "mary-jane", local.url)
    token = (await command("invite", "--bot", "helper"))[1].split("\t")[2]
    assert (await (await local.stranger()).do("authenticate", {"token": token}))["user_id"] == "bot-helper"

    guest = (await command("invite", "Guest", MEADOWS_JWT_TOKEN=token_for("user-host", ["user-invite"])))[1].split("\t")
    assert f"user-{guest[1]}" in (await command("revoke", "user-host", "--with-invited"))[1]
    people = {line.split("\t")[0]: line.split("\t")[1:] for line in (await command("people"))[1].splitlines()}
    assert people["user-mary-jane"][:4] == ["Mary Jane", "active", "yes", "user-shell"]
    assert people["user-mary-jane2"][1] == "invited"
    assert people[f"user-{guest[1]}"] == ["Guest", "revoked", "no", "user-host", "user-shell"]

    await local.restart(public_url="https://hub.invalid")
    assert "\thttps://hub.invalid/#token=" in (await command("invite", "Ada"))[1]


async def test_the_demo_runs_every_example_and_stops_cleanly(process, clients):
    await process.start("--demo")
    await until(lambda: "example bots are ready" in process.output)
    ada, bots = clients(process, "user-ada"), []
    ada.on("authenticated", lambda data: bots.extend(data["bots"]), inline=True)
    await ada.connect()
    assert len(bots) == len(examples.NAMES)
    assert await ada.call_rpc("service:math", "power 2 10") == "1024"
    process.process.terminate()
    assert await process.process.wait() == 0
    assert not re.search("Traceback|ERROR|WARNING", process.output)
