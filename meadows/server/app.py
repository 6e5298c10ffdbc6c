"""The wiring: from settings to a listening hub, and back down."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

from aiohttp import web
from aiohttp.http import HttpProcessingError

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.locking import exclusive
from meadows.events.migrating import migrate
from meadows.index import Index
from meadows.projections.state import State
from meadows.protocol.keys import hub_key
from meadows.server.cluster import require_driver
from meadows.server.engine import LARGEST_INPUT_BYTES, Engine
from meadows.server.health import add_health_routes
from meadows.server.hooks import HookRoute
from meadows.server.hub import Hub
from meadows.server.namespace import SocketServer
from meadows.server.progress import reporting
from meadows.server.settings import Settings
from meadows.server.webhook import Webhook
from meadows.web import add_page_routes

logger = logging.getLogger("meadows")

_COMMIT_GRACE_SECONDS = 3.0
_HANG_UP_GRACE_SECONDS = 0.5

# aiohttp would log each malformed request with a traceback that quotes it, token and all.
_http_logger = logging.getLogger("meadows.http")
_http_logger.addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], (HttpProcessingError, ConnectionError)))
)


@dataclass
class Running:
    hub: Hub
    port: int
    first_start: bool
    """No person has signed in yet."""

    @property
    def url(self) -> str:
        """How this machine reaches the hub."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.hub.settings.host, self.hub.settings.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def page_url(self) -> str:
        return (self.hub.settings.public_url or self.url).rstrip("/")


@asynccontextmanager
async def serving(settings: Settings, disk: Disk | None = None) -> AsyncIterator[Running]:
    """The port opens only once the logs are folded. Leaving the block finishes pending commits."""
    layout, disk = Layout(settings.messages_dir.absolute()), disk or Disk()
    key = hub_key(settings.jwt_secret, is_new_hub=not layout.group_logs())
    disk.make_directory(layout.root)
    async with AsyncExitStack() as stack:
        stack.enter_context(exclusive(layout))
        stack.callback(disk.close)
        disk.make_directory(layout.private, 0o700)
        with reporting("Migrating", layout.group_logs() + layout.private_logs()) as progress:
            migrate(layout, disk, progress)
        cluster, join = AsyncExitStack(), None
        if settings.database_url:
            require_driver()
            from meadows.server.cluster.member import joining

            join = await cluster.enter_async_context(joining(settings.database_url, key, layout, disk))
        elif layout.cluster_position.exists():
            logger.warning(
                "%s is a cluster's folder, and MEADOWS_DATABASE_URL is not set. It may lack the cluster's latest "
                "records, and cannot rejoin once it is written to. If it is to stay alone, delete %s.",
                layout.root,
                layout.cluster_position.name,
            )
        hub = Hub(settings, key, State(layout, disk, Index(layout.index)))
        stack.push_async_callback(hub.upkeep.close)
        stack.callback(hub.log.close)
        stack.callback(hub.router.close)
        stack.push_async_callback(hub.notifier.pusher.aclose)
        stack.push_async_callback(hub.search_index.close)
        await stack.enter_async_context(cluster)
        await hub.start(join)
        first_start = not any(member.startswith("user-") for group in hub.readers.groups() for member in group.members)

        engine = SocketServer(hub).eio
        runner = web.AppRunner(_application(hub, engine), access_log=None, logger=_http_logger, shutdown_timeout=0.5)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        stack.push_async_callback(_wind_down, hub, engine)
        await web.TCPSite(runner, settings.host, settings.port, backlog=4_096).start()
        running = Running(hub, runner.addresses[0][1], first_start)
        hub.notifier.page_url = running.page_url
        yield running


def _application(hub: Hub, engine: Engine) -> web.Application:
    app = web.Application(client_max_size=LARGEST_INPUT_BYTES)
    engine.attach(app, "socket.io")
    app.router.add_post("/r/{group_id}{slash:/?}", Webhook(hub).handle)
    app.router.add_post("/hooks/{secret}{slash:/?}", HookRoute(hub).handle)
    add_health_routes(app, hub)
    add_page_routes(app)
    return app


async def _wind_down(hub: Hub, engine: Engine) -> None:
    hub.stop_reason = "The server is stopping."
    with suppress(TimeoutError):
        await asyncio.wait_for(hub.settled(), _COMMIT_GRACE_SECONDS)
    for session in list(hub.sessions):
        session.end()
    with suppress(TimeoutError):
        async with asyncio.timeout(_HANG_UP_GRACE_SECONDS):
            while engine.sockets:
                await asyncio.sleep(0.002)
    await engine.shutdown()
