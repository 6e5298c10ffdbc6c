"""`meadows log repair`. The damaged file is copied first, and the mended one then takes its place in one rename."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from meadows.audit.logs import LogFile, format_problem, group_logs
from meadows.audit.planning import NeedsAPerson, Plan
from meadows.audit.verifying import REPAIR_PREFIX, REPAIRABLE, Verifier, seq_range
from meadows.erasure.owners import give_to_owner
from meadows.events.clock import Clock
from meadows.events.disk import Disk
from meadows.events.layout import Layout, free_path
from meadows.events.loading import chunks_of
from meadows.events.records import FORMAT, GroupCreated, GroupDeleted, Record, SetAside, StreamOpened, decode, encode
from meadows.protocol.text import printable

_LOSS_MEANS = {
    "": "A lost removal, edit, closing of a form or change of members is undone, and must be made again.",
    "revocations": "WARNING: a lost revocation must be made again. Until then the revoked tokens work.",
    "invites": "A name whose invite was lost may need a moderator to issue it again.",
    "hooks": "WARNING: a hook whose deletion was lost works again. Look at `meadows hook list`.",
    "services": "Between bots that offer one service, another may now be chosen.",
    "erasures": "An erasure that was cut short may not be finished. Run it again.",
    "positions": "A durable subscription may get some records again, or may have to be registered again.",
    "reads": "Some messages that were read may be counted as unread again.",
    "notifications": "Someone may be back at earlier notification settings, and must save them again.",
}


class Repair(Struct):
    file: str
    notes: list[str] = []
    lost: list[tuple[int, int]] = []
    """The first and last seq of each stretch that `set_aside` records now hold."""
    warning: str | None = None
    original: str | None = None
    failure: str | None = None
    """Why the file was left as it was."""

    def text_lines(self) -> Iterator[str]:
        if self.failure:
            yield printable(f"{self.file} was not repaired: it {self.failure}")
            return
        lost = [f"lost {seq_range(*each)}; set_aside holds the place" for each in self.lost]
        kept = self.original and f"the damaged file is kept as {self.original}"
        yield printable(f"{self.file}: {'repaired' if self.original else 'would be repaired'}")
        yield from (f"  {printable(line)}" for line in (*self.notes, *lost, kept, self.warning) if line)


def repair(layout: Layout, log: LogFile, disk: Disk | None) -> Repair | None:
    """None if the log is whole. With no disk, nothing is written. The caller holds the directory's lock."""
    report = Repair(str(log.path))
    try:
        if problem := format_problem(log):
            raise NeedsAPerson(problem)
        if not any(each.kind in (*REPAIRABLE, "unreadable") for each in Verifier(layout, log, {}).findings()):
            return None
        plan = Plan(log, _due_first_seq(layout, log))
        report.notes = plan.notes
        lines = list(_mended_lines(log, plan, report))
        if disk:
            report.original = str(_replace(layout, log, iter(lines), disk))
    except NeedsAPerson as problem:
        return Repair(report.file, failure=str(problem))
    except OSError as failure:
        remedy = "Check permissions and free space: a repair needs twice the file's size."
        return Repair(report.file, failure=f"could not be read or written ({failure.strerror or failure}). {remedy}")
    if report.lost:
        report.warning = _LOSS_MEANS.get(log.path.stem if log.is_private else "")
    return report


def _due_first_seq(layout: Layout, log: LogFile) -> int:
    """A group that was made again continues the count of the one before it."""
    ends = [each.archived_at for each in group_logs(layout, log.group_id)]
    return max((end for end in ends if not log.archived_at or end < log.archived_at), default=0) + 1


def _mended_lines(log: LogFile, plan: Plan, report: Repair) -> Iterator[bytes]:
    previous = plan.lines[min(plan.lines)] if plan.lines else None
    for seq in range(plan.first_seq, plan.last_seq + 1):
        if line := plan.lines.pop(seq, None):
            previous = line
            yield (msgspec.json.format(line, indent=-1) if b"\n" in line else line) + b"\n"
        else:  # A new record takes the time of the one before, so that the log stays in the order of time.
            timestamp = decode(previous).timestamp if previous else Clock().now()
            yield encode(msgspec.structs.replace(_stand_in(log, plan, seq, timestamp, report), seq=seq)) + b"\n"
    if not log.archived_at:
        yield plan.scanner.unfinished  # The server moves it to GROUP.torn, as after any crash.


def _stand_in(log: LogFile, plan: Plan, seq: int, timestamp: str, report: Repair) -> Record:
    if seq == plan.first_seq and log.is_private:
        report.notes.append("wrote the opening record again")
        return StreamOpened(timestamp=timestamp, format=FORMAT)
    if seq == plan.first_seq:
        report.notes.append("wrote the opening record again, without the group's display name, description and creator")
        return GroupCreated(timestamp=timestamp, format=FORMAT, group_id=log.group_id, name=log.group_id)
    if seq == plan.last_seq and log.archived_at:
        report.notes.append("wrote the archive's last record again, without who deleted the group")
        return GroupDeleted(timestamp=timestamp)
    first = report.lost.pop()[0] if report.lost and report.lost[-1][1] == seq - 1 else seq
    report.lost.append((first, seq))
    remains = b"".join(plan.remains.get(seq, ())).replace(b"\0", b"").decode(errors="backslashreplace")
    reason = f"{REPAIR_PREFIX}the record here was damaged or missing"
    return SetAside(timestamp=timestamp, reason=reason, original=remains.strip() or None)


def _replace(layout: Layout, log: LogFile, lines: Iterator[bytes], disk: Disk) -> Path:
    """Returns where the damaged file is kept."""
    before = log.path.stat()
    disk.make_directory(folder := layout.private if log.is_private else layout.originals)
    disk.create(kept := free_path(folder / f"{log.path.name}.damaged"), chunks_of(log.path, 0, before.st_size))
    disk.create(log.path, iter(lambda: b"".join(islice(lines, 1_000)), b""))
    give_to_owner(before, log.path, kept, folder)
    return kept
