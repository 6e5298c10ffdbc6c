"""A bystander in `general`, beside every abuse in `programs/abusers.py` at once."""

import time

import msgspec

from benchmarks.load.abuse import abusing
from benchmarks.load.checks import Fault, RawEnvelope, listen
from benchmarks.load.flow import Flow
from benchmarks.load.talk import hang_up
from benchmarks.programs.abusers import ARENA, CULPRITS, NUISANCES, RETURNING_BOTS
from benchmarks.trial import Figures, Stopwatch, Trial
from interop.rig.link import event_packet
from interop.rig.servers import Server
from interop.rig.websocket import WebSocketLink

GROUPS = 2_000
MEMORY_CAP_MB = 1_000

_BYSTANDER = "user-bystander"
_GAP_SECONDS = 0.02
_LENGTH = 20
"""Times `--seconds`. Some abusers take a while to reach their limit."""


async def bad_neighbours(trial: Trial) -> Figures:
    server = await trial.start()
    is_capped = server.program.cap_memory(MEMORY_CAP_MB * 10**6)
    await _make_groups(server, trial.count)
    flow = await _bystander(server)
    with trial.watching_memory() as resident:
        async with abusing(server, trial.count / GROUPS, *CULPRITS, *NUISANCES):
            stopwatch, started = Stopwatch(server), time.perf_counter()
            for number in range(round(trial.seconds * _LENGTH / _GAP_SECONDS) + 1):
                await trial.wait(started + number * _GAP_SECONDS - time.perf_counter())
                flow.send(1)
            await trial.until(lambda: flow.done == flow.sent)
            figures = stopwatch.read(flow.done)
    if "MemoryError" in (log := server.program.output):
        raise Fault(f"The hub ran out of memory: {log[-1000:]}")
    named = {f"named {identity}": float(repr(identity) in log) for identity in CULPRITS}
    outcome = {"peak_mb": max(resident) / 1e6, "capped": is_capped, "unnamed": len(named) - sum(named.values())}
    return {**figures, **flow.latency(), **outcome, **named}


async def _make_groups(server: Server, count: int) -> None:
    """The bots that are connected meanwhile become members of them all."""
    links = [await server.connect(f"bot-returning{number}") for number in range(RETURNING_BOTS)]
    for link in links:
        link.on_packets = lambda _: None
    links.append(founder := await server.open(WebSocketLink))
    await founder.sign_in(server.token("user-moderator", "moderate"))
    for group_id in (*(f"team-{number}" for number in range(count - 1)), ARENA):
        await founder.ask("create_group", {"group_id": group_id}, "group_created")
        founder.inbox.clear()
    for link in links:
        hang_up(server, link)


async def _bystander(server: Server) -> Flow:
    """It is timed from sending each message to hearing it back."""

    def make(number: int) -> tuple[bytes, object]:
        return event_packet("message", {"content": f"Message {number}"}), f"Message {number}"

    def hear(messages: list[RawEnvelope]) -> None:
        flow.check_and_finish([msgspec.json.decode(each.content) for each in messages if each.user_id == _BYSTANDER])

    link = await server.connect(_BYSTANDER)
    flow = Flow(link.send, make, in_flight=0, timed=True)
    listen(link, RawEnvelope, hear, "message")
    return flow
