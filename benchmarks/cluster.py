"""Several servers on one PostgreSQL. Connections are dealt out over them in turn."""

import sys
from itertools import cycle
from pathlib import Path

from interop.rig.postgres import Postgres
from interop.rig.programs import Program, free_port
from interop.rig.servers import AnyLink, Server


class Cluster(Server):
    def __init__(self, size: int, name: str, folder: Path, *command: str | Path, **variables: str) -> None:
        super().__init__(name, folder, *command, **variables)
        self._given = variables
        self.ports = [self.port, *(free_port() for _ in range(size - 1))]
        self.hubs: list[Program] = []
        self._next_ports = cycle(self.ports)
        self._postgres = Postgres()

    def sibling(self, size: int) -> "Cluster":
        """Another cluster of the same program, with a database of its own."""
        return Cluster(size, self.name, self.folder / f"of-{size}", *self._command, **self._given)

    def __exit__(self, *failure: object) -> None:
        if any(failure):  # The hubs' folder is about to go, and their output with it.
            print(*(each.output[-2_000:] for each in self.hubs), sep="\n", file=sys.stderr)
        super().__exit__()
        self._postgres.remove()

    @property
    def cpu_seconds(self) -> float:
        """Of one hub, on average."""
        return sum(each.cpu_seconds for each in self.hubs) / len(self.hubs)

    def launch(self) -> None:
        url = self._postgres.create().url()
        for number, port in enumerate(self.ports):
            own = {"PORT": str(port), "MESSAGES_DIR": f"{self.messages}-{number}", "DATABASE_URL": url}
            variables = self.variables | {f"MEADOWS_{name}": value for name, value in own.items()}
            self.hubs.append(Program(f"{self.name}-{number}", self.folder, *self._command, **variables))
        self._programs += self.hubs
        self.program = self.hubs[0]

    async def listens(self, seconds: float) -> None:
        for hub, port in zip(self.hubs, self.ports, strict=True):
            await hub.listens(port, seconds)

    async def open(self, transport: type[AnyLink]) -> AnyLink:
        self.links.append(link := await transport.open(next(self._next_ports)))
        return link
