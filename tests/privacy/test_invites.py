"""An identity cannot be had by accident, or borrowed."""

import time

import jwt
import pytest

from meadows.protocol import Refusal
from tests.support.wire import KEY

ALL = ("user-invite", "bot-invite", "moderate")


async def sign_in(site, token):
    wire = await site.stranger()
    wire.ack = await wire.call("authenticate", {"token": token})
    return wire


def token_with(**claims):
    return jwt.encode({"sub": "user-x", "role": "user", "exp": time.time() + 600, **claims}, jwt.Key.load(KEY, "HS256"))


async def test_a_name_is_shown_as_written_and_mentioned_by_its_handle_in_any_case(site):
    await site.start(public_url="https://chat.example.org/")
    moderator = await site.connect("user-m", *ALL)
    handles = {"Mary Jane": "mary-jane", "O'Brien": "obrien", "Nguyễn Văn An": "nguyễn-văn-an", "सीता": "सीता"}
    for name, handle in handles.items():
        invite = await moderator.do("request_user_jwt", {"username": name})
        assert invite["link"] == f"https://chat.example.org/#token={invite['token']}"
        await (await sign_in(site, invite["token"])).do("message", {"content": "hello"})
        said = await moderator.next("message")
        assert (said["user_id"], said["username"]) == (f"user-{handle}", name)
        await moderator.do("message", {"content": f"@{handle.upper()} welcome"})
        assert [event for event, _ in await moderator.take("message", "bot_not_found")] == ["message"]


@pytest.mark.parametrize(
    ("taken", "alike"),
    [("Ada", "ada"), ("ada", "\u0430d\u0430"), ("zoë", "zoe\u0308"), ("Ian", "lan"), ("mo", "rn0"), ("ada", "ａｄａ")],
)
async def test_a_handle_is_not_issued_beside_one_that_looks_like_it(local, taken, alike):
    moderator = await local.connect("user-m", *ALL)
    await local.connect(f"user-{taken}")
    assert (await moderator.do("request_user_jwt", {"username": alike}))["user_id"].endswith("2")


async def test_a_guest_can_neither_take_a_name_nor_outlast_their_own_token(local):
    guest, moderator = await local.connect("user-guest", "user-invite"), await local.connect("user-m", *ALL)
    invite = await guest.do(
        "request_user_jwt", {"username": "teacher", "expiry": "100y", "permissions": ["user-invite"]}
    )
    assert invite["user_id"] != "user-teacher" and invite["expires_at"] <= time.time() + 3_600
    await local.connect("user-teacher")
    await guest.do("renew_invite", {"user_id": invite["user_id"]})
    second = await sign_in(local, invite["token"])
    assert (await guest.call("renew_invite", {"user_id": invite["user_id"]}))["code"] == "forbidden"
    third = await second.do("request_user_jwt", {"username": "third"})
    assert (await moderator.do("revoke_tokens", {"user_id": "user-guest"}))["connections"] == 2
    await local.restart()
    assert [(await sign_in(local, each["token"])).ack["code"] for each in (invite, third)] == ["token_revoked"] * 2


async def test_a_token_made_with_the_key_does_not_land_on_an_invited_identity(local):
    moderator = await local.connect("user-m", *ALL)
    await moderator.do("request_user_jwt", {"username": "X"})
    assert (await sign_in(local, token_with())).ack["code"] == "name_taken"
    assert (await sign_in(local, token_with(invited=True))).ack["ok"]
    await moderator.do("renew_invite", {"user_id": "user-m"})
    await local.connect("user-m")


async def test_the_list_of_people_says_who_invited_and_who_revoked(local):
    head, moderator = await local.connect("user-head", *ALL), await local.connect("user-m", *ALL)
    tokens = [(await moderator.do("request_user_jwt", {"username": name}))["token"] for name in ("Came", "Waits")]
    await sign_in(local, tokens[0])

    async def listed():
        people = (await head.do("list_people"))["people"]
        return {each["name"]: (each["status"], each.get("revoked_by", each.get("invited_by"))) for each in people}

    own = {"head": ("active", None)}
    assert await listed() == own | {"m": ("active", None), "Came": ("active", "user-m"), "Waits": ("invited", "user-m")}
    assert (await head.do("revoke_tokens", {"user_id": "user-m"}))["revoked"] == ["user-m"]
    await head.do("revoke_tokens", {"user_id": "user-m", "with_invited": True})
    assert await listed() == own | dict.fromkeys(["m", "Came", "Waits"], ("revoked", "user-head"))
    assert (await sign_in(local, (await head.do("renew_invite", {"user_id": "user-waits"}))["token"])).ack["ok"]


async def test_nbf_and_aud_are_honoured(site):
    await site.start(public_url="https://chat.example.org")
    good = [{"nbf": time.time()}, {"aud": "meadows"}, {"aud": ["other", "https://chat.example.org/"]}]
    bad = [{"nbf": time.time() + 30}, {"aud": "other"}, {"aud": []}]
    assert [(await sign_in(site, token_with(**each))).ack["ok"] for each in good + bad] == [True] * 3 + [False] * 3


async def test_a_token_that_is_dated_ahead_does_not_survive_revocation(local):
    soon, later = (token_with(iat=time.time() + lead) for lead in (0.9, 50))
    wire = await sign_in(local, soon)
    await (await local.connect("user-m", *ALL)).do("revoke_tokens", {"user_id": "user-x"})
    await wire.closed.wait()
    await local.restart()
    assert [(await sign_in(local, each)).ack["code"] for each in (soon, later)] == ["token_revoked"] * 2
    await local.connect("user-x")


async def test_a_pem_key_is_refused_by_name(site, tmp_path):
    (tmp_path / "key.pem").write_text(f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n-----END PRIVATE KEY-----\n")
    with pytest.raises(Refusal, match="shared secret"):
        await site.start(jwt_secret=str(tmp_path / "key.pem"))
