"""The `meadows` command, from launch to exit."""

import time

from benchmarks.inputs.logs import last_request
from benchmarks.load.checks import Fault
from benchmarks.trial import Figures, Trial


async def timed(trial: Trial, *arguments: str, shows: str) -> float:
    server, started = trial.server, time.perf_counter()
    program = server.run_client("user-ada", trial.python, "-m", "meadows", *arguments, **server.variables)
    output = await program.succeeds(seconds=float("inf"))
    seconds = time.perf_counter() - started
    if shows not in output:
        raise Fault(f"`meadows {' '.join(arguments)}` did not show {shows!r}: {output[-500:]}")
    return seconds


async def trace(trial: Trial) -> Figures:
    request_id, answer = last_request(trial.records)
    return {"seconds": await timed(trial, "log", "trace", request_id, shows=answer)}


async def start_up(trial: Trial) -> Figures:
    reader = await (await trial.start()).connect("user-reader")
    figures = {
        "help_ms": await timed(trial, "--help", shows="serve") * 1e3,
        "token_ms": await timed(trial, "token", "grace", shows="eyJ") * 1e3,
        "send_ms": await timed(trial, "send", "Build passed", shows="") * 1e3,
    }
    await reader.next("message", content="Build passed")
    return figures
