"""A Valkey on loopback that syncs each write before it answers, and a bare client for it."""

import asyncio
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Self, cast

from interop.rig import PEERS, Unavailable
from interop.rig.conda import conda_command
from interop.rig.link import Link
from interop.rig.servers import Server

# A snapshot or a rewrite of the log would take a core from the measurement.
_SETTINGS = {"appendonly": "yes", "appendfsync": "always", "save": "", "auto-aof-rewrite-percentage": "0"}


def valkey_program() -> Path:
    home = PEERS / "valkey"
    program = Path(shutil.which("valkey-server") or home / "bin" / "valkey-server")
    if not program.exists() and (command := conda_command(home, "valkey-server")):
        print(f"Installing Valkey in {home}", file=sys.stderr)
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run(command, stdout=sys.stderr)
    if not program.exists():
        raise Unavailable("Valkey is missing. Put valkey-server on PATH, or a micromamba or conda that can install it.")
    return program


class Valkey(Server):
    def __init__(self, folder: Path) -> None:
        super().__init__("valkey", folder)
        settings = {"bind": "127.0.0.1", "port": str(self.port), **_SETTINGS}
        self._command = (valkey_program(), *(word for name in settings for word in (f"--{name}", settings[name])))


def command(*words: bytes) -> bytes:
    return b"*%d\r\n%b" % (len(words), b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in words))


class ValkeyLink(Link, asyncio.Protocol):
    """Its packets are commands one way, and the lines of the replies the other."""

    transport: asyncio.Transport
    _unread = b""

    @classmethod
    async def open(cls, port: int) -> Self:
        _, link = await asyncio.get_running_loop().create_connection(lambda: cls(port), "127.0.0.1", port)
        return link

    def send(self, packets: list[bytes]) -> None:
        if not self.failure:
            self.transport.write(b"".join(packets))

    def close(self) -> None:
        self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.fail(ConnectionError("Valkey closed a connection."))

    def data_received(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\r\n")
        if errors := [line for line in lines if line.startswith(b"-")]:
            self.fail(ConnectionError(f"Refused: {errors[0]!r}"))
        else:
            self.on_packets(lines)
