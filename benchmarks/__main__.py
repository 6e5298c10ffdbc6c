"""Runs each workload against this server and its peers, and prints a Markdown table. Progress goes to stderr."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from benchmarks.catalogue import CROWD, TEN_TIMES, WORKLOADS
from benchmarks.report import report
from benchmarks.running import Bench
from benchmarks.workload import SERVERS, Workload
from interop.rig import Unavailable
from interop.rig.node import node_program
from interop.rig.postgres import postgres_programs
from interop.rig.published import add_python_option, published_python
from meadows.eventloop import new_loop
from meadows.server.process import raise_open_file_limit

_BY_NAME = {workload.name: workload for workload in [*WORKLOADS, *TEN_TIMES, CROWD]}


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(_BY_NAME):
        parser.error(f"there is no workload {', '.join(sorted(unknown))}; --help lists them")
    if unknown := set(options.servers) - set(SERVERS):
        parser.error(f"there is no server {', '.join(sorted(unknown))}; choose from {', '.join(SERVERS)}")
    if min(options.runs, options.seconds, options.timeout, options.scale) <= 0:
        parser.error("--runs, --seconds, --timeout and --scale must be above 0")
    workloads = _chosen(options.workloads, options.ten_times)
    sides = tuple(side for side in options.servers if any(side in workload.sides for workload in workloads))
    raise_open_file_limit()
    with tempfile.TemporaryDirectory(prefix="meadows-bench-", dir=options.folder) as folder:
        settings = {
            name: getattr(options, name) for name in ("runs", "seconds", "timeout", "scale", "pid_file", "earlier")
        }
        bench = Bench(Path(folder).absolute(), sides=sides, **settings)
        try:
            if "published" in sides:
                bench.peer_python = published_python(options.peer_python)
            if "node" in sides:
                node_program()
            if any(workload.hubs for workload in workloads):
                postgres_programs()
        except Unavailable as problem:
            parser.error(f"{problem} Or name workloads and --servers that do without it.")
        with asyncio.Runner(loop_factory=new_loop) as runner:
            results = runner.run(bench.measure(workloads))
    print(report(bench, workloads, results))
    return int(any("ours" in outcomes and outcomes["ours"].problem for outcomes in results.values()))


def _chosen(names: list[str], ten_times: bool) -> list[Workload]:
    names = names or [workload.name for workload in ([*WORKLOADS, CROWD] if ten_times else WORKLOADS)]
    suffixes = ("", "-x10") if ten_times else ("",)
    wanted = dict.fromkeys(name + suffix for name in names for suffix in suffixes)
    return [_BY_NAME[name] for name in wanted if name in _BY_NAME]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="To profile: run one workload with --servers ours --runs 1 --seconds 30 --pid-file PID, and beside it "
        "py-spy top --pid $(cat PID). The exit status is 1 if our server fails a check; a missed target is no failure.",
    )
    option = parser.add_argument
    option("workloads", nargs="*", metavar="WORKLOAD", help=f"by default all: {', '.join(w.name for w in WORKLOADS)}")
    option("--servers", type=lambda text: text.split(","), default=SERVERS, help=f"default: {','.join(SERVERS)}")
    option("--runs", type=int, default=Bench.runs, help="default: %(default)s")
    option("--seconds", type=float, default=Bench.seconds, help="over which a rate is taken; default: %(default)s")
    option("--timeout", type=float, default=Bench.timeout, help="seconds for one run; default: %(default)s")
    option(
        "--ten-times",
        action="store_true",
        help="also run NAME-x10, at ten times the size, and crowd; needs 10 GB of disk",
    )
    option("--scale", type=float, default=Bench.scale, help="shrinks logs, rooms, rules and connections, for a trial")
    option("--folder", type=Path, help="where the logs go, and so which disk is synced; default: the temporary folder")
    option("--pid-file", type=Path, help="kept up to date with our server's process id")
    option(
        "--earlier", type=lambda text: Path(text).absolute(), help="a checkout of another commit, to run beside ours"
    )
    add_python_option(parser)
    return parser


if __name__ == "__main__":
    sys.exit(main())
