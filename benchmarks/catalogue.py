"""Every workload, with its targets."""

from dataclasses import replace
from functools import partial

from benchmarks.workload import CEILING, SERVERS, SIDES, Row, Target, Workload, limit, share_of, times
from benchmarks.workloads import (
    bots,
    catching_up,
    changing,
    chat,
    cluster,
    commands,
    connecting,
    full_room,
    history,
    hooks,
    matching,
    neighbours,
    sdk,
    searching,
    upkeep,
)

_OURS = ("ours",)
_WITH_NODE = ("ours", "node")
_AS_FAST = 0.9
"""What "as fast as" and "flat" allow for noise."""

_PLUS_TWO_SYNCS = Target("published + 2 syncs", lambda median: median(side="published") + 2 * median(key="sync_ms"))
_JSON_PASSES = Target("two `json.loads` passes", lambda median: 2 * median(key="json_loads_seconds"))
_NEARLY_EMPTY = Target("`first-start` + 1 s", lambda median: median(workload="first-start", key="seconds") + 1)
_FETCH = Target("500x published", lambda median: median(side="published") / 500)
_KB_EACH = Row("kB resident each", "kb_each", (limit(15),))
_QUESTIONS = {"common": "common words", "rare": "rare words", "phrase": "phrases", "labels": "labels with exclusions"}


def _one(title: str, *targets: Target, key: str = "rate") -> tuple[Row]:
    return (Row(title, key, targets),)


def _room_share(hubs: int) -> Row:
    share = Target(f"1/{hubs} of one hub's", lambda median: median(key="cpu_ms_1") / hubs / _AS_FAST)
    title = f"ms of CPU per hub for a message to {{count}}, over {hubs}"
    return Row(title, f"cpu_ms_{hubs}", (share,) if hubs > 1 else ())


WORKLOADS = [
    Workload(
        "messages",
        chat.messages,
        _one(
            "messages/s: 32 senders, 8 groups, 8 in flight each",
            times(4, "published"),
            times(2, "node"),
            times(1 / 3, CEILING),
        ),
        SERVERS,
        note="A sender puts all the frames that it has ready in one write.",
    ),
    Workload(
        "messages-framewise",
        chat.framewise_messages,
        _one("the same with one write for each frame", times(2, "node")),
        SIDES,
    ),
    Workload(
        "private-messages",
        chat.private_messages,
        _one("`messages` in private groups, among {count} others", share_of(_AS_FAST, "messages")),
        _OURS,
        count=90,
    ),
    Workload(
        "deliveries",
        partial(chat.deliveries, in_flight=32),
        _one("deliveries/s: room of {count}, 32 in flight", times(15, "published"), times(15, "node")),
        SIDES,
        count=200,
    ),
    Workload(
        "deliveries-single",
        partial(chat.deliveries, in_flight=1),
        _one("deliveries/s: room of {count}, 1 in flight", times(1.2, "node")),
        SIDES,
        count=200,
    ),
    Workload(
        "private-deliveries",
        partial(chat.deliveries, in_flight=32, private=True),
        _one("deliveries/s: private room of {count}, 32 in flight", share_of(_AS_FAST, "deliveries")),
        _OURS,
        count=200,
    ),
    Workload(
        "subscriptions",
        matching.subscriptions,
        _one("messages/s past {count} subscriptions", share_of(0.8, "messages")),
        count=1_000,
    ),
    Workload("labelled", matching.labelled_messages, _one("messages/s, each with a label and metadata"), _OURS),
    Workload(
        "metadata",
        matching.metadata_subscriptions,
        _one("the same past {count} subscriptions on metadata", share_of(0.5, "messages")),
        _OURS,
        note="The published server does not route on a chat message's own labels, so it cannot run this or "
        "`new-labels`.",
        count=1_000,
    ),
    Workload(
        "new-labels",
        matching.new_labels,
        _one("messages/s past {count} subscriptions, each label never seen before", share_of(0.5, "messages")),
        _OURS,
        count=1_000,
    ),
    Workload(
        "patterns",
        matching.patterns,
        _one("messages/s past {count} patterns, 50 from each bot"),
        _OURS,
        note="The published server takes only 50 global patterns from all bots together; see `few-patterns`.",
        count=1_000,
    ),
    Workload("few-patterns", matching.patterns, _one("messages/s past {count} patterns from one bot"), count=50),
    Workload(
        "cascades", bots.cascades, _one("cascades/s: message, labeller, listener; 32 in flight", times(50, "published"))
    ),
    Workload(
        "cascades-long",
        bots.cascades,
        _one("cascades/s in a group of {records} records", share_of(_AS_FAST, "cascades")),
        records=100_000,
    ),
    Workload(
        "rpc",
        bots.rpc,
        _one("round trips/s, 32 in flight", times(50, "published")),
        note="A user calls and a bot answers. The published server limits a bot's answers and lets no user "
        "subscribe, so there a user answers and a bot hears the answer.",
    ),
    Workload(
        "commands",
        bots.commands,
        _one("@bot commands/s with 30 messages of context, 32 in flight, among {records} records"),
        records=1_000,
    ),
    Workload(
        "echo", chat.echo, _one("ms from sending one message to its echo", _PLUS_TWO_SYNCS, key="median_ms"), SIDES
    ),
    Workload("webhook", chat.webhook, _one("posts/s over 32 connections")),
    Workload("hook", hooks.alerts, _one("Alertmanager posts/s to 32 hooks"), _OURS),
    Workload("long-polling", chat.long_polling, _one("messages/s, as `messages`", times(1.5, "node")), SIDES),
    Workload(
        "large",
        chat.large_messages,
        _one("50 kB messages/s: 8 senders, 2 groups, 4 in flight each", times(2, "node")),
        SIDES,
    ),
    Workload(
        "reactions", history.reactions, _one("reactions/s, 32 in flight, among {records} records"), records=10_000
    ),
    Workload("edits", changing.edits, _one("edits/s, 32 in flight, among {records} records"), _OURS, records=100_000),
    Workload("streams", changing.streams, _one("pieces/s of {count} open streams, 32 in flight"), _OURS, count=50),
    Workload(
        "fetch",
        history.fetch,
        _one("ms to fetch 10 ids among {records} records", _FETCH, key="median_ms"),
        records=100_000,
    ),
    Workload(
        "join",
        history.join,
        _one("ms to leave and join a group of {records} records", key="median_ms"),
        records=100_000,
    ),
    Workload(
        "old-page",
        history.old_page,
        _one("ms to fetch a page of 100 messages anywhere in {records} records", limit(1), key="median_ms"),
        _OURS,
        records=1_000_000,
    ),
    Workload(
        "restart",
        history.restart,
        (
            Row("s from launch to the first join, on {records} records", "clean_seconds", (_NEARLY_EMPTY,)),
            Row("the same after `kill -9` under load", "killed_seconds", (_NEARLY_EMPTY,)),
            Row("MB resident at most, until then", "peak_mb", (limit(150),)),
        ),
        records=1_000_000,
        patience=3,
    ),
    Workload(
        "reindex",
        history.reindex,
        (
            Row("s from launch to the first join, on {records} records with no index", "seconds", (_JSON_PASSES,)),
            Row("MB resident at most, until then", "resident_mb", (limit(150),)),
        ),
        _OURS,
        records=1_000_000,
    ),
    Workload(
        "migration",
        history.start,
        _one("s from launch to the first join, migrating {records} records", key="seconds"),
        _OURS,
        records=100_000,
        published_log=True,
    ),
    Workload("first-start", history.start, _one("s from launch to the first join, with no log", key="seconds")),
    Workload(
        "connections",
        connecting.connections,
        (Row("s for {count} to sign in", "seconds", (times(1, "node"),)), _KB_EACH),
        SIDES,
        count=5_000,
    ),
    Workload(
        "catch-up",
        catching_up.catch_up,
        (
            Row("messages/s to a fast reader, from {records} records", "rate", (limit(100_000),)),
            Row("p99 ms of a live user meanwhile", "p99_ms", (limit(50),)),
        ),
        _OURS,
        records=1_000_000,
    ),
    Workload(
        "stalled-reader",
        catching_up.stalled_reader,
        _one("MB added by one over {records} records", limit(50), key="added_mb"),
        _OURS,
        records=1_000_000,
    ),
    Workload(
        "neighbours",
        neighbours.bad_neighbours,
        (
            Row("p50 ms of a bystander beside every abuse at once, among {count} groups", "median_ms"),
            Row("p99 ms of the same", "p99_ms", (limit(50),)),
            Row("MB resident at most", "peak_mb", (limit(neighbours.MEMORY_CAP_MB),)),
            Row("culprits that the operator's log does not name", "unnamed", (limit(0),)),
        ),
        _OURS,
        count=neighbours.GROUPS,
        keeps_allowance=True,
        patience=3,
        note="The abuses are in `benchmarks/programs/abusers.py`, and each run's progress line says whom the log "
        "named. On Linux the hub is capped at 1 GB. A stale ntfy token is left out, since the default server is "
        "ntfy.sh.",
    ),
    Workload(
        "full-room",
        full_room.full_room,
        (
            Row(
                "s to the slowest reply, as {count} people each send 3 commands in 10 s", "slowest_seconds", (limit(2),)
            ),
            Row("replies missing 10 s later", "missing", (limit(0),)),
        ),
        count=full_room.PEOPLE,
        keeps_allowance=True,
        compares_clients=True,
        note="Each SDK's own example echo bot, on our server, beside one user who sends `@echo help` in a tight loop.",
    ),
    Workload(
        "sdk-send",
        sdk.send,
        _one("send_message/s until echoed, 32 in flight", times(2, "published")),
        compares_clients=True,
        note="Both SDKs run the same program against our server.",
    ),
    Workload(
        "sdk-rpc",
        sdk.call_rpc,
        _one("call_rpc/s, 32 in flight", times(2, "published")),
        compares_clients=True,
        note="As `sdk-send`.",
    ),
    Workload(
        "sdk-relabel",
        sdk.relabel,
        _one("messages/s that a bot labels from the start of {records} records", limit(5_000)),
        _OURS,
        records=30_000,
    ),
    Workload(
        "trace",
        commands.trace,
        _one("s for `meadows log trace` to find a request among {records} records", limit(2), key="seconds"),
        _OURS,
        records=1_000_000,
    ),
    Workload(
        "erase",
        upkeep.erase,
        (
            Row("s for a running hub to erase a message among {records} records", "seconds"),
            Row("p99 ms of a user in another group meanwhile", "p99_ms"),
        ),
        _OURS,
        records=100_000,
    ),
    Workload(
        "log-erase",
        upkeep.log_erase,
        _one("s for `meadows log erase` of a message among {records} records", key="seconds"),
        _OURS,
        records=100_000,
    ),
    Workload(
        "backup",
        upkeep.backup,
        (
            Row("s for the first `meadows backup` of {records} records, beside the hub", "seconds"),
            Row("ms for the next, after 100 more messages", "median_ms"),
        ),
        _OURS,
        records=100_000,
    ),
    Workload(
        "search",
        searching.search,
        (
            Row("p95 ms for the first page of a search in {records} records", "p95_ms", (limit(50),)),
            *(
                row
                for key, kind in _QUESTIONS.items()
                for row in (
                    Row(f"the same for {kind}", f"{key}_ms", (limit(50),)),
                    Row("ms for the first of those with `grep` and `jq`", f"{key}_shell_ms"),
                )
            ),
            Row("ms for that with `meadows log search`", "offline_ms"),
            Row("s from launch with no index until searches are complete", "seconds"),
            Row("ms at most until a message is found, at 1,000 messages/s", "findable_ms", (limit(1_000),)),
        ),
        _OURS,
        records=1_000_000,
        alerts_log=True,
        patience=10,
        note="A page is 50 hits, and the hub must give the same as `grep`, `jq` and `meadows log search`. The files "
        "are in the system's cache. The questions are in `benchmarks/workloads/searching.py`.",
    ),
    Workload(
        "cli",
        commands.start_up,
        tuple(Row(f"ms for `meadows {name}`", f"{name.strip('-')}_ms") for name in ("--help", "token", "send")),
        _OURS,
    ),
    Workload(
        "cluster-messages",
        cluster.messages,
        _one("`messages` over 3 hubs", share_of(0.5, "messages"), times(2, "node")),
        _WITH_NODE,
        hubs=3,
        note="Node has its official Postgres adapter, which keeps no log and no order, so its deliveries are only "
        "counted. In each `cluster-` workload, CPU is one hub's.",
    ),
    Workload(
        "cluster-crossing",
        cluster.crossing,
        _one("p50 ms from a sender on one of 3 hubs to a reader on another", limit(3), key="median_ms"),
        _WITH_NODE,
        hubs=3,
    ),
    Workload(
        "cluster-deliveries",
        cluster.deliveries,
        _one("deliveries/s: room of {count} over 3 hubs, 32 in flight", times(2, "node")),
        _WITH_NODE,
        count=1_200,
        hubs=3,
    ),
    Workload(
        "cluster-room",
        cluster.room_shares,
        tuple(map(_room_share, (1, 2, 3))),
        _WITH_NODE,
        count=1_200,
        hubs=3,
        patience=5,
    ),
    Workload(
        "cluster-kill",
        cluster.kill,
        (
            Row("s that writes pause when the hub that has the turn is killed", "pause_seconds", (limit(1),)),
            Row("s until its SDK client has written on another", "back_seconds", (limit(3),)),
        ),
        _OURS,
        hubs=3,
    ),
    Workload(
        "cluster-freeze",
        cluster.freeze,
        _one("s that writes pause when the hub that has the turn is frozen", limit(5), key="pause_seconds"),
        _OURS,
        hubs=3,
    ),
]

CROWD = Workload(
    "crowd",
    connecting.crowd,
    (
        Row("connections held at once, of {count}", "held", (limit(100_000),)),
        Row("s for those to sign in", "seconds"),
        _KB_EACH,
        Row("ms until one message has reached them all", "reached_ms"),
    ),
    _OURS,
    count=100_000,
    patience=10,
    note="It opens no more than the hard limit on open files allows (`ulimit -Hn`). They come from 127.0.0.1 to "
    "127.0.0.10, which macOS has only as aliases of `lo0`.",
)


def ten_times(workload: Workload) -> Workload:
    """At ten times the size, a pass over the log may take ten times as long, and nothing else may cost more."""
    has_rules = workload.name in _MATCHING

    def scaled(row: Row) -> Row:
        factor = 10 if row.key == "seconds" else 1
        factor_with_noise = factor * _AS_FAST if row.more_is_better else factor / _AS_FAST
        text = f"{'linear' if factor > 1 else 'flat'} from `{workload.name}`"
        relative = Target(text, lambda median: factor_with_noise * median(workload=workload.name))
        if has_rules:
            relative = share_of(0.8, workload.name)
        # Tail latencies, memory and restarts have limits that hold at any size.
        return replace(row, targets=(relative,)) if row.key in ("rate", "median_ms", "seconds") else row

    return replace(
        workload,
        name=f"{workload.name}-x10",
        run=partial(workload.run, growth=10) if has_rules else workload.run,
        rows=tuple(map(scaled, workload.rows)),
        sides=_OURS,
        records=workload.records * 10,
        count=workload.count * 10,
        patience=max(10, 3 * workload.patience),
        note="The added rules match nothing, so a message has as many matches as before." if has_rules else "",
    )


_MATCHING = ("metadata", "new-labels", "patterns")
_GROWING = ("private-messages", "deliveries", "private-deliveries", "streams", "subscriptions", *_MATCHING)

TEN_TIMES = [ten_times(workload) for workload in WORKLOADS if workload.records or workload.name in _GROWING]
