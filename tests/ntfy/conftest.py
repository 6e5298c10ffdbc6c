import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest

from meadows.server import pushing
from tests.support.wire import PATIENCE_SECONDS, until


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(pushing, "QUIET_SECONDS", 0)
    monkeypatch.setattr(pushing, "RETRY_SECONDS", (0, 0))


@pytest.fixture
def away(site):
    """Saves a user's preferences, does what else is asked, and signs out. The topic is the name."""

    async def leave(name, *events, **prefs):
        wire = await site.connect(f"user-{name}")
        await wire.do("save_ntfy_prefs", {"enabled": True, "topic": name, **prefs})
        acks = [await wire.do(*event) for event in events]
        await wire.close()
        await until(lambda: f"user-{name}" not in site.hub.router.rooms.online)
        return acks

    return leave


@pytest.fixture(scope="module")
def ntfy(tmp_path_factory):
    """A real ntfy server on loopback: its URL, and the token that alone may write to the topic `locked`."""
    if not shutil.which("ntfy") and not os.environ.get("CI"):
        pytest.skip("the ntfy server is not installed")
    folder = tmp_path_factory.mktemp("ntfy")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = "tk_" + "0" * 29
    (folder / "server.yml").write_text(
        f"listen-http: 127.0.0.1:{port}\n"
        "visitor-request-limit-exempt-hosts: 127.0.0.1\n"
        f"cache-file: {folder / 'cache.db'}\n"  # Its cache in memory fails a poll that meets a write.
        f"auth-file: {folder / 'users.db'}\n"
        f"auth-users: ['owner:$2a$10${'a' * 53}:user']\n"
        "auth-access: ['*:locked:read-only', 'owner:locked:read-write']\n"
        f"auth-tokens: ['owner:{token}']\n"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NTFY_")}
    with subprocess.Popen(["ntfy", "serve", "--config", folder / "server.yml"], env=environment) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not _listens(port):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}", token
        finally:
            process.kill()


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
