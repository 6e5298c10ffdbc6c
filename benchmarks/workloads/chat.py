"""Messages in, deliveries out."""

import os
import statistics
import time
from pathlib import Path

import msgspec

from benchmarks.inputs.texts import TEXTS, long_texts, numbered_json
from benchmarks.load.checks import packets_of, require
from benchmarks.load.flow import Flow
from benchmarks.load.http import Connection, PollingLink, request
from benchmarks.load.room import Room
from benchmarks.load.talk import Talk, create_groups
from benchmarks.trial import Figures, Trial
from benchmarks.workload import CEILING
from benchmarks.workloads.ceiling import appends
from interop.rig.link import event_prefix
from interop.rig.websocket import FramewiseLink


async def run_talk(trial: Trial, talk: Talk) -> Figures:
    await talk.gather(await trial.start())
    return await trial.drive(talk.flows, talk.is_settled)


async def messages(trial: Trial) -> Figures:
    return await (appends if trial.side == CEILING else run_talk)(trial, Talk())


async def framewise_messages(trial: Trial) -> Figures:
    return await run_talk(trial, Talk(transport=FramewiseLink))


async def private_messages(trial: Trial) -> Figures:
    """Afterwards a bot outside the groups subscribes to all that was ever said, and must get nothing."""
    server = await trial.start()
    await create_groups(server, *(f"other-{number}" for number in range(trial.count)), private=True)
    talk = await Talk(private=True).gather(server)
    figures, outsider = await trial.drive(talk.flows, talk.is_settled), await server.connect("bot-outsider")
    everything = {"name": "all", "scope": "global", "deliver": "message_only", "from": "start"}
    await outsider.ask("register_label_subscription", everything, "subscription_caught_up")
    require(packets_of((event_prefix("message"),), outsider.inbox), [])
    return figures


async def long_polling(trial: Trial) -> Figures:
    return await run_talk(trial, Talk(transport=PollingLink))


async def large_messages(trial: Trial) -> Figures:
    return await run_talk(trial, Talk(groups=2, speakers=8, in_flight=4, texts=long_texts()))


async def deliveries(trial: Trial, in_flight: int, private: bool = False) -> Figures:
    talk = Talk(groups=1, speakers=1, listeners=trial.count - 1, in_flight=in_flight, private=private)
    figures = await run_talk(trial, talk)
    return {**figures, "rate": figures["rate"] * trial.count}


async def echo(trial: Trial) -> Figures:
    talk = Talk(groups=1, speakers=1, in_flight=1, timed=True)
    figures = await run_talk(trial, talk)
    return {**figures, **talk.flows[0].latency(), "sync_ms": _sync_ms(trial.server.folder / "sync-probe")}


def _sync_ms(path: Path) -> float:
    sync, times = getattr(os, "fdatasync", os.fsync), []
    with path.open("ab", buffering=0) as file:
        for _ in range(200):
            started = time.perf_counter()
            file.write(bytes(300))
            sync(file.fileno())
            times.append(time.perf_counter() - started)
    return statistics.median(times) * 1e3


async def webhook(trial: Trial) -> Figures:
    server, room = await trial.start(), Room("builds")
    await create_groups(server, room.group_id)
    reader = await server.connect("user-reader")
    await reader.join(room.group_id)
    room.seat(reader)
    connections: list[Connection] = []
    text = numbered_json(TEXTS)

    async def client(identity: str) -> Flow:
        headers = f"Authorization: Bearer {server.token(identity)}\r\nContent-Type: application/json\r\n"

        def make(number: int) -> tuple[bytes, object]:
            content = text(number)
            return request("POST", f"/r/{room.group_id}", b'{"content":%b}' % content, headers), content

        def answered(body: bytes) -> None:
            require(msgspec.json.decode(body)["status"], "ok")
            flow.finish(1)

        connections.append(await Connection(answered, reader.fail).open(server.port))
        flow = Flow(connections[-1].write, make, 1)
        room.expect(identity, flow)
        return flow

    try:
        return await trial.drive([await client(f"user-hook{number}") for number in range(32)], room.is_settled)
    finally:
        for connection in connections:
            connection.transport.abort()
