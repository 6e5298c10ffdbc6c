"""Setting abusers on a hub."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from benchmarks.load.checks import Fault
from benchmarks.programs import abusers
from interop.rig import CHECKOUT
from interop.rig.programs import Program
from interop.rig.servers import Server


@asynccontextmanager
async def abusing(server: Server, scale: float, *identities: str) -> AsyncIterator[None]:
    """Raises Fault if they, or the hub, do not last as long as the block."""
    variables = {**server.variables, "PYTHONPATH": str(CHECKOUT)}
    command = (sys.executable, "-m", abusers.__name__, str(scale), *identities)
    with Program("abusers", server.folder, *command, **variables) as program:
        await program.says("Started.")
        try:
            yield
        finally:
            for each in (server.program, program):
                if each.process.poll() is not None:
                    raise Fault(f"{each.name} ended: {each.output[-1000:]}")
