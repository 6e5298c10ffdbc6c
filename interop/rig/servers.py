"""A server in a scratch folder, on a free loopback port, with a key of its own."""

import secrets
import sys
from pathlib import Path
from typing import Any, Self, TypeVar

from interop.rig.link import Link
from interop.rig.programs import PATIENCE_SECONDS, Program, free_port
from interop.rig.websocket import WebSocketLink
from meadows.protocol import JWTRole, build_claims
from meadows.protocol.tokens import sign

AnyLink = TypeVar("AnyLink", bound=Link)


class Server:
    """Ours by default. The published one takes the same variables, so it differs only in `command`."""

    program: Program

    def __init__(self, name: str, folder: Path, *command: str | Path, **variables: str) -> None:
        self.name, self.folder = name, folder
        self.messages = folder / "messages"
        self.messages.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._key = secrets.token_hex(32).encode()
        (folder / "jwt.key").write_bytes(self._key)
        self._command = command
        self.variables = {
            "MEADOWS_HOST": "127.0.0.1",
            "MEADOWS_PORT": str(self.port),
            "MEADOWS_MESSAGES_DIR": str(self.messages),
            "MEADOWS_JWT_SECRET": str(folder / "jwt.key"),
            **variables,
        }
        self.links: list[Link] = []
        self._programs: list[Program] = []

    @classmethod
    def ours(cls, folder: Path, **variables: str) -> Self:
        return cls("ours", folder, sys.executable, "-m", "meadows.server", **variables)

    @classmethod
    def published(cls, folder: Path, python: Path) -> Self:
        return cls("published", folder, python, "-m", "meadows.server")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for link in self.links:
            link.close()
        for program in self._programs:
            program.kill()

    @property
    def cpu_seconds(self) -> float:
        return self.program.cpu_seconds

    def launch(self) -> None:
        self.program = Program(self.name, self.folder, *self._command, **self.variables)
        self._programs.append(self.program)

    async def start(self) -> None:
        self.launch()
        await self.listens(PATIENCE_SECONDS)

    async def listens(self, seconds: float) -> None:
        await self.program.listens(self.port, seconds)

    def token(self, identity: str, *permissions: str) -> str:
        return token_of(identity, self._key, *permissions)

    async def open(self, transport: type[AnyLink]) -> AnyLink:
        link = await transport.open(self.port)
        self.links.append(link)
        return link

    async def connect(self, identity: str) -> WebSocketLink:
        """Signed in, and in `general`."""
        link = await self.open(WebSocketLink)
        await link.sign_in(self.token(identity))
        return link

    def run_client(self, identity: str, *command: str | Path, **variables: str) -> Program:
        """Starts a program that finds this server and its token in the usual variables. It ends with the server."""
        checkout = {name: value for name, value in self.variables.items() if name == "PYTHONPATH"}
        variables = {"MEADOWS_SERVER_URL": self.url, "MEADOWS_JWT_TOKEN": self.token(identity), **checkout, **variables}
        self._programs.append(Program(identity, self.folder, *command, **variables))
        return self._programs[-1]


def token_of(identity: str, key: bytes, *permissions: str) -> str:
    """`identity` is `user-NAME` or `bot-NAME`."""
    role, _, name = identity.partition("-")
    return sign(build_claims(name=name, role=JWTRole(role), permissions=permissions), key)


def chat_message(identity: str, group_id: str, content: str) -> dict[str, Any]:
    """The least that both servers take: the published one ignores a message that lacks any of these."""
    return {"type": identity.partition("-")[0], "user_id": identity, "group_id": group_id, "content": content}
