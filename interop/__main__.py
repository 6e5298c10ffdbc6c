"""Runs the published MEADOWS 0.1.0 bots, client, terminal client, page and server against or beside this server."""

import argparse
import asyncio
import sys
import tempfile
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path

from interop import bots, faces, migration, sdk
from interop.rig import Unavailable
from interop.rig.published import add_python_option, published_python
from interop.rig.servers import Server

Check = Callable[[Server, Path], Awaitable[None]]
"""Takes our server, not yet started, and the published packages' Python."""

CHECKS: dict[str, Check] = {
    "sentiment": bots.sentiment_raises_the_alert,
    "caller": bots.caller_reaches_both_services,
    "webhook-rpc": bots.webhook_rpc_is_found_in_the_log,
    "todo": bots.todo_form_is_answered,
    "client": bots.client_calls_as_a_user,
    "sdk": sdk.programs_move_over,
    "migration": migration.sample_reads_the_same,
    "tui": faces.terminal_client_chats,
    "web": faces.page_chats,
}
CHECK_SECONDS = 120


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m interop", description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"any of {', '.join(CHECKS)}; by default all")
    add_python_option(parser)
    options = parser.parse_args()
    if unknown := set(options.checks) - set(CHECKS):
        parser.error(f"there is no check {', '.join(sorted(unknown))}; choose from {', '.join(CHECKS)}")
    if not __debug__:
        parser.error("the checks are assertions; run without -O")
    try:
        python = published_python(options.peer_python)
    except Unavailable as problem:
        parser.error(str(problem))
    outcomes = [asyncio.run(_run(name, python)) for name in options.checks or CHECKS]
    print(", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in ("passed", "failed", "skipped")))
    return int("failed" in outcomes)


async def _run(name: str, python: Path) -> str:
    check = CHECKS[name]
    outcome, detail = "passed", check.__doc__
    with tempfile.TemporaryDirectory(prefix="meadows-interop-") as folder, Server.ours(Path(folder)) as server:
        try:
            await asyncio.wait_for(check(server, python), CHECK_SECONDS)
        except Unavailable as problem:
            outcome, detail = "skipped", str(problem)
        except Exception:
            outcome = "failed"
            traceback.print_exc()
            for output in Path(folder).glob("*.out"):
                print(f"--- {output.stem}\n{output.read_text('utf-8', 'replace')[-1500:]}", file=sys.stderr)
    print(f"{outcome:8}{name:13}{detail}", flush=True)
    return outcome


if __name__ == "__main__":
    sys.exit(main())
