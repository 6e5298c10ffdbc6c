"""Results as a Markdown table."""

import math
import os
import platform
from collections.abc import Iterator

import psutil

from benchmarks.running import SLOW_PEER_SECONDS, Bench
from benchmarks.workload import CEILING, EARLIER, SIDES, Outcome, Results, Row, Target, Workload

_HEADINGS = ("Workload", "Figure", "Ours", "Published", "Node", "vs published", "vs Node", "CPU", "Target")


def report(bench: Bench, workloads: list[Workload], results: Results) -> str:
    headings = (*_HEADINGS, "Earlier", "vs earlier") if bench.earlier else _HEADINGS
    lines = [_line(*headings), "|---" * len(headings) + "|"]
    for workload in workloads:
        lines += (_line(*_cells(bench, workload, row, results)) for row in workload.rows)
    notes = [f"- `{workload.name}`: {workload.note}" for workload in workloads if workload.note]
    for name, outcomes in results.items():
        failures = {side: each.problem for side, each in outcomes.items() if _has_failed(each)}
        notes += (f"- `{name}`, {side}: {problem}" for side, problem in failures.items())
        if (ceiling := outcomes.get(CEILING)) and CEILING not in failures:
            notes.append(
                f"- `{name}`, Valkey's synced XADD/s under the same load: {_figure(ceiling, 'rate', bench.runs)}"
            )
    return "\n".join([*lines, "", _method(bench), "", *notes]).rstrip()


def _method(bench: Bench) -> str:
    return (
        f"Each figure is the median of {bench.runs}, with the lowest and highest in brackets. A rate is taken over "
        f"{bench.seconds:g} s after a warm-up.\nA peer that needs over {SLOW_PEER_SECONDS} s more for a workload gets "
        "fewer runs. A ratio above 1 is in our favour. CPU is our server's\nshare of one core, then the load "
        'generator\'s. "Flat" and "linear" allow 10% for noise.\n'
        f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()} "
        f"{platform.machine()}, Python {platform.python_version()}."
    )


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _cells(bench: Bench, workload: Workload, row: Row, results: Results) -> Iterator[str]:
    outcomes = [results[workload.name].get(side, Outcome()) for side in SIDES]
    ours, *peers = outcomes
    yield f"`{workload.name}`"
    yield row.title.format(records=f"{bench.records_in(workload):,}", count=f"{bench.count_in(workload):,}")
    yield from (_figure(outcome, row.key, bench.runs) for outcome in outcomes)
    yield from (_ratio(ours, peer, row) for peer in peers)
    yield " / ".join(f"{ours.median(key):.0%}" for key in ("server_cpu", "generator_cpu") if ours.values(key))
    yield "; ".join(_verdict(target, workload.name, row, results) for target in row.targets)
    if earlier := results[workload.name].get(EARLIER):
        yield from (_figure(earlier, row.key, bench.runs), _ratio(ours, earlier, row))


def _ratio(ours: Outcome, other: Outcome, row: Row) -> str:
    our, their = ours.median(row.key), other.median(row.key)
    return f"{_number(our / their if row.more_is_better else their / our)}x" if our > 0 and their > 0 else ""


def _has_failed(outcome: Outcome) -> bool:
    return (outcome.problem or "").startswith("failed")


def _figure(outcome: Outcome, key: str, runs: int) -> str:
    if not (values := outcome.values(key)):
        return "failed" if _has_failed(outcome) else outcome.problem or ""
    remarks = [f"{_number(min(values))}–{_number(max(values))}"] if len(values) > 1 else []
    if len(values) < runs:
        remarks.append("1 run" if len(values) == 1 else f"{len(values)} runs")
    return _number(outcome.median(key)) + (f" ({', '.join(remarks)})" if remarks else "")


def _verdict(target: Target, name: str, row: Row, results: Results) -> str:
    def median(side: str = "ours", workload: str = name, key: str = row.key) -> float:
        return results.get(workload, {}).get(side, Outcome()).median(key)

    ours, bound = median(), target.bound(median)
    if math.isnan(ours) or math.isnan(bound):
        return f"{target.text}: not judged"
    is_met = ours >= bound if row.more_is_better else ours <= bound
    basis = "" if target.text == f"{bound:,g}" else f" ({target.text})"
    return f"{'≥' if row.more_is_better else '≤'} {_number(bound)}{basis}: {'met' if is_met else '**missed**'}"


def _number(value: float) -> str:
    """To three significant digits."""
    return f"{float(f'{value:.3g}'):,.10g}"
