"""`meadows log repair`. The damaged file is copied first, and the mended one then takes its place in one rename."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from io import BufferedReader
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from meadows.audit.logs import LogFile, format_problem, group_logs
from meadows.audit.planning import NeedsAPerson, Plan
from meadows.audit.surveying import Survey
from meadows.audit.verifying import REPAIR_PREFIX, seq_range
from meadows.events.clock import Clock
from meadows.events.disk import Disk
from meadows.events.layout import Layout, free_path
from meadows.events.records import FORMAT, GroupCreated, GroupDeleted, Record, SetAside, StreamOpened, decode, encode
from meadows.protocol.text import counted, printable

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
        survey = Survey(log)
        if _is_whole(survey):
            return None
        with log.path.open("rb") as file:
            plan = Plan(survey, partial(_read, file), _due_first_seq(layout, log))
            if survey.damaged_lines:
                whole, damaged = (
                    counted(survey.recovered, "whole record"),
                    counted(survey.damaged_lines, "damaged line"),
                )
                report.notes.append(f"found {whole} in {damaged}")
            report.notes += plan.notes
            chunks = _chunks(_mended_lines(survey, plan, report), file)
            if disk:
                report.original = str(_replace(layout, log, chunks, disk))
            else:
                sum(1 for _ in chunks)
    except NeedsAPerson as problem:
        return Repair(report.file, failure=str(problem))
    except OSError as failure:
        remedy = "Check permissions and free space: a repair needs twice the file's size."
        return Repair(report.file, failure=f"could not be read or written ({failure.strerror or failure}). {remedy}")
    if report.lost:
        report.warning = _LOSS_MEANS.get(log.path.stem if log.is_private else "")
    return report


def _is_whole(survey: Survey) -> bool:
    if survey.damaged_lines or len(survey.runs) != 1 or not survey.opening:
        return False
    return not survey.log.archived_at or isinstance(survey.runs[0].last, GroupDeleted)


def _due_first_seq(layout: Layout, log: LogFile) -> int:
    """A group that was made again continues the count of the one before it."""
    ends = [each.archived_at for each in group_logs(layout, log.group_id)]
    return max((end for end in ends if not log.archived_at or end < log.archived_at), default=0) + 1


def _mended_lines(survey: Survey, plan: Plan, report: Repair) -> Iterator[bytes]:
    log = survey.log
    # New records take the time of the one before, so that the log stays in the order of time.
    timestamp = survey.runs[0].first.timestamp if survey.runs else Clock().now()
    last_kept: bytes | None = None
    for seq in range(plan.first_seq, plan.last_seq + 1):
        if line := plan.bytes_at(seq):
            last_kept = line = line.strip()
            yield (msgspec.json.format(line, indent=-1) if b"\n" in line else line) + b"\n"
            continue
        if last_kept:
            timestamp, last_kept = decode(last_kept).timestamp, None
        record: Record
        if seq in plan.put_back:
            record = plan.put_back[seq]
        elif seq == plan.first_seq:
            record = _opening(survey, timestamp, report)
        elif seq == plan.last_seq and log.archived_at:
            record = GroupDeleted(timestamp=timestamp)
            report.notes.append("wrote the archive's last record again, without who deleted the group")
        else:
            remains = b"".join(plan.remains.get(seq, ())).replace(b"\0", b"").decode(errors="backslashreplace")
            reason = f"{REPAIR_PREFIX}the record here was damaged or missing"
            record = SetAside(timestamp=timestamp, reason=reason, original=remains.strip() or None)
            first = report.lost.pop()[0] if report.lost and report.lost[-1][1] == seq - 1 else seq
            report.lost.append((first, seq))
        yield encode(msgspec.structs.replace(record, seq=seq)) + b"\n"
    if not log.archived_at:
        yield survey.unfinished  # the server moves it to GROUP.torn, as after any crash


def _opening(survey: Survey, timestamp: str, report: Repair) -> Record:
    if survey.opening:
        report.notes.append("gave the opening record the seq before the first good record's")
        return survey.opening.first
    if survey.log.is_private:
        report.notes.append("wrote the opening record again")
        return StreamOpened(timestamp=timestamp, format=FORMAT)
    report.notes.append("wrote the opening record again, without the group's display name, description and creator")
    return GroupCreated(timestamp=timestamp, format=FORMAT, group_id=survey.log.group_id, name=survey.log.group_id)


def _read(file: BufferedReader, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


def _chunks(lines: Iterator[bytes], source: BufferedReader) -> Iterator[bytes]:
    while batch := list(islice(lines, 1_000)):
        yield b"".join(batch)
    source.close()  # Windows does not replace a file that is open


def _replace(layout: Layout, log: LogFile, chunks: Iterable[bytes], disk: Disk) -> Path:
    """Returns where the damaged file is kept."""
    before = log.path.stat()
    folder = layout.private if log.is_private else layout.originals
    is_new_folder = not folder.is_dir()
    disk.make_directory(folder)
    kept = free_path(folder / f"{log.path.name}.damaged")
    with log.path.open("rb") as file:
        disk.create(kept, iter(partial(file.read, 1 << 20), b""))
    disk.create(log.path, chunks)
    if sys.platform != "win32" and os.geteuid() == 0:  # under sudo, the server must still own its files
        for path in (log.path, kept, *[folder] * is_new_folder):
            os.chown(path, before.st_uid, before.st_gid)
    return kept
