"""`verify` names the damage, and `repair` mends it so that the server serves the group."""

import json
import os
import random
import stat
import sys

import pytest

from meadows.audit.logs import LogFile
from meadows.audit.repairing import repair
from meadows.audit.verifying import Verifier
from meadows.events.disk import Disk
from meadows.events.layout import Layout
from tests.audit.sample import event, id_of, labelled, lines_of, message, opening, write_log
from tests.support.folds import fresh_fold
from tests.support.wire import token_for

RECORDS = [opening("general"), *(message(n, n, "user-ada", f"café {n}") for n in range(2, 11))]
LINES = lines_of(RECORDS)
FORGED = {**message(99, 0, "user-boss", "forged"), "seq": 5}
[CARRIER] = lines_of([message(5, 5, "user-eve", "hi", metadata={"inner": FORGED})], 5)


def edited(first, last, *replacement):
    """With lines `first` to `last`, counted from 1, replaced."""
    return b"".join([*LINES[: first - 1], *replacement, *LINES[last:]])


def with_seq(number, seq):
    return lines_of([RECORDS[number - 1]], seq)[0]


# The file; the first finding's line and kind; the seqs that are lost.
CASES = {
    "garbled": (edited(5, 5, b"#" + LINES[4][9:]), 5, "damaged", [5]),
    "not UTF-8": (edited(5, 5, LINES[4].decode().encode("latin-1")), 5, "damaged", [5]),
    "junk between records": (edited(5, 4, b"<<<<<<< HEAD\n"), 5, "damaged", []),
    "fused": (edited(5, 5, LINES[4].rstrip()), 5, "damaged", []),
    "fused at the end": (edited(9, 9, LINES[8].rstrip()).rstrip(), 9, "damaged", []),
    "fused with a torn line": (edited(5, 5, LINES[4][:80]), 5, "damaged", [5]),
    "fused after a colon": (edited(5, 5, LINES[4][:6]), 5, "damaged", [5]),
    "NULs between records": (edited(5, 4, b"\0" * 4096), 5, "damaged", []),
    "NULs over records": (edited(4, 6, LINES[3][:30], b"\0" * 500, LINES[5][40:]), 4, "damaged", [4, 5, 6]),
    "repeated line": (edited(5, 4, LINES[3]), 5, "out_of_order", []),
    "repeated file": (b"".join(LINES * 2), 11, "out_of_order", []),
    "swapped": (edited(4, 5, LINES[4], LINES[3]), 4, "gap", []),
    "reversed": (b"".join(LINES[::-1]), 1, "no_opening", []),
    "gap": (edited(4, 6), 4, "gap", [4, 5, 6]),
    "a seq of another": (edited(5, 5, with_seq(5, 8)), 5, "gap", []),
    "a wild seq": (edited(5, 5, with_seq(5, 10**15)), 5, "gap", []),
    "a wild seq beside a gap": (edited(5, 6, with_seq(5, 10**15)), 5, "gap", [5, 6]),
    "no opening": (edited(1, 1), 1, "no_opening", []),
    "no beginning": (edited(1, 3, b"\0" * 300 + b"\n"), 1, "damaged", [2, 3]),
    "an opening with a wrong seq": (edited(1, 1, with_seq(1, 7)), 2, "out_of_order", []),
    "a damaged last line": (edited(10, 10, LINES[9][:-9] + b"\n"), 10, "damaged", [10]),
    "NULs over the last lines": (edited(9, 10, b"\0" * 60, LINES[9][30:]), 9, "damaged", [9, 10]),
    "pretty-printed": ("".join(json.dumps(json.loads(x), indent=2) + "\n" for x in LINES).encode(), 1, "damaged", []),
    "CR alone": (b"".join(LINES).replace(b"\n", b"\r"), 1, "damaged", []),
    "a record in metadata": (edited(5, 5, b"#" + CARRIER[1:]), 5, "damaged", [5]),
    "a record in torn metadata": (edited(5, 5, CARRIER[:-3]), 5, "damaged", [5]),
}


@pytest.fixture
def path(tmp_path):
    return write_log(tmp_path / "messages" / "general.jsonl", RECORDS)


def records_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("case", CASES)
async def test_damage_is_named_and_mended(case, path, log, site):
    damaged, line, kind, lost = CASES[case]
    path.write_bytes(damaged)
    found = log("verify", "--json")
    assert (found.code, found.rows[0]["file"], found.rows[0]["line"], found.rows[0]["kind"]) == (
        1,
        str(path),
        line,
        kind,
    )
    assert "meadows log repair" in found.err

    assert "would be repaired" in log("repair", "--dry-run").out
    assert path.read_bytes() == damaged
    assert log("repair").code == 0
    assert (path.parent / "originals" / "general.jsonl.damaged").read_bytes() == damaged
    mended = records_in(path)
    assert [record["seq"] for record in mended if record.get("event") == "set_aside"] == lost
    assert [r for r in mended[1:] if r["seq"] not in lost] == [
        json.loads(x) for n, x in enumerate(LINES[1:], 2) if n not in lost
    ]
    after = log("verify", "--json")
    assert (after.code, [row["kind"] for row in after.rows]) == (0, ["lost"] if lost else [])
    assert "Nothing needs repair" in log("repair").err

    ada = await (await site.start()).connect("user-ada")
    assert [each["seq"] for each in ada.welcome["joined_group"]["thread"]] == sorted({*range(2, 11)} - {*lost})
    assert (await ada.do("message", {"content": "again"}))["seq"] == 12


@pytest.mark.parametrize("seed", range(150))
async def test_random_damage_costs_only_the_records_that_it_touched(seed, path):
    rng = random.Random(seed)
    lines = lines_of([opening("general"), *(message(n, n, "user-ada", "é" * rng.randrange(40)) for n in range(2, 40))])
    data = b"".join(lines)
    for _ in range(rng.randint(1, 4)):
        start, size = rng.randrange(len(data)), rng.choice([1, 20, 700])
        filling = rng.choice([b"", b"\0" * size, b"\xff" + rng.randbytes(size), b"\n", b"\n" + rng.choice(lines)])
        data = data[:start] + filling + data[start + rng.choice([0, size]) :]
    path.write_bytes(data)
    layout, log = Layout(path.parent), LogFile(path, "general")
    assert not getattr(repair(layout, log, Disk()), "failure", None)
    async with fresh_fold(path.parent) as state:
        assert state.outages == {}
    assert {line for line in lines if line in data} <= set(path.read_bytes().splitlines(keepends=True))
    # With no checksums, the start of one line and the end of another can pass for a record.
    kinds = {each.kind for each in Verifier(layout, log, {}).findings()}
    assert kinds <= {"lost", "unfinished", "repeated_id", "unknown", "bad_sender"}


def test_references_dangle_unless_a_repair_accounts_for_them(path, log):
    write_log(path, [*RECORDS, labelled(77, 20, "bot-a", "x"), message(3, 21, "user-ada", "twin")])
    found = log("verify", "--json")
    assert (found.code, [(row["line"], row["kind"]) for row in found.rows]) == (
        1,
        [(11, "dangling"), (12, "repeated_id")],
    )

    path.write_bytes(edited(5, 5, b"#" + LINES[4][1:]) + lines_of([labelled(5, 20, "bot-a", "x")], 11)[0])
    log("repair")
    found = log("verify", "--json")
    assert (found.code, [(row["line"], row["kind"]) for row in found.rows]) == (0, [(5, "lost"), (11, "lost")])
    assert id_of(5) in found.rows[1]["detail"] and "café 5" in records_in(path)[4]["original"]


async def test_an_imported_sender_who_cannot_sign_in_is_named_once_and_can_be_corrected(path, log, site):
    path.write_text("".join(f'{{"user_id": "{who}", "content": "hi"}}\n' for who in ("user-bob", "alice", "alice")))
    await (await site.start()).stop()
    found = log("verify", "--json")
    assert (found.code, [(row["line"], row["kind"]) for row in found.rows]) == (0, [(3, "bad_sender")])
    assert "'alice'" in found.rows[0]["detail"]
    path.write_bytes(path.read_bytes().replace(b'"alice"', b'"user-alice"'))
    assert log("verify", "--json").rows == []
    alice = await (await site.start()).connect("user-alice")
    await alice.do("edit_message", {"message_id": records_in(path)[2]["id"], "content": "mine"})


def test_archives_and_a_group_that_was_made_again(directory, log):
    archive, again = directory / "archive" / "ops.3.jsonl", directory / "ops.jsonl"
    archive.write_bytes(archive.read_bytes().splitlines(keepends=True)[0])
    again.write_bytes(again.read_bytes().splitlines(keepends=True)[1])
    assert [row["kind"] for row in log("verify", "--json").rows] == ["no_ending", "no_opening"]
    log("repair")
    kinds = [(row["seq"], row.get("event")) for row in log("show", "ops", "--json").rows]
    assert kinds == [(1, "group_created"), (2, "set_aside"), (3, "group_deleted"), (4, "group_created"), (5, None)]


async def test_a_private_stream_stays_private_and_a_lost_revocation_is_announced(path, log, site):
    tokens = {name: token_for(name) for name in ("user-eve", "user-mal")}
    revoked = [event("tokens_revoked", user_id=name, revoked_by="user-ada", issued_until=4e9) for name in tokens]
    stream = write_log(path.parent / "private" / "revocations.jsonl", [event("stream_opened", format=1), *revoked])
    stream.write_bytes(stream.read_bytes().replace(b'"user-eve"', b"secret"))
    checked, repaired = log("verify"), log("repair")
    assert "revocations.jsonl:2: damaged" in checked.out
    assert "a lost revocation must be made again" in repaired.out
    assert "secret" not in checked.out + repaired.out + log("show").out
    if sys.platform != "win32":
        assert [stat.S_IMODE(each.stat().st_mode) for each in stream.parent.iterdir()] == [0o600, 0o600]
    stranger = await (await site.start()).stranger()
    assert (await stranger.call("authenticate", {"token": tokens["user-mal"]}))["code"] == "token_revoked"


async def test_an_unknown_kind_in_a_private_stream_is_set_aside_so_that_the_hub_starts(path, log, site):
    garbled = event("tokens_revokeX", user_id="user-eve", revoked_by="user-ada", issued_until=4e9)
    stream = write_log(path.parent / "private" / "revocations.jsonl", [event("stream_opened", format=2), garbled])
    assert "meadows log repair" in log("verify").err
    assert "a lost revocation must be made again" in log("repair").out
    assert [json.loads(each["original"])["user_id"] for each in records_in(stream)[1:]] == ["user-eve"]
    await site.start()


def test_a_record_of_an_unknown_kind_gets_its_place_back_whole(path, log):
    unknown = event("from_the_future", 5, detail={"kept": True})
    path.write_bytes(edited(5, 5, *lines_of([unknown], 8)))
    log("repair")
    assert records_in(path)[4] == {**unknown, "seq": 5}


async def test_an_empty_private_stream_gets_its_opening(path, log, site):
    write_log(path.parent / "private" / "invites.jsonl", [])
    assert (log("verify").code, log("repair").code, log("verify").code) == (1, 0, 0)
    await site.start()


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="it needs root")
@pytest.mark.parametrize("command", [("repair",), ("erase", id_of(2))])
def test_under_sudo_the_server_keeps_its_files(path, log, command):
    path.write_bytes(edited(4, 6))
    (path.parent / ".lock").touch()
    for each in path.parent.iterdir():
        os.chown(each, 1234, 1234)
    assert log(*command).code == 0
    assert {each.stat().st_uid for each in path.parent.rglob("*")} == {1234}


async def test_repair_is_refused_beside_a_server(local, log):
    result = log("repair")
    assert result.code == 1 and "already running" in result.err


@pytest.mark.parametrize(
    ("damaged", "words"),
    [
        (edited(10, 10, with_seq(10, 10**15)), "jumps from seq 9"),
        (json.dumps([json.loads(line) for line in LINES], indent=1).encode(), "no record that can be read"),
    ],
)
def test_what_needs_a_person_is_left_as_it_is(path, log, damaged, words):
    path.write_bytes(damaged)
    result = log("repair")
    assert result.code == 1 and words in result.out
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("failing_write", [1, 2])
def test_a_repair_that_fails_leaves_the_log_as_it_was(path, failing_write):
    class FullDisk(Disk):
        writes = 0

        def write(self, file, data):
            self.writes += 1
            super().write(file, data[:99] if self.writes == failing_write else data)
            if self.writes == failing_write:
                raise OSError(28, "No space left on device")

    path.write_bytes(damaged := edited(4, 6))
    assert "No space left" in repair(Layout(path.parent), LogFile(path, "general"), FullDisk()).failure
    assert {each.read_bytes() for each in path.parent.rglob("*") if each.is_file()} == {damaged}
