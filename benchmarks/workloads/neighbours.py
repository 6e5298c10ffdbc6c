"""An ordinary user beside a flooder, stalled readers and a runaway regex, all at once."""

import asyncio

from benchmarks.load.checks import Fault
from benchmarks.load.talk import OrdinaryUser, Talk, create_groups
from benchmarks.trial import Figures, Trial
from interop.rig.servers import Server
from interop.rig.websocket import WebSocketLink

_RUNAWAY = {"name": "runaway", "pattern": r"^(a|aa)+\1$", "scope": "global"}
_BAIT = {"group_id": "bait", "content": "a" * 60 + "!"}
_STALL_SECONDS = 0.5


async def bad_neighbours(trial: Trial) -> Figures:
    server = await trial.start()
    user = await OrdinaryUser.arrive(server)
    flood = await Talk(groups=1, speakers=1, in_flight=trial.count, name="flood").gather(server)
    await create_groups(server, _BAIT["group_id"])
    bot, withdrawn = await server.connect("bot-runaway"), asyncio.Event()
    baiter = await server.connect("user-baiter")
    baiter.on_packets = lambda _: None

    async def run_away() -> None:
        while True:
            await bot.ask("register_pattern", _RUNAWAY, "pattern_registered")
            baiter.emit("message", _BAIT)
            if (code := (await bot.next("error"))["code"]) not in ("pattern_overrun", "pattern_suspended"):
                raise Fault(f"The runaway regex was answered with {code}.")
            withdrawn.set()
            bot.inbox.clear()
            await asyncio.sleep(0.05)

    async with asyncio.TaskGroup() as tasks:
        nuisances = [tasks.create_task(run_away()), tasks.create_task(_stall(server, flood.rooms[0].group_id))]
        with user:
            figures = await trial.drive(flood.flows, withdrawn.is_set)
        for nuisance in nuisances:
            nuisance.cancel()
    await trial.until(user.talk.is_settled)
    return {**figures, **user.flow.latency()}


async def _stall(server: Server, group_id: str) -> None:
    """The server cuts a stalled reader off, so new ones keep coming."""
    while True:
        link = await server.open(WebSocketLink)
        await link.sign_in(server.token(f"user-stalled{len(server.links)}"))
        await link.join(group_id)
        link.transport.pause_reading()
        await asyncio.sleep(_STALL_SECONDS)
