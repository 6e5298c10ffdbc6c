"""Erasing from a long log, and backing it up."""

import filecmp
import mmap
import statistics
import time

import msgspec

from benchmarks.inputs.logs import GROUP, message_numbers, record_id
from benchmarks.inputs.texts import numbered_text
from benchmarks.load.checks import require
from benchmarks.load.talk import OrdinaryUser
from benchmarks.trial import Figures, Trial
from benchmarks.workloads.commands import timed
from benchmarks.workloads.history import start, stop
from interop.rig.websocket import WebSocketLink

_NEW_MESSAGES = 100


async def erase(trial: Trial) -> Figures:
    server, number = await trial.start(), _middle(trial)
    moderator, bystander = await server.open(WebSocketLink), await OrdinaryUser.arrive(server)
    await moderator.sign_in(server.token("user-moderator", "moderate"))
    with bystander:
        started = time.perf_counter()
        ack = await moderator.call("erase", {"message_id": record_id(number)})
        seconds = time.perf_counter() - started
    await trial.until(bystander.talk.is_settled)
    require(ack.get("erased", ack), 1)
    _check_erased(trial, number)
    return {"seconds": seconds, "p99_ms": bystander.flow.latency()["p99_ms"]}


async def log_erase(trial: Trial) -> Figures:
    number = _middle(trial)
    await start(trial)  # An operator's log has an index, which the erasure must clear too.
    await stop(trial, trial.server.program.process.terminate)
    seconds = await timed(trial, "log", "erase", record_id(number), shows="Erased 1 message")
    _check_erased(trial, number)
    return {"seconds": seconds}


def _middle(trial: Trial) -> int:
    return message_numbers(trial.records // 2)[-1]


def _check_erased(trial: Trial, number: int) -> None:
    first, *_, last = message_numbers(trial.records)
    path = trial.server.messages / f"{GROUP}.jsonl"
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
        kept = [each for each in (first, number, last) if log.find(msgspec.json.encode(numbered_text(each))) >= 0]
    require(kept, [first, last])


async def backup(trial: Trial) -> Figures:
    server = await trial.start()
    link, folder, name = await server.connect("user-poster"), server.folder / "backup", f"{GROUP}.jsonl"

    async def after_more_messages() -> float:
        for number in range(_NEW_MESSAGES):
            require((await link.call("message", {"group_id": GROUP, "content": numbered_text(number)}))["ok"], True)
            link.inbox.clear()
        return await timed(trial, "backup", str(folder), shows="up to date")

    first, *later = [await after_more_messages() for _ in range(4)]
    require(filecmp.cmp(server.messages / name, folder / name, shallow=False), True)
    return {"seconds": first, "median_ms": statistics.median(later) * 1e3}
