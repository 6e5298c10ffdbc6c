"""What macOS and Windows do differently, acted out on this machine."""

import errno
import os
import sys
from io import FileIO
from types import SimpleNamespace

import pytest

from meadows.events.disk import Disk
from meadows.protocol.keys import load_key


def failing_with(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def sync_on_macos(path, monkeypatch, failure):
    """Returns how often a plain sync followed a full one that failed in this way."""
    plain = []
    with FileIO(path, "w") as file, monkeypatch.context() as patch:
        patch.setattr("meadows.events.disk.sys", SimpleNamespace(platform="darwin"))
        patch.setitem(sys.modules, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=failing_with(failure)))
        patch.delattr(os, "fdatasync", raising=False)
        patch.setattr(os, "fsync", plain.append)
        Disk().sync(file)
    return len(plain)


@pytest.mark.parametrize("failure", [errno.ENOTSUP, errno.EINVAL, errno.ENOTTY])
def test_a_volume_without_a_full_sync_gets_a_plain_one(tmp_path, monkeypatch, failure):
    assert sync_on_macos(tmp_path / "log", monkeypatch, failure) == 1


def test_a_full_sync_that_really_fails_is_a_failure(tmp_path, monkeypatch):
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        sync_on_macos(tmp_path / "log", monkeypatch, errno.EIO)


def test_a_volume_that_cannot_sync_a_folder_can_be_used(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing_with(errno.EINVAL))
    Disk().make_directory(tmp_path / "messages")
    assert (tmp_path / "messages").is_dir()


def test_a_key_is_made_where_there_are_no_hard_links(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "link", failing_with(errno.EPERM))
    assert load_key(None, create=True) == load_key(None, create=True)
    assert os.listdir("shared_keys") == ["jwt.key"]


async def test_on_windows_no_group_gets_the_name_of_a_device(local, monkeypatch):
    monkeypatch.setattr("meadows.events.layout.sys", SimpleNamespace(platform="win32"))
    user = await local.connect("user-a")
    codes = [
        (await user.call("create_group", {"group_id": each})).get("code") for each in ("con", "NUL", "com1", "conf")
    ]
    assert codes == ["invalid_group_id"] * 3 + [None]
