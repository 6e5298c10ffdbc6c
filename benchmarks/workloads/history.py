"""Reading and annotating a long log, and starting on one."""

import json
import random
import time
from collections.abc import Callable

import msgspec

from benchmarks.inputs.logs import GROUP, message_numbers, record_id
from benchmarks.inputs.texts import numbered_text
from benchmarks.load.checks import listen, require
from benchmarks.load.flow import Flow
from benchmarks.load.talk import hang_up
from benchmarks.trial import Figures, Trial
from interop.rig.link import event_packet
from interop.rig.servers import chat_message

_EMOJI = "👍🎉👀🚀😀🙏✅"


class _Record(msgspec.Struct, gc=False):
    type: str = ""
    content: str = ""


class _Fetched(msgspec.Struct, gc=False):
    messages: list[_Record]


class _Joined(msgspec.Struct, gc=False):
    thread: list[_Record]


class _Reaction(msgspec.Struct, gc=False):
    target_message_id: str
    emoji: str


def _chat_in(records: list[_Record]) -> list[str]:
    return [record.content for record in records if record.type == "user"]


def _latest_texts(trial: Trial) -> list[str]:
    return [numbered_text(number) for number in message_numbers(trial.records)[-10:]]


async def fetch(trial: Trial) -> Figures:
    link = await (await trial.start()).connect("user-reader")
    chance, numbers = random.Random(5), message_numbers(trial.records)

    def make(number: int) -> tuple[bytes, object]:
        wanted = chance.sample(numbers, 10)
        payload = {"group_id": GROUP, "request_id": str(number), "message_ids": [record_id(each) for each in wanted]}
        return event_packet("fetch_messages", payload), [numbered_text(each) for each in sorted(wanted)]

    def finish(results: list[_Fetched]) -> None:
        flow.check_and_finish([_chat_in(result.messages) for result in results])

    flow = Flow(link.send, make, 1, timed=True)
    listen(link, _Fetched, finish, "fetch_messages_result")
    return {**await trial.drive([flow]), **flow.latency()}


async def join(trial: Trial) -> Figures:
    link, latest = await (await trial.start()).connect("user-reader"), _latest_texts(trial)
    leave, enter = (event_packet(event, {"group_id": GROUP}) for event in ("leave_group", "join_group"))
    await link.join(GROUP)

    def finish(results: list[_Joined]) -> None:
        flow.check_and_finish([_chat_in(result.thread)[-10:] for result in results])

    flow = Flow(lambda packets: link.send([leave, *packets]), lambda _: (enter, latest), 1, timed=True)
    listen(link, _Joined, finish, "joined_group")
    return {**await trial.drive([flow]), **flow.latency()}


async def reactions(trial: Trial) -> Figures:
    link = await (await trial.start()).connect("user-reader")
    await link.join(GROUP)
    chance, numbers = random.Random(6), message_numbers(trial.records)

    def make(_: int) -> tuple[bytes, object]:
        target, emoji = record_id(chance.choice(numbers)), chance.choice(_EMOJI)
        payload = {"group_id": GROUP, "target_message_id": target, "emoji": emoji}
        return event_packet("add_reaction", payload), _Reaction(target, emoji)

    flow = Flow(link.send, make, 32)
    listen(link, _Reaction, lambda heard: flow.check_and_finish([*heard]), "reaction_added", "reaction_toggled")
    return await trial.drive([flow])


async def start(trial: Trial) -> Figures:
    """Until the first join; a log of the published server is migrated on the way."""
    latest, started = _latest_texts(trial), time.perf_counter()
    with trial.watching_memory() as resident:
        link = await (await trial.start()).connect("user-reader")
        joined = await link.join(GROUP if trial.records else "general")
        seconds = time.perf_counter() - started
    require(_chat_in(msgspec.convert(joined, _Joined).thread)[-10:], latest)
    return {"seconds": seconds, "resident_mb": max(resident) / 1e6}


async def restart(trial: Trial) -> Figures:
    """On a log that the server has read before: once after a clean stop, and once after a kill under load."""
    server = trial.server
    await start(trial)
    await stop(trial, server.program.process.terminate)
    figures = await start(trial)

    def make(number: int) -> tuple[bytes, object]:
        return event_packet("message", chat_message("user-poster", GROUP, latest[number % len(latest)])), None

    latest, link = _latest_texts(trial), await server.connect("user-poster")
    await link.join(GROUP)
    flow = Flow(link.send, make, 100)
    listen(link, _Record, lambda echoes: flow.finish(len(echoes)), "message")
    await trial.drive([flow])
    flow.send(-flow.sent % len(latest) + len(latest))  # The log then ends in the texts that `start` looks for.
    await trial.until(lambda: flow.done == flow.sent)
    await stop(trial, server.program.process.kill)
    killed = await start(trial)
    resident_mb = max(figures["resident_mb"], killed["resident_mb"])
    return {"clean_seconds": figures["seconds"], "killed_seconds": killed["seconds"], "peak_mb": resident_mb}


async def stop(trial: Trial, signal: Callable[[], None]) -> None:
    for link in list(trial.server.links):
        hang_up(trial.server, link)
    signal()
    await trial.until(lambda: trial.server.program.process.poll() is not None)


async def reindex(trial: Trial) -> Figures:
    figures, started = await start(trial), time.perf_counter()
    with (trial.server.messages / f"{GROUP}.jsonl").open(encoding="utf-8") as log:
        for line in log:
            json.loads(line)
    return {**figures, "json_loads_seconds": time.perf_counter() - started}


async def old_page(trial: Trial) -> Figures:
    link = await (await trial.start()).connect("user-reader")
    chance, numbers = random.Random(7), message_numbers(trial.records)

    def make(number: int) -> tuple[bytes, object]:
        last = chance.choice(numbers)
        return event_packet("fetch_history", {"group_id": GROUP, "before": last + 3}), numbered_text(last)

    def finish(results: list[_Fetched]) -> None:
        flow.check_and_finish([_chat_in(result.messages)[-1] for result in results])

    flow = Flow(link.send, make, 1, timed=True)
    listen(link, _Fetched, finish, "fetch_history_result")
    return {**await trial.drive([flow]), **flow.latency()}
