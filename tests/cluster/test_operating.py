"""What an operator meets: addresses, readiness, stopping, filling and backups."""

import asyncio
import logging
import shutil
import sys
import time

import asyncpg
import pytest

from meadows.audit.backup import back_up
from meadows.events.layout import Layout
from meadows.protocol import Refusal
from meadows.server.cluster.database import SILENCE_SECONDS, Away, Database
from meadows.server.cluster.erasing import Erasure
from meadows.server.cluster.importing import import_logs
from tests.support.postgres import logs_in, new_database, query
from tests.support.wire import KEY, until

OWN_SESSIONS = "datname = current_database() AND application_name LIKE 'meadows%'"
ADDRESSES = [
    "postgresql://meadows:hush-hush@{host}/postgres",
    "postgresql://meadows:hush@hush@{host}/postgres",
    "postgresql://meadows:hush/hush@{host}/postgres",
    "postgresql://{host}/hush@{host}/postgres",
    "postgresql://meadows:hush?hush@{host}/postgres",
    "postgresql://meadows:hush#hush@{host}/postgres",
    "postgresql://meadows:[hush@{host}/postgres",
    "postgresql://meadows:hush",
    "postgresql://meadows:hush@127.0.0.1:99999/postgres",
    "postgresql://meadows:hush@,{host}/postgres",
    "postgresql://meadows:hush@{host}/postgres?sslmode=hush",
    "postgresql://meadows:hush@{host}/postgres?hush",
    "mysql://meadows:hush@{host}/postgres",
    "host=127.0.0.1 password=hush",
]


@pytest.mark.parametrize("address", ADDRESSES)
async def test_no_error_holds_the_password(postgres, address):
    with pytest.raises((Refusal, Away)) as caught:
        await Database.connect(address.format(host=f"127.0.0.1:{postgres.port}"))
    assert "hush" not in str(caught.value) and caught.value.__suppress_context__


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["cluster", "import"]])
async def test_a_malformed_address_is_explained_without_its_password(tmp_path, monkeypatch, command):
    (tmp_path / "general.jsonl").touch()
    monkeypatch.setenv("MEADOWS_DATABASE_URL", "postgresql://meadows:hush/hush@127.0.0.1/meadows")
    monkeypatch.setenv("MEADOWS_JWT_SECRET", KEY)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "meadows", *command, "--messages-dir", tmp_path, stderr=asyncio.subprocess.PIPE
    )
    said = (await process.communicate())[1].decode()
    assert process.returncode == 1 and "percent-encode" in said and "hush" not in said


async def test_a_role_that_may_not_make_the_schema_is_told_what_to_grant(cluster):
    await query(cluster.url, "CREATE ROLE guest LOGIN PASSWORD 'guest'")
    with pytest.raises(Refusal, match="GRANT CREATE"):
        await cluster.site().start(database_url=f"postgresql://guest:guest@{cluster.url.rpartition('@')[2]}")


async def test_a_proxy_is_told_when_a_hub_is_not_ready(cluster, postgres):
    async def statuses():
        return [(await site.http.get(f"{site.url}/healthz{each}")).status for each in ("", "?ready")]

    site = await cluster.add()
    assert await statuses() == [200, 200]
    await asyncio.to_thread(postgres.stop)
    try:
        await until(lambda: not site.hub.turns.health()["ready"])
        assert await statuses() == [200, 503]
        assert "meadows_cluster_ready 0" in await (await site.http.get(f"{site.url}/metrics")).text()
    finally:
        await asyncio.to_thread(postgres.start)
    await until(lambda: site.hub.turns.health()["ready"])
    assert await statuses() == [200, 200]


async def test_a_hub_that_stops_answers_what_it_has_taken_and_its_people_go_offline(cluster):
    staying, leaving = await cluster.add(), await cluster.add()
    user = await leaving.connect("user-a")
    acks = [await user.send("message", {"content": str(number)}) for number in range(300)]
    await acks[0]
    await leaving.stop()
    stored = [ack["id"] for ack in await asyncio.gather(*acks) if ack["ok"]]
    people = (await (await staying.connect("user-m", "moderate")).do("list_people"))["people"]
    assert [each["online"] for each in people] == [False, True]
    assert [each["id"] for each in staying.records() if "content" in each] == stored


async def test_the_turn_is_taken_from_a_hub_that_froze_within_a_statement(cluster):
    user = await (await cluster.add()).connect("user-a")
    frozen = await asyncpg.connect(cluster.url, server_settings={"application_name": "meadows"})
    try:
        await frozen.execute("SELECT meadows.take_turn(0)")
        await frozen.prepare("SELECT 1")
        await user.do("message", {"content": "stored"})
        await until(frozen.is_closed)
    finally:
        frozen.terminate()


async def test_a_new_hub_shows_its_progress_and_listens_only_when_it_is_full(cluster, caplog, monkeypatch):
    monkeypatch.setattr("meadows.server.cluster.filling._REPORT_SECONDS", 0)
    caplog.set_level(logging.INFO, "meadows")
    user = await (first := await cluster.add()).connect("user-a")
    for _ in range(60):
        await user.do("message", {"content": "x" * 90_000})
    second = await cluster.add()
    assert caplog.text.count("Filling the logs from the database: commit") > 1
    assert logs_in(second.directory) == logs_in(first.directory)


async def test_a_backup_runs_alone_rejoins_its_cluster_and_makes_a_new_one(cluster, postgres, tmp_path):
    async def contents(site):
        return [each["content"] for each in (await site.connect("user-a")).welcome["joined_group"]["messages"]]

    user = await (first := await cluster.add()).connect("user-a")
    await user.do("message", {"content": "before"})
    assert not back_up(Layout(first.directory), tmp_path / "backup").warnings
    await user.do("message", {"content": "after"})
    alone, rejoined, founder = copies = [cluster.site() for _ in range(3)]
    for site in copies:
        shutil.copytree(tmp_path / "backup", site.directory)
    await import_logs(Layout(founder.directory), url := await new_database(postgres), KEY.encode())
    assert await contents(await alone.start()) == await contents(await founder.start(database_url=url)) == ["before"]
    assert await contents(await rejoined.start(database_url=cluster.url)) == ["before", "after"]


async def test_a_long_erasure_does_not_make_any_hub_seem_gone(three, monkeypatch, caplog):
    async def slowly(erasure, database):
        end = time.monotonic() + 1.5 * SILENCE_SECONDS
        while time.monotonic() < end:
            await scrub_rows(erasure, database)

    scrub_rows = Erasure.scrub_rows
    monkeypatch.setattr(Erasure, "scrub_rows", slowly)
    moderator, user = await three[0].connect("user-m", "moderate"), await three[1].connect("user-a")
    await user.do("message", {"content": "personal"})
    assert (await moderator.do("erase", {"user_id": "user-a"}))["erased"] == 1
    for wire in (user, moderator):
        await wire.do("message", {"content": "after"})
    assert "for gone" not in caplog.text


async def test_no_turn_reads_a_whole_table(cluster):
    """Each would take longer than the last, as the history or the number of connections grew."""
    sites = [await cluster.add() for _ in range(2)]
    for number in range(20):
        user = await sites[0].connect(f"user-{number}")
        await user.do("message", {"content": "x"})
        await user.close()
    await cluster.close()
    # A session's counts are in the statistics once it has ended.
    while await query(cluster.url, f"SELECT 1 FROM pg_stat_activity WHERE {OWN_SESSIONS}"):
        await asyncio.sleep(0.01)
    rows = await query(cluster.url, "SELECT relname, seq_tup_read, idx_scan FROM pg_stat_user_tables")
    reads = {name: (in_turn, by_index) for name, in_turn, by_index in rows}
    assert reads["commits"][0] == 0 and reads["commits"][1] > 40
    assert reads["facts"][0] < 20 <= reads["facts"][1]
