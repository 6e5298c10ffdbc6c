"""A real PostgreSQL on loopback, in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from interop.rig import Unavailable
from interop.rig.programs import free_port

PASSWORD = "a-password-that-no-log-may-hold"
_USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
_SETTINGS = (
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "wal_keep_size=256",
    "wal_retrieve_retry_interval=100",
)


def postgres_programs() -> Path:
    """Debian keeps them off PATH."""
    if not (found := shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)):
        raise Unavailable("PostgreSQL is missing. Install it, or put its initdb on PATH.")
    return Path(found).resolve().parent


class Postgres:
    def __init__(self) -> None:
        self._programs = postgres_programs()
        self.folder = Path(tempfile.mkdtemp(prefix="meadows-postgres-"))
        self.data = self.folder / "data"
        self.port = free_port()
        if _USER:
            shutil.chown(self.folder, _USER)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def create(self) -> Self:
        (secret := self.folder / "password").write_text(PASSWORD, encoding="utf-8")
        self._run("initdb", "-D", self.data, "-U", "meadows", "--pwfile", secret, "-A", "password", "-E", "UTF8", "-N")
        return self.start()

    def follow(self, primary: "Postgres") -> Self:
        """Starts as a standby."""
        self._run("pg_basebackup", "-D", self.data, "-d", primary.url(), "-R", "-N", "-c", "fast")
        return self.start()

    def promote(self) -> None:
        self._run("pg_ctl", "-D", self.data, "-w", "promote")

    def start(self) -> Self:
        options = " -c ".join([f"-p {self.port}", *_SETTINGS])
        self._run("pg_ctl", "-D", self.data, "-l", self.folder / "log", "-o", options, "-w", "start")
        return self

    def stop(self, mode: str = "immediate") -> None:
        """By default, as a crash does."""
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "-D", self.data, "-m", mode, "-w", "stop")

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def url(self, database: str = "postgres", *ports: int) -> str:
        hosts = ",".join(f"127.0.0.1:{port}" for port in ports or [self.port])
        return f"postgresql://meadows:{PASSWORD}@{hosts}/{database}?sslmode=disable"

    def _run(self, program: str, *arguments: str | Path) -> None:
        command = [self._programs / program, *arguments]
        subprocess.run(command, user=_USER, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
