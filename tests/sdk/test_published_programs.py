"""`python -m interop sdk` shows that the published SDK runs the same programs."""

import sys
from pathlib import Path

import pytest

from interop.rig import CHECKOUT
from interop.rig.servers import Server
from interop.sdk import parrot_answers
from meadows.client import MeadowClient, MeadowClientError
from meadows.protocol import JWTRole, build_claims


async def test_a_bot_and_a_client_for_the_published_sdk_run_on_this_one(tmp_path):
    with Server.ours(tmp_path, PYTHONPATH=str(CHECKOUT)) as server:
        await server.start()
        await parrot_answers(server, Path(sys.executable))


async def test_a_wrong_key_raises_the_published_error(local):
    claims = build_claims(name="ada", role=JWTRole.USER)
    with pytest.raises(MeadowClientError) as raised:
        await MeadowClient(server_url=local.url, claims=claims, jwt_secret=b"k" * 32).connect()
    assert raised.value.code == "invalid_token"
    with pytest.raises(MeadowClientError, match="claims="):
        MeadowClient(server_url=local.url, jwt_secret=b"k" * 32)
