"""Alerts posted to hooks, each of which is parsed, written up and stored whole."""

import msgspec

from benchmarks.load.checks import require
from benchmarks.load.flow import Flow
from benchmarks.load.http import Connection, request
from benchmarks.load.room import Room
from benchmarks.load.talk import create_groups
from benchmarks.trial import Figures, Trial
from interop.rig.websocket import WebSocketLink

_LABELS = {"alertname": "DiskFull", "instance": "db1:9100", "severity": "page"}
_ANNOTATIONS = {"summary": "Disk NUMBER is nearly full"}
_ALERT = {
    "status": "firing",
    "labels": _LABELS,
    "annotations": _ANNOTATIONS,
    "startsAt": "2027-01-02T09:00:00Z",
    "endsAt": "0001-01-01T00:00:00Z",
    "generatorURL": "http://metrics.example/graph",
    "fingerprint": "0123456789abcdef",
}
_BODY = msgspec.json.encode(
    {
        "version": "4",
        "receiver": "hub",
        "status": "firing",
        "alerts": [_ALERT],
        "groupLabels": {"alertname": "DiskFull"},
        "commonLabels": _LABELS,
        "commonAnnotations": _ANNOTATIONS,
        "externalURL": "http://alerts.example",
        "truncatedAlerts": 0,
    }
)
_CONTENT = msgspec.json.encode(
    "🔥 **Firing: DiskFull**\nDisk NUMBER is nearly full\n`instance=db1:9100` `severity=page`\n"
    "[Source](http://metrics.example/graph)"
)


async def alerts(trial: Trial) -> Figures:
    server, room = await trial.start(), Room("alerts")
    await create_groups(server, room.group_id)
    maker, reader = await server.open(WebSocketLink), await server.connect("user-reader")
    await maker.sign_in(server.token("user-maker", "bot-invite"))
    await reader.join(room.group_id)
    room.seat(reader)
    connections: list[Connection] = []

    async def client(name: str) -> Flow:
        path = (await maker.call("create_hook", {"group_id": room.group_id, "name": name}))["path"]

        def make(number: int) -> tuple[bytes, object]:
            body, content = (each.replace(b"NUMBER", b"%d" % number) for each in (_BODY, _CONTENT))
            return request("POST", path, body, "Content-Type: application/json\r\n"), content

        def answered(body: bytes) -> None:
            require(msgspec.json.decode(body)["status"], "ok")
            flow.finish(1)

        connections.append(await Connection(answered, reader.fail).open(server.port))
        flow = Flow(connections[-1].write, make, 1)
        room.expect(f"bot-hook:{name}", flow)
        return flow

    try:
        return await trial.drive([await client(f"site{number}") for number in range(32)], room.is_settled)
    finally:
        for connection in connections:
            connection.transport.abort()
