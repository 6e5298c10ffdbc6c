"""Each hub's files are the whole history: filling, importing, erasing, and what a hub does when they disagree."""

import asyncio

import pytest

from interop.rig.postgres import PASSWORD
from meadows.events.layout import Layout
from meadows.protocol import Refusal
from meadows.server.cluster.importing import import_logs
from tests.privacy.test_erasure import files_with
from tests.support.postgres import logs_in, new_database, query
from tests.support.wire import KEY, until


async def write_history(site, text="x"):
    user = await site.connect("user-a", "user-invite")
    await user.do("request_user_jwt", {"username": "b"})
    for _ in range(2):
        await user.call("delete_group", {"group_id": "ops"})
        await user.do("create_group", {"group_id": "ops"})
        for group_id in ("ops", "general"):
            await user.do("message", {"content": text, "group_id": group_id})
    return user


async def test_a_directory_is_imported_fills_a_new_hub_and_runs_alone_again(cluster, caplog):
    await write_history(first := await cluster.site().start())
    await first.stop()
    with pytest.raises(Refusal, match="cluster import"):
        await first.start(database_url=cluster.url)
    await import_logs(Layout(first.directory), cluster.url, KEY.encode())
    with pytest.raises(Refusal, match="already"):
        await import_logs(Layout(first.directory), cluster.url, KEY.encode())
    with pytest.raises(Refusal, match="same MEADOWS_JWT_SECRET"):
        await cluster.add(jwt_secret="another-key-for-tests-0123456789abcdef")
    await write_history(second := await cluster.add())
    await first.start(database_url=cluster.url)
    assert logs_in(first.directory) == logs_in(second.directory) and len(logs_in(first.directory)) == 6
    found = await (await first.connect("user-a")).ask("search", {"query": "in:general x"}, "search_result")
    assert len(found["messages"]) == 4

    assert "a cluster's folder" not in caplog.text
    await (await (await second.restart()).connect("user-a")).do("message", {"content": "alone"})
    assert "a cluster's folder" in caplog.text
    with pytest.raises(Refusal, match="has records that the database lacks"):
        await second.restart(database_url=cluster.url)
    assert second.records()[-1]["content"] == "alone"


async def test_the_shell_changes_no_copy_of_a_clusters_logs(cluster, log):
    await write_history(site := await cluster.add())
    await site.stop()
    before, commands = logs_in(site.directory), [("repair",), ("erase", "--user", "user-a")]
    for command in commands:
        assert "delete cluster.json" in log(*command, directory=site.directory).err
        assert log(*command, "--dry-run", directory=site.directory).code == 0
    assert logs_in(site.directory) == before
    (site.directory / "cluster.json").unlink()
    assert [log(*command, directory=site.directory).code for command in commands] == [0, 0]


@pytest.mark.parametrize("bookmark", ["lost", "old"])
async def test_files_that_go_beyond_their_bookmark_are_compared_and_completed(cluster, bookmark):
    first, second = await cluster.add(), await cluster.add()
    await second.restart(database_url=cluster.url)
    old = (path := second.directory / "cluster.json").read_bytes()
    await write_history(first)
    await cluster.settle()
    await second.stop()
    path.unlink() if bookmark == "lost" else path.write_bytes(old)
    (torn := second.directory / "general.jsonl").write_bytes(torn.read_bytes()[:-20])
    await write_history(first)
    await second.start(database_url=cluster.url)
    assert logs_in(first.directory) == logs_in(second.directory)


async def test_an_erasure_reaches_the_database_every_hub_and_one_that_was_down(cluster, three):
    user = await write_history(three[0], "PERSONAL")
    await user.do("stream_message", {"id": "1" * 13 + "-" + "a" * 12, "text": "PERSONAL"})
    await cluster.settle()
    await three[2].stop()
    await user.do("message", {"content": "PERSONAL too"})
    await user.take()
    moderator = await three[1].connect("user-m", "moderate")
    assert (await moderator.do("erase", {"user_id": "user-a"}))["erased"] == 5
    assert not files_with(three[0].directory, "PERSONAL") and not files_with(three[1].directory, "PERSONAL")
    assert not await query(cluster.url, "SELECT 1 FROM meadows.commits WHERE position('PERSONAL' IN items) > 0")
    assert len(await user.take("message_removed")) == 4
    await user.do("message", {"content": "after"})

    await three[2].start(database_url=cluster.url)
    await cluster.add()
    await cluster.settle()
    assert not files_with(three[2].directory, "PERSONAL")
    assert all(logs_in(each.directory) == logs_in(three[0].directory) for each in cluster.sites)


async def test_a_hub_with_another_key_format_or_history_is_turned_away(cluster, postgres):
    await write_history(site := await cluster.add())
    with pytest.raises(Refusal, match="same MEADOWS_JWT_SECRET"):
        await cluster.add(jwt_secret="another-key-for-tests-0123456789abcdef")
    await write_history(other := await cluster.site().start(database_url=(other_url := await new_database(postgres))))
    await other.stop()
    before = logs_in(site.directory)
    with pytest.raises(Refusal, match="another cluster"):
        await site.restart(database_url=other_url)
    assert logs_in(site.directory) == before
    await query(cluster.url, "UPDATE meadows.cluster SET log_format = 99")
    with pytest.raises(Refusal, match="log format 99"):
        await cluster.add()


async def test_a_hub_that_is_ahead_of_the_database_stops_writing_and_keeps_its_records(cluster, caplog):
    user = await write_history(site := await cluster.add())
    before = logs_in(site.directory)
    await query(cluster.url, "DELETE FROM meadows.commits WHERE number > 3")
    await user.send("message", {"content": "refused"})
    await user.closed.wait()
    assert "meadows cluster import" in caplog.text and logs_in(site.directory) == before
    async with site.http.get(f"{site.url}/healthz") as response:
        assert (response.status, (await response.json())["ready"]) == (503, False)


async def test_without_the_database_reading_goes_on_and_writes_are_refused(cluster, postgres, caplog, monkeypatch):
    monkeypatch.setattr("meadows.server.cluster.waiting.PATIENCE_SECONDS", 0.3)
    first, second = await cluster.add(), await cluster.add()
    user = await write_history(first)
    await asyncio.to_thread(postgres.stop)
    try:
        refusal = await user.call("message", {"content": "refused"})
        assert refusal["code"] == "storage_failed" and "database" in refusal["error"]
        newcomer = await first.connect("user-new")
        assert len((await newcomer.ask("fetch_history", {}, "fetch_history_result"))["messages"]) == 2
    finally:
        await asyncio.to_thread(postgres.start)
    await until(lambda: first.hub.turns.health()["ready"] and second.hub.router.rooms.is_online("user-new"))
    monkeypatch.undo()
    await user.do("message", {"content": "stored"})
    assert PASSWORD not in caplog.text and "refused" not in str(first.records())
