import asyncio
import base64
import json
import time

import jwt
import pytest

from meadows.protocol import Refusal
from meadows.protocol.keys import load_key
from tests.support.disks import SwitchedDisk
from tests.support.wire import KEY, token_for


def signed(key=KEY, **changes):
    claims = {"sub": "user-a", "role": "user", "exp": time.time() + 600, "iat": time.time(), "username": "a"}
    signer = jwt.Key.load(key, "HS256")
    return jwt.encode({name: value for name, value in {**claims, **changes}.items() if value is not None}, signer)


def unsigned():
    header = base64.urlsafe_b64encode(json.dumps({"alg": "none"}).encode()).decode().rstrip("=")
    return f"{header}.{signed().split('.')[1]}."


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: "", "invalid_token"),
        (lambda: "é.é.é", "invalid_token"),
        (unsigned, "invalid_token"),
        (lambda: signed(key="another-key-" * 4), "invalid_token"),
        (lambda: signed(sub="bot-a"), "invalid_token"),
        (lambda: signed(exp=None), "invalid_token"),
        (lambda: signed(exp=float("inf")), "invalid_token"),
        (lambda: signed(iat=float("nan")), "invalid_token"),
        (lambda: signed(nbf=[]), "invalid_token"),
        (lambda: signed(exp=time.time() - 600), "token_expired"),
        (lambda: signed(iat=time.time() + 600), "invalid_token"),
        (lambda: signed(exp=time.time() - 0.001), "token_expired"),
    ],
)
async def test_a_bad_token_is_refused_and_a_good_one_may_follow(local, make, code):
    wire = await local.stranger()
    await wire.emit("authenticate", {"token": make()})
    assert (await wire.next("auth_error"))["code"] == code
    await wire.do(
        "authenticate", {"token": signed(iat=time.time() + 50, permissions=["other"], email="a@example.org") + "\r\n"}
    )
    await wire.do("message", {"content": "x", "email": "a@example.org"})
    assert (await wire.next("authenticated"))["permissions"] == []
    assert "example.org" not in str([wire.frames, local.records()])


async def test_a_token_that_waits_behind_a_crowd_is_not_late(site):
    await site.start(disk := SwitchedDisk(), auth_timeout=1)
    site.hub.operations.sign_in.seconds = 1  # So they are let in one at a time.
    disk.running.clear()
    crowd = [asyncio.create_task(site.connect(f"user-{number}")) for number in range(40)]
    await (await site.stranger()).closed.wait()
    disk.running.set()
    assert not any(each.closed.is_set() for each in await asyncio.gather(*crowd))


async def test_a_stranger_hears_nothing_and_is_closed(site):
    await site.start(auth_timeout=1.5)
    stranger, user = await site.stranger(), await site.connect("user-a")
    await user.do("create_group", {"group_id": "ops"})
    await user.do("message", {"content": "x"})
    assert (await stranger.call("fetch_history"))["ok"] is False
    await stranger.closed.wait()
    assert [(name, frame["code"]) for name, frame in stranger.frames] == [("auth_error", "auth_timeout")]
    await user.do("flush")


async def test_expiry_ends_an_open_connection_unless_the_token_is_renewed(local):
    brief, renewed = await local.stranger(), await local.stranger()
    for wire in (renewed, brief):
        await wire.do("authenticate", {"token": token_for("user-a", seconds=2)})
    assert (await renewed.call("authenticate", {"token": token_for("user-b")}))["code"] == "already_authenticated"
    await renewed.do("authenticate", {"token": token_for("user-a")})
    assert (await brief.next("auth_error"))["code"] == "token_expired"
    await brief.closed.wait()
    await renewed.do("message", {"content": "x"})


async def test_revoking_ends_connections_and_survives_a_restart(local):
    old, victim, moderator = token_for("bot-x"), await local.connect("bot-x"), await local.connect("user-m", "moderate")
    assert (await moderator.do("revoke_tokens", {"user_id": "bot-x"}))["connections"] == 1
    assert (await victim.next("auth_error"))["code"] == "token_revoked"
    await victim.closed.wait()
    await local.restart()
    assert (await (await local.stranger()).call("authenticate", {"token": old}))["code"] == "token_revoked"
    async with local.http.post(
        f"{local.url}/r/general", json={"content": "x"}, headers={"Authorization": f"Bearer {old}"}
    ) as response:
        assert response.status == 401
    await local.connect("bot-x")


async def test_a_key_file_may_end_in_a_newline(site, tmp_path):
    (tmp_path / "jwt.key").write_bytes(f"{KEY}\r\n".encode())
    await site.start(jwt_secret=str(tmp_path / "jwt.key"))
    for key in (KEY, f"{KEY}\r\n"):
        await (await site.stranger()).do("authenticate", {"token": signed(key)})


def test_the_default_key_is_made_once_and_private(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_key(None, create=True) == load_key(None, create=True) == load_key(None)
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "shared_keys").iterdir()] == [0o600]


@pytest.mark.parametrize(
    ("setting", "code"),
    [("short", "weak_key"), ("/run/secrets/a-long-name-for-a-missing-file", "no_key"), ("x" * 40 + ".key", "no_key")],
)
def test_a_short_key_or_a_missing_file_is_refused(setting, code):
    with pytest.raises(Refusal) as refused:
        load_key(setting, create=True)
    assert refused.value.code == code


async def test_a_named_key_file_is_made_for_a_new_hub_only(site, tmp_path):
    key_file = tmp_path / "jwt.key"
    with pytest.raises(Refusal, match="a folder that exists"):
        await site.start(jwt_secret=str(tmp_path / "unmounted" / "jwt.key"))
    await site.start(jwt_secret=str(key_file))
    token = site.token("user-a", key=key_file.read_text())
    await site.restart(jwt_secret=str(key_file))
    await (await site.stranger()).do("authenticate", {"token": token})
    key_file.unlink()
    with pytest.raises(Refusal, match="this hub has logs"):
        await site.restart(jwt_secret=str(key_file))
    assert not key_file.exists()


def test_a_base64_key_may_hold_slashes():
    assert load_key("q8/Zk1Lr+0aa9/3fPq8xZk1Lr+0aa9x3fPq8xZk1Lr0=").startswith(b"q8/")
