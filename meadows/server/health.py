"""`/healthz` and `/metrics`."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from meadows.server.hub import Hub


def add_health_routes(app: web.Application, hub: Hub) -> None:
    gauge, router = hub.metrics.gauge, hub.router
    gauge("connections", "Open connections", lambda: len(hub.sessions))
    gauge("commit_backlog", "Events that wait for a commit", lambda: hub.log.backlog)
    gauge(
        "outbox_bytes",
        "Bytes that wait for readers",
        lambda: sum(s.wire.backlog_bytes() for s in hub.sessions),
    )
    gauge("subscriptions", "Live label subscriptions", lambda: sum(1 for _ in router.subscribers))
    gauge(
        "open_requests",
        "Unanswered RPC requests",
        lambda: sum(bool(each.caller) for each in router.calls.open.values()),
    )
    gauge("groups", "Groups in service", lambda: len(router.rooms))
    gauge("damaged_groups", "Logs out of service", lambda: len(hub.state.outages))
    gauge("failing_logs", "Logs whose last write failed", lambda: len(hub.log.failing))
    gauge(
        "log_bytes",
        "Size of the groups' logs",
        lambda: sum(stream.synced_bytes for stream in hub.state.by_stream),
    )

    async def healthz(request: web.Request) -> web.Response:
        # A restart mends no such trouble, and reading goes on, so it leaves the status at 200.
        trouble = {"damaged_groups": len(hub.state.outages), "failing_logs": len(hub.log.failing)}
        cluster = hub.turns.health()
        is_ready = cluster.get("ready", True) and not hub.stop_reason
        body = {"status": "ok" if is_ready and not any(trouble.values()) else "degraded", **trouble, **cluster}
        is_unfit = hub.stop_reason or ("ready" in request.query and not is_ready)
        return web.json_response(body, status=503 if is_unfit else 200)

    async def metrics(request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(hub.metrics.registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app.router.add_get("/healthz", healthz)
    app.router.add_get("/metrics", metrics)
