"""The SDK's bytes as a proxy sees them. The name hub.test is known to the test's own proxy alone."""

import asyncio
import base64
import os
from types import SimpleNamespace

import pytest

from meadows.cli.hub_requests import post
from meadows.client.credentials import proxy_for
from meadows.protocol import Refusal
from tests.support.wire import token_for, until

FAR = SimpleNamespace(url="http://hub.test")


@pytest.fixture(autouse=True)
def _no_proxies_from_the_shell(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
async def proxy(local):
    """It passes plain requests on to the local hub, and refuses tunnels."""
    seen = SimpleNamespace(heads=[], body=bytearray())

    async def copy(reader, writer, kept):
        try:
            while data := await reader.read(65_536):
                kept += data
                writer.write(data)
        finally:
            writer.close()

    async def serve(reader, writer):
        seen.heads.append(head := await reader.readuntil(b"\r\n\r\n"))
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            writer.close()
            return
        from_hub, to_hub = await asyncio.open_connection("127.0.0.1", local.port)
        to_hub.write(head)
        await asyncio.gather(
            copy(reader, to_hub, seen.body), copy(from_hub, writer, bytearray()), return_exceptions=True
        )

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    seen.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    yield seen
    server.close()


async def test_a_client_goes_through_the_proxy_with_a_new_mask_on_each_frame(proxy, clients, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://ada:secret@{proxy.address}")
    await (ada := clients(FAR, "user-ada")).connect()
    assert b"Proxy-Authorization: Basic " + base64.b64encode(b"ada:secret") in proxy.heads[0]
    assert all(ack["ok"] for ack in await asyncio.gather(*[ada.send(str(number)) for number in range(20)]))
    masks, frames = [], proxy.body
    while frames:
        size, start = frames[1] & 0x7F, 2
        if size == 126:
            size, start = int.from_bytes(frames[2:4]), 4
        masks.append(bytes(frames[start : start + 4]))
        frames = frames[start + 4 + size :]
    assert len(set(masks)) == len(masks) > 20


async def test_a_refused_tunnel_is_named(proxy, clients, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    ada = clients(SimpleNamespace(url="https://hub.test"), "user-ada")
    connecting = asyncio.create_task(ada.connect())
    await until(lambda: ada.lines)
    connecting.cancel()
    assert proxy.heads[0].startswith(b"CONNECT hub.test:443 ")
    assert "the proxy answers HTTP 403" in ada.lines[0]


async def test_the_shell_posts_through_the_proxy(local, proxy, monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, proxy.address)
    monkeypatch.setenv("MEADOWS_JWT_TOKEN", token_for("user-ada"))
    await asyncio.to_thread(post, FAR.url, "general", "hello", None, 30)
    assert local.records()[-1]["content"] == "hello"
    with pytest.raises(Refusal, match=r"through the proxy .*403"):
        await asyncio.to_thread(post, "https://hub.test", "general", "hello", None, 30)


def test_some_hubs_are_reached_directly(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:3128")
    monkeypatch.setenv("NO_PROXY", "other.test, .inside.test")
    urls = ["https://hub.test", "https://hub.inside.test:8443", "https://localhost", "http://hub.test"]
    assert list(map(proxy_for, urls)) == ["http://127.0.0.1:3128", None, None, None]
