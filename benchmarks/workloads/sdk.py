"""Programs written on the SDK, each in a process of its own."""

import math
from pathlib import Path

import msgspec

from benchmarks.inputs.logs import message_numbers, record_id
from benchmarks.inputs.rules import equals
from benchmarks.inputs.texts import TEXTS
from benchmarks.load.checks import Assignment, Fault, listen
from benchmarks.trial import Figures, Stopwatch, Trial
from benchmarks.workloads.bots import offer_service

_PROGRAMS = Path(__file__).parents[1] / "programs"


async def send(trial: Trial) -> Figures:
    await trial.start()
    return await _run_client(trial, "send")


async def call_rpc(trial: Trial) -> Figures:
    await offer_service(await trial.start())
    return await _run_client(trial, "call")


async def _run_client(trial: Trial, operation: str) -> Figures:
    texts = trial.server.folder / "texts.json"
    texts.write_bytes(msgspec.json.encode(TEXTS))
    command = (trial.python, _PROGRAMS / "sdk_client.py", operation, str(trial.seconds), texts)
    output = await trial.server.run_client("user-ada", *command).succeeds(math.inf)
    if "Traceback" in output:
        raise Fault(output[-1000:])
    return {"rate": float(output.partition("rate=")[2].split()[0])}


async def relabel(trial: Trial) -> Figures:
    """From the first label to the last, each heard by a subscriber and so on disk."""
    server = await trial.start()
    unlabelled = {record_id(number) for number in message_numbers(trial.records)}
    total, witness = len(unlabelled), await server.connect("bot-witness")
    await witness.subscribe("lengths", equals("origin", "bot-counter"), "label_only")

    def tick_off(assignments: list[Assignment]) -> None:
        for assignment in assignments:
            if assignment.target_msg_id not in unlabelled:
                raise Fault(f"{assignment.target_msg_id} was labelled twice, or is no chat message.")
            unlabelled.remove(assignment.target_msg_id)

    listen(witness, Assignment, tick_off, "label_assigned")
    bot = server.run_client("bot-counter", trial.python, _PROGRAMS / "relabelling_bot.py")

    def fewer_left_than(count: int) -> bool:
        if bot.process.poll() is not None:
            raise Fault(f"The bot ended: {bot.output[-1000:]}")
        return len(unlabelled) < count

    await trial.until(lambda: fewer_left_than(total))
    stopwatch, left = Stopwatch(server), len(unlabelled)
    await trial.until(lambda: fewer_left_than(1))
    return stopwatch.read(left)
