"""Carrying an order out, over every file in the directory that can hold a message's text."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from meadows.erasure.scanning import Edit, Json, Line, all_lines_in, parsed, rewrite
from meadows.erasure.scrubbing import Scrubber
from meadows.erasure.targets import Derived, Targets, find_targets
from meadows.events.clock import Clock
from meadows.events.disk import Disk, draft_of
from meadows.events.layout import Layout
from meadows.events.loading import last_record
from meadows.events.records import ErasureOrdered, EventRecord, GroupDeleted, MessageRemoved, ReactionRemoved, encode
from meadows.protocol.refusal import Refusal, shown


@dataclass
class Erased:
    messages: int
    derived: list[Derived]
    forgetful_bots: set[str] = field(default_factory=set)
    """The bots that have lost some of their memory, and must load it again."""

    @classmethod
    def of(cls, targets: Targets) -> "Erased":
        return cls(
            len(targets.ids),
            targets.derived,
            {bot for _, bot, _ in targets.memory} | targets.copies.bots | {targets.user_id or ""},
        )

    def check_found(self, order: ErasureOrdered) -> None:
        if order.message_id and not self.messages:
            raise Refusal("unknown_message", f"No log has a message {shown(order.message_id)}. Check the id.")


def erase(layout: Layout, order: ErasureOrdered, disk: Disk | None) -> Erased:
    """With no disk, nothing is written."""
    live = layout.group_logs()
    logs = [*live, *layout.archives()]
    targets = find_targets(logs, order)
    result = Erased.of(targets)
    if disk is None or not (targets.ids or targets.user_id):
        return result
    scrubber = Scrubber(targets)
    # The kept files go first: they are recognised by the text, which a second run would no longer find in the logs.
    scrub_beside_logs(layout, scrubber, disk)
    for path in logs:
        suspects = list(scrubber.suspects.lines_in(path))
        edits = _edits(suspects, path, scrubber, is_log=True)
        if path in live:
            edits += _appending(path, removals_due(suspects, targets, order))
        if edits:
            rewrite(path, edits, disk)
    return result


def scrub_beside_logs(layout: Layout, scrubber: Scrubber, disk: Disk) -> None:
    """Scrubs every file but the logs: the search index, originals, torn lines, and drafts that a kill left."""
    layout.remove_search_index()
    bookmark = (layout.cluster_position, draft_of(layout.cluster_position))  # The draft comes and goes meanwhile.
    spared = {*layout.group_logs(), *layout.archives(), layout.lock, *bookmark}
    for path in [each for each in layout.root.rglob("*") if each.is_file() and not each.is_symlink()]:
        if path in spared or path.parent == layout.private or path.is_relative_to(layout.index):
            continue
        if edits := _edits(all_lines_in(path), path, scrubber, is_log=False):
            rewrite(path, edits, disk)


def _edits(lines: Iterable[Line], path: Path, scrubber: Scrubber, *, is_log: bool) -> list[Edit]:
    group_id = path.name.lstrip(".").partition(".")[0]
    scrubbed = ((line, scrubber.line(line.text, group_id, is_log=is_log)) for line in lines)
    return [Edit(line.start, line.start + len(line.text), text) for line, text in scrubbed if text is not line.text]


def removals_due(suspects: Iterable[Line], targets: Targets, order: ErasureOrdered) -> list[EventRecord]:
    """A removal for each erased message and reaction that still stood, so that clients drop them too."""
    due: dict[str, EventRecord] = {}
    timestamp = Clock().now()
    for record in filter(None, (parsed(line.text) for line in suspects)):
        if "event" in record:
            if record["event"] in ("message_removed", "reaction_removed"):
                due.pop(record.get("reaction_id") or record["message_id"], None)
        elif record.get("id") in targets.ids:
            due[record["id"]] = MessageRemoved(timestamp=timestamp, message_id=record["id"], removed_by=order.erased_by)
        elif record.get("type") == "reaction" and record.get("user_id") == targets.user_id:
            due[record["id"]] = _taking_back(record, timestamp, order)
    return list(due.values())


def _appending(path: Path, due: list[EventRecord]) -> list[Edit]:
    with path.open("rb") as file:
        end, last = last_record(file, path.stat().st_size) if due else (0, None)
        if last is None or isinstance(last, GroupDeleted):
            return []
        file.seek(end - 1)
        lines = [] if file.read(1) == b"\n" else [b""]
    for seq, removal in enumerate(due, last.seq + 1):
        removal.seq = seq
        lines.append(encode(removal))
    return [Edit(end, end, b"\n".join([*lines, b""]))]


def _taking_back(reaction: Json, timestamp: str, order: ErasureOrdered) -> ReactionRemoved:
    return ReactionRemoved(
        timestamp=timestamp,
        reaction_id=reaction["id"],
        target_message_id=reaction["target_message_id"],
        emoji="",
        user_id=reaction["user_id"],
        removed_by=order.erased_by,
    )
