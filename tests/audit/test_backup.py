import asyncio
import shutil

import pytest
from typer.testing import CliRunner

from meadows.audit.backup import back_up
from meadows.cli import app
from meadows.events.layout import Layout
from tests.support.hubs import LocalHub


@pytest.fixture
def backup(local, tmp_path):
    def run(folder=tmp_path / "backup"):
        return CliRunner().invoke(app, ["backup", str(folder), "--messages-dir", str(local.directory)])

    return run


def logs_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.jsonl")}


async def test_it_writes_only_what_is_new_and_follows_a_deletion(local, backup, tmp_path):
    user = await local.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    await user.do("register_label_subscription", {"name": "s", "durable": True})
    assert backup().exit_code == 0
    assert ", 0 bytes written" in backup().stdout
    size = (local.directory / "general.jsonl").stat().st_size
    await user.do("message", {"content": "new"})
    assert f", {(local.directory / 'general.jsonl').stat().st_size - size} bytes written" in backup().stdout
    await user.do("delete_group", {"group_id": "ops"})
    assert backup().exit_code == 0
    assert logs_in(tmp_path / "backup") == logs_in(local.directory)


async def test_one_made_under_load_opens(local, backup, tmp_path):
    user = await local.connect("user-a")
    acks = [await user.send("message", {"content": str(number)}) for number in range(3_000)]
    for moment in (100, 500):
        await acks[moment]
        assert (await asyncio.to_thread(backup)).exit_code == 0
    restored = await LocalHub(tmp_path / "backup").start()
    kept = [record["content"] for record in restored.records() if "content" in record]
    await restored.close()
    assert len(kept) > 500 and kept == [str(number) for number in range(len(kept))]
    assert "A hub has run on" in str(backup().exception)


async def test_an_edit_is_followed_but_a_loss_is_not(local, backup, tmp_path):
    await (await local.connect("user-a")).do("message", {"content": "secret"})
    await local.stop()
    path, copy = local.directory / "general.jsonl", tmp_path / "backup" / "general.jsonl"
    backup()
    path.write_bytes(edited := path.read_bytes().replace(b"secret", b"******"))
    assert (backup().exit_code, copy.read_bytes()) == (0, edited)
    path.write_bytes(edited[:-20])
    assert "has lost records" in backup().stderr
    assert (tmp_path / "backup" / "originals" / "general.jsonl.earlier").read_bytes() == edited
    assert copy.read_bytes() == b"".join(edited.splitlines(keepends=True)[:-1])


async def test_it_refuses_a_folder_that_holds_something_else(local, backup, tmp_path):
    assert "outside it" in str(backup(local.directory / "inner").exception)
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters" / "one.txt").touch()
    assert "holds something else" in str(backup(tmp_path / "letters").exception)


@pytest.mark.parametrize("harm", ["damaged", "another log"])
async def test_a_good_copy_is_not_given_up_for_a_damaged_or_unrelated_log(site, tmp_path, harm):
    async def write(count):
        user = await (await site.start()).connect("user-a")
        for _ in range(count):
            await user.do("message", {"content": "hello"})
        await site.stop()

    await write(5)
    assert not back_up(Layout(site.directory), tmp_path / "backup").warnings
    good = (path := site.directory / "general.jsonl").read_bytes()
    if harm == "damaged":
        path.write_bytes(good.replace(b'"content"', b"\0" * 9, 1))
    else:
        shutil.rmtree(site.directory)
        await write(10)
    assert harm in back_up(Layout(site.directory), tmp_path / "backup").warnings[0]
    assert (tmp_path / "backup" / "originals" / "general.jsonl.earlier").read_bytes() == good
