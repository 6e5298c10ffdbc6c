"""`meadows log show|search|trace|stats|verify|repair|erase`."""

import time
from collections import Counter, deque
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meadows.cli import queries
from meadows.cli.options import DEFAULT_DIRECTORY, AsCsv, AsJson, Directory
from meadows.protocol.program import PROGRAM
from meadows.protocol.refusal import Refusal, shown

if TYPE_CHECKING:
    from meadows.events.layout import Layout

_FOLLOW_SECONDS = 0.2

Group = Annotated[str | None, typer.Argument(help="One group, deleted ones of that id included.  [default: all]")]
Since = Annotated[str | None, typer.Option(help="From this time: 2027-01-31T09:30 (UTC), or ago: 15min, 3h, 2d.")]
Until = Annotated[str | None, typer.Option(help="Before this time.")]


def show(
    group: Group = None,
    since: Since = None,
    until: Until = None,
    sender: Annotated[list[str] | None, typer.Option(help="A name, or user-NAME or bot-NAME. Repeatable.")] = None,
    kind: Annotated[
        list[str] | None, typer.Option("--type", help="A message's type or a record's event. Repeatable.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="A label's name, or a JSON Logic predicate.")] = None,
    last: Annotated[int | None, typer.Option("--last", "-n", min=0, help="Only the last so many.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on printing new records.")] = False,
    as_json: AsJson = False,
    messages_dir: Directory = DEFAULT_DIRECTORY,
) -> None:
    """Print records in the order of time.

    Example: meadows log show general --since 3h --sender ada
    """
    from meadows.audit import describing, filters, logs
    from meadows.audit.history import History
    from meadows.audit.output import Output

    wanted = filters.filters_for(since, until, sender or (), kind or (), label)
    layout, output = logs.open_directory(messages_dir), Output(as_json=as_json)
    logs.chosen_logs(layout, group)
    history = History(layout, group, output.warn)
    describe = describing.as_json if as_json else describing.as_text
    entries = filters.passing(history.new_entries(), wanted)
    output.write(map(describe, entries if last is None else deque(entries, last)))
    while follow:
        time.sleep(_FOLLOW_SECONDS)
        output.write(map(describe, filters.passing(history.new_entries(), wanted)))
    raise typer.Exit(output.exit_code)


def search(
    words: queries.Words = None,
    predicate: queries.Rule = None,
    limit: queries.Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    messages_dir: Directory = DEFAULT_DIRECTORY,
) -> None:
    """Print the messages that `meadows search` would, private ones included.

    Example: meadows log search postgres label:sev1 -label:resolved after:7d
    """
    from meadows.audit import logs, searching
    from meadows.audit.output import Output
    from meadows.search.query import Query

    query, output = Query(queries.query_in(words), queries.predicate_in(predicate)), Output(as_json=as_json)
    hits = searching.search(logs.group_logs(logs.open_directory(messages_dir)), query, output.warn)
    show = queries.printer(as_json=as_json, as_csv=as_csv)
    for hit in islice(hits, limit):
        show(hit)
    raise typer.Exit(output.exit_code)


def trace(
    some_id: Annotated[str, typer.Argument(metavar="ID", help="A message's id, or an RPC request id.")],
    as_json: AsJson = False,
    messages_dir: Directory = DEFAULT_DIRECTORY,
) -> None:
    """Print a message and all that followed from it, as a tree.

    Example: meadows log trace req-001
    """
    from meadows.audit import logs, tracing
    from meadows.audit.output import Output

    output = Output(as_json=as_json)
    roots = tracing.trace(logs.group_logs(logs.open_directory(messages_dir)), some_id, output.warn)
    if not roots:
        raise Refusal(
            "unknown_message",
            f"No message or RPC request in {messages_dir} has the id {shown(some_id)}. `{PROGRAM} log show` lists ids.",
        )
    output.write(tracing.json_lines(roots) if as_json else tracing.text_lines(roots))
    raise typer.Exit(output.exit_code)


def stats(
    group: Group = None,
    since: Since = None,
    until: Until = None,
    top: Annotated[int, typer.Option(min=1, help="Rows in each table; --json gives all.")] = 20,
    as_json: AsJson = False,
    messages_dir: Directory = DEFAULT_DIRECTORY,
) -> None:
    """Count by group, sender and label, and time RPC calls by service.

    Example: meadows log stats --since 1w
    """
    from meadows.audit import counting, filters, logs
    from meadows.audit.describing import json_line
    from meadows.audit.output import Output
    from meadows.audit.reading import Scanner

    wanted, output = filters.filters_for(since, until), Output(as_json=as_json)
    chosen = logs.chosen_logs(logs.open_directory(messages_dir), group)
    tables = counting.count(filters.passing((e for log in chosen for e in Scanner(log).entries(output.warn)), wanted))
    output.write([json_line(tables)] if as_json else counting.text_lines(tables, top))
    raise typer.Exit(output.exit_code)


def verify(as_json: AsJson = False, messages_dir: Directory = DEFAULT_DIRECTORY) -> None:
    """Name the file and line of each damaged record, gap and dangling reference. Exits with 1 if there is any."""
    from meadows.audit import logs
    from meadows.audit.describing import json_line
    from meadows.audit.output import Output
    from meadows.audit.verifying import REPAIRABLE, Finding, Verifier
    from meadows.protocol.text import counted

    layout, output = logs.open_directory(messages_dir), Output(as_json=as_json)
    every_log = logs.group_logs(layout) + logs.private_logs(layout)
    faults: Counter[str] = Counter()
    first_ids: dict[str, Path] = {}
    records = 0

    def describe(finding: Finding) -> str:
        faults[finding.kind] += finding.is_fault
        return json_line(finding) if as_json else str(finding)

    for log in every_log:
        verifier = Verifier(layout, log, first_ids)
        output.write(map(describe, verifier.findings()))
        records += verifier.records
    remedy = f" Stop the server and run `{PROGRAM} log repair`." if any(faults[kind] for kind in REPAIRABLE) else ""
    found = counted(faults.total(), "fault") if faults.total() else "no faults"
    output.say(f"{counted(records, 'record')} in {counted(len(every_log), 'log')}: {found}.{remedy}")
    raise typer.Exit(1 if faults.total() else 0)


def repair(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and change nothing.")] = False,
    as_json: AsJson = False,
    messages_dir: Directory = DEFAULT_DIRECTORY,
) -> None:
    """Mend damaged logs, keeping a copy of each as it was. Stop the server first."""
    from meadows.audit import logs, repairing
    from meadows.audit.describing import json_line
    from meadows.audit.output import Output
    from meadows.events.disk import Disk
    from meadows.events.locking import exclusive

    layout, output = logs.open_directory(messages_dir), Output(as_json=as_json)
    if not dry_run:
        _check_is_alone(layout, "Start its hub in the cluster, on an empty folder if it is refused.")
    try:
        with nullcontext() if dry_run else exclusive(layout):
            every_log = logs.group_logs(layout) + logs.private_logs(layout)
            found = (repairing.repair(layout, log, None if dry_run else Disk()) for log in every_log)
            reports = list(filter(None, found))
    except OSError as failure:
        raise Refusal("cannot_lock", f"{failure}. Run this as the user that the server runs as.") from None
    for report in reports:
        output.write([json_line(report)] if as_json else report.text_lines())
    if not reports:
        output.say("Nothing needs repair.")
    raise typer.Exit(1 if any(report.failure for report in reports) else 0)


def erase(
    message_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A message's id.")] = None,
    user: Annotated[str | None, typer.Option(help="Everything by user-NAME or bot-NAME.")] = None,
    derived: Annotated[bool, typer.Option("--derived", help="Also what was made from it.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be erased, and change nothing.")] = False,
    messages_dir: Directory = DEFAULT_DIRECTORY,
) -> None:
    """Take text out of every file for good. Stop the server first, or erase from the page.

    Example: meadows log erase --user user-ada --derived
    """
    from meadows.audit import logs
    from meadows.erasure import erasing
    from meadows.erasure.offline import erase_offline
    from meadows.events.clock import Clock
    from meadows.events.loading import Damaged
    from meadows.events.migrating import NewerFormat
    from meadows.events.records import ErasureOrdered
    from meadows.protocol.text import counted, printable

    is_named = bool(message_id) if user is None else message_id is None and user.startswith(("user-", "bot-"))
    if not (is_named and f"{message_id}{user}".isprintable()):
        raise Refusal("invalid_payload", "Give either a message's id, or --user with user-NAME or bot-NAME.")
    layout = logs.open_directory(messages_dir)
    if not dry_run:
        _check_is_alone(layout, "Have a moderator erase from the page, which reaches the database and every hub.")
    order = ErasureOrdered(
        timestamp=Clock().now(), erased_by="operator", message_id=message_id, user_id=user, derived=derived
    )
    try:
        result = erasing.erase(layout, order, None) if dry_run else erase_offline(layout, order)
    except (OSError, Damaged, NewerFormat) as failure:
        raise Refusal("erasure_unfinished", f"It is not finished: {failure}. Mend that, and run it again.") from None
    result.check_found(order)
    for each in result.derived:
        print(printable(f"made from it: {each.kind} by {each.user_id} in {each.group_id} {each.id or ''}".rstrip()))
    left = " What was made from it stays; --derived erases that too." if result.derived and not derived else ""
    print(f"{'Would erase' if dry_run else 'Erased'} {counted(result.messages, 'message')}.{left}")


def _check_is_alone(layout: "Layout", remedy: str) -> None:
    if layout.cluster_position.exists():
        raise Refusal(
            "in_cluster",
            f"{layout.root} is a cluster's folder, and this would change only that copy. {remedy} If the folder has "
            f"left its cluster for good, delete {layout.cluster_position.name} first.",
        )
