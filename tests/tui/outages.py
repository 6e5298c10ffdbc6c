"""Changing a hub while its clients cannot reach it."""

import shutil
from contextlib import asynccontextmanager


async def back_up(hub):
    await hub.stop()
    backup = shutil.copytree(hub.directory, hub.directory.with_name("backup"))
    await hub.start()
    return backup


@asynccontextmanager
async def out_of_reach(hub, restoring=None):
    """Meanwhile the hub listens on another port."""
    await hub.stop()
    if restoring:
        shutil.rmtree(hub.directory)
        shutil.copytree(restoring, hub.directory)
    port, hub.port = hub.port, 0
    await hub.start()
    yield
    hub.port = port
    await hub.restart()
