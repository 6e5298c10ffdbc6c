"""Searching a long log: in the hub, with `grep` and `jq`, and while messages pour in."""

import asyncio
import shutil
import statistics
import time
from itertools import product
from typing import Any, NamedTuple

import msgspec

from benchmarks.inputs.alerts import GROUP, HOSTS, SERVICES, TROUBLES, time_of
from benchmarks.load.checks import require
from benchmarks.load.talk import Talk
from benchmarks.trial import Figures, Trial
from interop.rig.link import Link
from interop.rig.programs import Program

_PAGE = 50
_MESSAGES_PER_SECOND = 1_000
_PROBES_PER_SECOND = 20
# `grep` drops what it can first, as anyone would have it, since `jq` is the slow part.
_JOIN = """grep -E 'postgres|"sev1"|"resolved"' "$1" | jq -nr --arg since "$2" '
reduce inputs as $r ({};
  if $r.event == null then (if $r.timestamp >= $since then .[$r.id] = "" else . end)
  elif has($r.target_msg_id) | not then .
  elif $r.event == "label_assigned" and $r.labels[0].label == "sev1" then .[$r.target_msg_id] = "open"
  else .[$r.target_msg_id] = "" end)
| to_entries[] | select(.value == "open").key' | tail -n 50"""
_GREP = 'grep -iwF "$2" "$1" | tail -n 50 | jq -r .id'


class _Kind(NamedTuple):
    name: str
    queries: list[str]
    script: str
    argument: str
    """With it, the script answers the first query."""


def _kinds(records: int) -> list[_Kind]:
    since, hosts = time_of(records * 9 // 10), [f"host{each}" for each in range(0, HOSTS, HOSTS // 10)]
    cases = [f"case{records * each // 20}" for each in range(10)]
    phrases = [f"{service} {trouble}" for service, trouble in product(SERVICES[::4], TROUBLES)]
    labelled = [f"{each} label:sev1 -label:resolved after:{since}" for each in SERVICES]
    labelled += [f"{each} label:sev{rank} -label:resolved" for each in ("", "postgres", *hosts[:2]) for rank in (1, 3)]
    return [
        _Kind("common", list(SERVICES), _GREP, SERVICES[0]),
        _Kind("rare", cases + hosts, _GREP, cases[0]),
        _Kind("phrase", [f'"{each}"' for each in (*phrases, "down full")], _GREP, phrases[0]),
        _Kind("labels", labelled, _JOIN, since),
    ]


async def search(trial: Trial) -> Figures:
    started = time.perf_counter()
    link = await (await trial.start()).connect("user-reader")
    while not (await _ask(link, "case0"))["is_complete"]:
        pass  # The hub waits a moment for its index before it says no.
    figures, every = {"seconds": time.perf_counter() - started}, list[float]()
    for kind in (kinds := _kinds(trial.records)):
        times = [await _time_first_page(link, each) for each in kind.queries * 3]
        figures[f"{kind.name}_ms"], every = _p95(times) * 1e3, every + times
        if all(map(shutil.which, ("sh", "grep", "jq"))):
            log = trial.server.messages / f"{GROUP}.jsonl"
            figures[f"{kind.name}_shell_ms"], ids = await _run(trial, "sh", "-c", kind.script, "sh", log, kind.argument)
            require(await _first_page(link, kind.queries[0]), ids[::-1])
    command = ("-m", "meadows", "log", "search", "--json", "--limit", str(_PAGE), query := kinds[-1].queries[0])
    figures["offline_ms"], lines = await _run(trial, trial.python, *command)
    require([msgspec.json.decode(each)["id"] for each in lines], await _first_page(link, query))
    return {**figures, "p95_ms": _p95(every) * 1e3, "findable_ms": await _findable(trial, link) * 1e3}


async def _ask(link: Link, query: str, before: int | None = None) -> Any:
    return await link.ask("search", {"query": query, "before": before, "limit": _PAGE}, "search_result")


async def _first_page(link: Link, query: str) -> list[str]:
    """The hub may give a short page, and then the rest counts too."""
    page = await _ask(link, query)
    hits = page["messages"]
    while page["has_more"] and len(hits) < _PAGE:
        hits += (page := await _ask(link, query, page["next"]))["messages"]
    return [each["id"] for each in hits[:_PAGE]]


async def _time_first_page(link: Link, query: str) -> float:
    started = time.perf_counter()
    await _first_page(link, query)
    return time.perf_counter() - started


async def _run(trial: Trial, *command: Any) -> tuple[float, list[str]]:
    """Its milliseconds and its lines."""
    server, started = trial.server, time.perf_counter()
    with Program("question", server.folder, *command, **server.variables, LC_ALL="C") as program:
        output = await program.succeeds(seconds=float("inf"))
    return (time.perf_counter() - started) * 1e3, output.splitlines()


async def _findable(trial: Trial, link: Link) -> float:
    """The longest time from sending a message to finding it, while others talk at a steady rate."""
    talk = await Talk(groups=1, speakers=1, in_flight=0).gather(trial.server)
    flow, started = talk.flows[0], time.perf_counter()

    async def keep_talking() -> None:
        while True:
            if due := int((time.perf_counter() - started) * _MESSAGES_PER_SECOND) - flow.sent:
                flow.send(due)
            await asyncio.sleep(0.005)

    talking, delays = asyncio.create_task(keep_talking()), []
    try:
        for number in range(max(1, round(trial.seconds * _PROBES_PER_SECOND))):
            await trial.wait(trial.seconds / 10)
            sent_at = time.perf_counter()
            link.emit("message", {"group_id": GROUP, "content": f"probe{number}"})
            while not await _first_page(link, f"probe{number}"):
                pass
            delays.append(time.perf_counter() - sent_at)
    finally:
        talking.cancel()
    await trial.until(talk.is_settled)
    return max(delays)


def _p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]
