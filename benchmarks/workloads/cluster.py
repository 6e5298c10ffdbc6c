"""Several hubs: their rate, the way from one to another, their shares of a large room, and the loss of one."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import psutil

from benchmarks.cluster import Cluster
from benchmarks.load.room import Room
from benchmarks.load.talk import OrdinaryUser, Talk, create_groups
from benchmarks.load.tally import Tally
from benchmarks.trial import Figures, Trial
from benchmarks.workloads.chat import run_talk
from meadows.client import MeadowClient

_STALL_SECONDS = 0.2
_TURNS = 16
_TURN_SHARE = 0.25


def _room_for(trial: Trial) -> type[Room]:
    return Tally if trial.side == "node" else Room


async def messages(trial: Trial) -> Figures:
    return await run_talk(trial, Talk(room=_room_for(trial)))


async def crossing(trial: Trial) -> Figures:
    talk = Talk(groups=1, speakers=1, listeners=1, in_flight=1, timed=True, room=_room_for(trial))
    await talk.gather(await trial.start())
    (room,), (flow,) = talk.rooms, talk.flows
    speaker, listener = room.members
    speaker.flow = None
    room.expect(f"user-{talk.name}0", flow, listener)
    return {**await trial.drive(talk.flows, talk.is_settled), **flow.latency()}


async def deliveries(trial: Trial) -> Figures:
    figures = await run_talk(trial, _large_room(trial, in_flight=32))
    return {**figures, "rate": figures["rate"] * trial.count}


async def room_shares(trial: Trial) -> Figures:
    """Clusters of each size stand side by side and take short turns, so that the machine's drift falls on all alike."""
    largest = trial.server
    assert isinstance(largest, Cluster)
    with ExitStack() as stack:
        clusters = [*(stack.enter_context(largest.sibling(size)) for size in range(1, len(largest.ports))), largest]
        trials = [replace(trial, server=each, seconds=trial.seconds * _TURN_SHARE) for each in clusters]
        talks = [await _large_room(each, in_flight=1).gather(await each.start()) for each in trials]
        turns = [
            [await each.drive(talk.flows, talk.is_settled) for each, talk in zip(trials, talks, strict=True)]
            for _ in range(_TURNS)
        ]
    return {f"cpu_ms_{size}": _cpu_ms(own) for size, own in enumerate(zip(*turns, strict=True), 1)}


def _large_room(trial: Trial, in_flight: int) -> Talk:
    return Talk(groups=1, speakers=1, listeners=trial.count - 1, in_flight=in_flight, room=_room_for(trial))


def _cpu_ms(turns: Sequence[Figures]) -> float:
    cpu_seconds, messages = (sum(each[key] * each["seconds"] for each in turns) for key in ("server_cpu", "rate"))
    return cpu_seconds / messages * 1e3


async def kill(trial: Trial) -> Figures:
    return await _lose_a_hub(trial, is_killed=True)


async def freeze(trial: Trial) -> Figures:
    return await _lose_a_hub(trial, is_killed=False)


async def _lose_a_hub(trial: Trial, *, is_killed: bool) -> Figures:
    """It is stopped again and again until that stalls the others, which shows that it has the turn."""
    server = await trial.start()
    assert isinstance(server, Cluster)
    await create_groups(server, "aside")
    bystander = await OrdinaryUser.arrive(server)
    lost = next(at for at, port in enumerate(server.ports) if port != server.links[-1].port)
    urls = [f"http://127.0.0.1:{port}" for port in [server.ports[lost], server.links[-1].port]]
    client = MeadowClient(",".join(urls), server.token("user-moving"), log=lambda message, level: None)
    process, flow = psutil.Process(server.hubs[lost].process.pid), bystander.flow
    await client.connect()
    try:
        with bystander:
            while True:
                for _ in range(50):
                    client.post("message", {"content": "x", "group_id": "aside"})
                    await trial.wait(0.001)
                process.suspend()
                lost_at, sent = time.perf_counter(), flow.sent + 1
                await trial.wait(_STALL_SECONDS)
                if flow.done < sent:
                    break
                process.resume()
            if is_killed:
                process.kill()
                lost_at = time.perf_counter()
            await trial.until(lambda: flow.done >= sent)
            figures = {"pause_seconds": time.perf_counter() - lost_at}
        if is_killed:
            await client.send_message("back", "aside")
            figures["back_seconds"] = time.perf_counter() - lost_at
        return figures
    finally:
        server.hubs[lost].kill()
        await client.disconnect()
