"""`show` and `stats`, and what every reading command promises."""

import asyncio
import json
import subprocess
import sys
from codecs import BOM_UTF8

import pytest

from meadows.audit.history import History
from meadows.audit.logs import LogFile
from meadows.audit.reading import Scanner
from meadows.events.layout import Layout
from tests.audit.sample import id_of, labelled, lines_of, message, opening, rpc, write_log

READERS = [("show",), ("show", "--json"), ("stats",), ("trace", id_of(1)), ("verify",)]


def places(result):
    assert result.code == 0, result.err
    return [f"{row['group_id']}#{row['seq']}" for row in result.rows]


def test_show_merges_groups_and_archives_by_time(directory, log):
    rows = log("show", "--json").rows
    assert len(rows) == 15
    assert [row["timestamp"] for row in rows] == sorted(row["timestamp"] for row in rows)
    assert places(log("show", "ops", "--json")) == [f"ops#{seq}" for seq in range(1, 6)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--sender", "bob"], ["general#6", "general#7", "ops#5", "general#10"]),
        (["--sender", "bot-mood", "--sender", "ci"], ["general#4", "ops#2"]),
        (["--type", "webhook,message_removed"], ["ops#2", "general#7"]),
        (["--since", "2027-01-04T09:01", "--until", "2027-01-04T10:01:10+01:00"], ["general#8", "general#9"]),
        (["--label", "urgent"], ["general#5"]),
        (["--label", "room:ops"], ["ops#2", "ops#5"]),
        (["--label", '{"<": [{"var": "metadata.score"}, 0]}'], ["general#4"]),
        (["--label", '{"regex_match": [{"var": "label"}, "^ma"]}', "--sender", "ada"], ["general#8"]),
        (["--last", "2"], ["ops#5", "general#10"]),
        (["--until", "5000w"], []),
    ],
)
def test_filters(directory, log, options, expected):
    assert places(log("show", "--json", *options)) == expected


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["show", "--since", "30m"], "15min"),
        (["show", "--since", "99999999999w"], "is not a time"),
        (["show", "--type", "chat"], "rpc_request"),
        (["show", "--label", "{nope"], "not valid JSON"),
        (["show", "--label", '{"method": []}'], "method"),
        (["show", "../general"], "no log of a group"),
        (["trace", "nothing"], "No message or RPC request"),
        (["stats", "--messages-dir", "absent"], "MEADOWS_MESSAGES_DIR"),
    ],
)
def test_bad_input_is_named(directory, log, arguments, words):
    result = log(*arguments)
    assert result.code == 1 and words in result.err


def test_stats(directory, log):
    more = [rpc(100 + n, 0, "user-eve", "", f"r{n}", group_id="calc") for n in range(99)]
    more[0]["labels"][0][0] = "eve"
    more += [rpc(200 + n, 101 + n, "bot-math", "", f"r{n}", "rpc_response", group_id="calc") for n in range(99)]
    write_log(directory / "calc.jsonl", [opening("calc"), *more])
    [tables] = log("stats", "--json").rows
    assert tables["groups"][1:] == [
        {"group": "general", "records": 10, "messages": 2, "edits": 0, "labels": 5},
        {"group": "ops", "records": 5, "messages": 2, "edits": 0, "labels": 0},
    ]
    assert {"sender": "user-bob", "records": 4, "messages": 2, "edits": 0, "labels": 1} in tables["senders"]
    assert {"origin": "bot-triage", "label": "urgent", "semver": "1.0.0", "count": 1, "superseded": 0} in tables[
        "labels"
    ]
    assert tables["services"] == [
        {"service": "math", "calls": 101, "unanswered": 1, "p50_ms": 149, "p99_ms": 198, "max_ms": 199}
    ]
    assert "and 2 more groups" in log("stats", "--top", "1").out


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize(
    "resave",
    [
        lambda data: BOM_UTF8 + b"\r\n" + data.replace(b"\n", b"\r\n \r\n"),
        lambda data: BOM_UTF8 + data.rstrip(),
        lambda data: data + '{"id":"1","content":"é'.encode()[:-1],
    ],
    ids=["by an editor", "with no last newline", "being written"],
)
def test_these_read_like_clean_files(directory, log, command, resave):
    clean = log(*command)
    path = directory / "general.jsonl"
    path.write_bytes(resave(path.read_bytes()))
    result = log(*command)
    assert result.code == 0
    assert [line for line in result.out.split("\n") if "unfinished" not in line] == clean.out.split("\n")


@pytest.mark.parametrize("command", [*READERS, ("repair",)])
@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("old.jsonl", b'{"user_id": "user-ada", "content": "hi"}\n', "has log format 0"),
        ("old.jsonl.deleted", b'{"user_id": "user-ada", "content": "hi"}\n', "has log format 0"),
        ("new.jsonl", b'{"event": "group_created", "seq": 1, "format": 3}\n', "has log format 3"),
        ("wide.jsonl", lines_of([opening("wide")])[0].decode().encode("utf-16"), "UTF-16"),
    ],
)
def test_other_formats_are_named_and_left_alone(directory, log, command, name, content, words):
    (directory / name).write_bytes(content)
    result = log(*command)
    assert result.code == 1 and name in result.out + result.err and words in result.out + result.err
    assert (directory / name).read_bytes() == content


def test_damage_is_never_passed_over_in_silence(directory, log):
    path = directory / "general.jsonl"
    path.write_bytes(path.read_bytes().replace("é".encode(), b"\xe9"))
    result = log("show", "--json")
    assert (result.code, len(result.rows)) == (1, 14)
    assert "general.jsonl:3" in result.err and "not UTF-8" in result.err


@pytest.mark.parametrize("command", [*READERS[:4], ("stats", "--json"), ("trace", id_of(1), "--json")])
def test_users_text_stays_text(directory, log, command):
    nasty = "\x1b]0;title\x07\x9b2J\x7f\u202e\u2028\r\nforged"
    write_log(
        directory / "general.jsonl",
        [opening("general"), message(1, 1, f"user-{nasty}", nasty), labelled(1, 2, nasty, nasty, {nasty: nasty})],
    )
    result = log(*command)
    assert "forged" in result.out and "\nforged" not in result.out
    assert result.out.replace("\n", "").isprintable()
    if result.rows:
        assert json.dumps(nasty)[1:-1] in json.dumps(result.rows)


def test_a_closed_pipe_and_an_ascii_terminal_give_no_traceback(directory):
    write_log(directory / "big.jsonl", [opening("big"), *(message(n, 0, "user-ada", "café") for n in range(9, 5_000))])
    command = [sys.executable, "-X", "utf8=0", "-m", "meadows", "log", "show", "big", "--messages-dir", directory]
    environment = {"PYTHONIOENCODING": "ascii", "SYSTEMROOT": "C:\\Windows"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment) as process:
        process.stdout.readline()
        assert process.stdout.readline().strip().endswith(b"caf\\xe9")
        process.stdout.close()
        assert process.stderr.read() == b""


async def test_follow_beside_a_server_sees_each_record_once(local):
    ada = await local.connect("user-ada")
    command = ("-m", "meadows", "log", "show", "-f", "--json", "--type", "user", "--messages-dir", local.directory)
    follower = await asyncio.create_subprocess_exec(sys.executable, *command, stdout=subprocess.PIPE)
    try:
        for life in ("first", "second"):
            await ada.do("create_group", {"group_id": "ops"})
            await ada.do("message", {"group_id": "ops", "content": f"{life} life"})
            assert json.loads(await follower.stdout.readline())["content"] == f"{life} life"
            await ada.do("message", {"group_id": "ops", "content": "last words"})
            await ada.do("delete_group", {"group_id": "ops"})
            assert json.loads(await follower.stdout.readline())["content"] == "last words"
    finally:
        follower.kill()
        await follower.wait()


def test_follow_survives_half_a_line_and_a_write_that_was_taken_back(directory):
    path, history = directory / "general.jsonl", History(Layout(directory), "general", pytest.fail)
    synced = path.read_bytes()
    [failed] = lines_of([message(20, 100_000, "user-ada", "failed")], 11)
    [next_try] = lines_of([message(21, 101_000, "user-ada", "the next, and longer")], 11)
    seen = []
    for tail in (b"", failed[:50], failed, next_try[:-1], next_try):
        path.write_bytes(synced + tail)
        seen.append([getattr(entry.record, "content", None) for entry in history.new_entries()])
    assert seen[1:] == [[], ["failed"], ["the next, and longer"], []]


def test_a_group_that_is_deleted_while_it_is_read_is_read_to_its_end(directory):
    entries = Scanner(LogFile(directory / "general.jsonl", "general"), block_bytes=1).entries(pytest.fail)
    next(entries)
    (directory / "general.jsonl").rename(directory / "archive" / "general.10.jsonl")
    assert [entry.record.seq for entry in entries] == list(range(2, 11))


def test_times_in_another_zone_are_read_as_the_same_moments(directory, log):
    clean, path = log("show", "--until", "2027-01-04T09:01").out, directory / "general.jsonl"
    path.write_bytes(path.read_bytes().replace(b"T09:", b"T10:").replace(b'Z"', b'+01:00"'))
    assert log("show", "--until", "2027-01-04T09:01").out == clean
