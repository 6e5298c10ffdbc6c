"""Every workload runs against our server at a tiny size. Nothing here depends on speed."""

import asyncio
from dataclasses import replace

import pytest

from benchmarks.catalogue import CROWD, TEN_TIMES, WORKLOADS
from benchmarks.report import report
from benchmarks.running import Bench
from benchmarks.workload import Outcome, Workload
from tests.support.postgres import require_postgres

BY_NAME = {workload.name: workload for workload in WORKLOADS + TEN_TIMES}


@pytest.mark.parametrize(
    "workload", [*WORKLOADS, replace(CROWD, count=5_000), BY_NAME["metadata-x10"]], ids=lambda workload: workload.name
)
async def test_a_workload_passes_its_checks_and_gives_its_figures(tmp_path, workload):
    if workload.hubs:
        require_postgres()
    figures = await Bench(tmp_path, seconds=0.02, scale=0.01).run_once(workload, "ours")
    assert {row.key for row in workload.rows} <= set(figures)


async def test_a_run_that_does_not_end_is_reported_with_its_time_out(tmp_path):
    endless = Workload("endless", lambda _: asyncio.Event().wait(), BY_NAME["messages"].rows)
    bench = Bench(tmp_path, sides=("ours",), seconds=0.01, timeout=0.1)
    assert "| not done in 0.1 s |" in report(bench, [endless], await bench.measure([endless]))


async def test_without_valkey_the_ceiling_is_skipped_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("interop.rig.valkey.PEERS", tmp_path)
    bench, messages = Bench(tmp_path, sides=("valkey",)), BY_NAME["messages"]
    table = report(bench, [messages], await bench.measure([messages]))
    assert "skipped: Valkey is missing. Put valkey-server on PATH" in table
    assert "0.333x Valkey: not judged" in table


def test_the_table_has_medians_ratios_and_verdicts(tmp_path):
    def outcome(key, *values):
        return Outcome([{key: value} for value in values])

    results = {
        "messages": {
            "ours": outcome("rate", 900, 400, 500),
            "published": outcome("rate", 100),
            "node": outcome("rate", 400),
        },
        "fetch": {"ours": outcome("median_ms", 1, 1, 1), "published": outcome("median_ms", 600, 600, 600)},
        "fetch-x10": {"ours": outcome("median_ms", 2, 2, 2)},
    }
    messages, fetch, larger = report(Bench(tmp_path), [BY_NAME[name] for name in results], results).splitlines()[2:5]
    assert "| 500 (400–900) | 100 (1 run) | 400 (1 run) | 5x | 1.25x |" in messages
    assert "≥ 400 (4x published): met; ≥ 800 (2x Node): **missed**" in messages
    assert "| 600x |" in fetch and "≤ 1.2 (500x published): met" in fetch
    assert "1,000,000 records" in larger and "**missed**" in larger
