"""`meadows backup`: bring a copy of a messages directory up to date, while a hub may be writing to it.

A log that has only grown is appended to, so a run writes what is new. Unlike `cp -a`, it also follows a group into
the archive and a file that was rewritten. It never lets a log that has vanished, shrunk, been damaged or
been replaced take its copy with it.
"""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path

from meadows.events.copies import deleted_twin, opening_of
from meadows.events.disk import Disk
from meadows.events.layout import Layout, free_path
from meadows.events.loading import chunks_of, last_record
from meadows.events.locking import exclusive
from meadows.events.records import decode
from meadows.protocol import Refusal

_MARKER = ".backup"


@dataclass
class BackupReport:
    logs: int = 0
    written_bytes: int = 0
    warnings: list[str] = field(default_factory=list)


def back_up(source: Layout, folder: Path) -> BackupReport:
    target, report = Layout(folder), BackupReport()
    _check_target(source, folder)
    with closing(Disk()) as disk:
        disk.make_directory(folder, 0o700)
        (folder / _MARKER).touch()
        with exclusive(target):
            # Positions go first, so that none is ahead of its log. Archives go last, so that none is missed.
            for list_logs in (Layout.private_logs, Layout.group_logs, Layout.archives):
                for path in list_logs(source):
                    _copy(path, folder / path.relative_to(source.root), source, target, disk, report)
            for copy in target.group_logs():
                if deleted_twin(target, copy):
                    copy.unlink()
                elif not source.group_log(copy.stem).exists():
                    report.warnings.append(f"{copy.name} is gone from {source.root}, with no archive. Its copy stays.")
            disk.sync_directory(folder)
    return report


def _check_target(source: Layout, folder: Path) -> None:
    if folder.resolve().is_relative_to(source.root.resolve()):
        raise Refusal("invalid_backup", f"{folder} is within the folder of the logs. Name one outside it.")
    if Layout(folder).index.exists():
        raise Refusal("invalid_backup", f"A hub has run on {folder}, so its logs have their own history. Name another.")
    if folder.exists() and not (folder / _MARKER).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal("invalid_backup", f"{folder} holds something else. Name an empty folder or an earlier backup.")


def _copy(path: Path, copy: Path, source: Layout, target: Layout, disk: Disk, report: BackupReport) -> None:
    try:
        file = path.open("rb")
    except FileNotFoundError:  # The group has just been deleted, and is copied as an archive.
        return
    with file:
        report.logs += 1
        status, before = os.fstat(file.fileno()), copy.stat() if copy.exists() else None
        if before and (before.st_size, before.st_mtime_ns) == (status.st_size, status.st_mtime_ns):
            return
        end, last = last_record(file, status.st_size)
        if before and before.st_size <= end and _begins_with(file, copy, before.st_size):
            for chunk in _chunks(file, before.st_size, end):
                disk.append(copy, chunk)
            report.written_bytes += end - before.st_size
        else:
            if before and (loss := _loss(path, copy, source, last.seq if last else 0)):
                folder = target.private if copy.parent == target.private else target.originals
                disk.make_directory(folder, 0o700)
                disk.rename(copy, kept := free_path(folder / f"{copy.name}.earlier"))
                report.warnings.append(f"{path.name} {loss} since the last backup. That copy is kept in {kept}.")
            disk.make_directory(copy.parent, 0o700)
            disk.create(copy, _chunks(file, 0, end))
            report.written_bytes += end
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))


def _loss(path: Path, copy: Path, source: Layout, last_seq: int) -> str:
    """Why the copy must be kept before it is replaced. It is empty if nothing is lost, as after an erasure."""
    earlier, now = opening_of(copy), opening_of(path)
    # The hub writes some private streams anew, with a later opening.
    is_rewritten = path.parent == source.private and earlier and now and now[0] > earlier[0]
    if earlier != now and not is_rewritten:
        return (
            "" if any(earlier == opening_of(each) for each in source.archives(path.stem)) else "has become another log"
        )
    if last_seq < _last_seq_of(copy):
        return "has lost records"
    return "" if _is_whole(path, last_seq) else "has been damaged"


def _is_whole(path: Path, last_seq: int) -> bool:
    seq = None
    with path.open("rb") as file:
        for line in filter(bytes.strip, file):
            try:
                earlier, seq = seq, decode(line.removeprefix(BOM_UTF8)).seq
            except ValueError:
                return False
            if earlier not in (None, seq - 1):
                return False
            if seq == last_seq:
                break
    return True


def _last_seq_of(path: Path) -> int:
    with path.open("rb") as file:
        last = last_record(file, path.stat().st_size)[1]
    return last.seq if last else 0


def _begins_with(file: BufferedReader, copy: Path, size: int) -> bool:
    file.seek(0)
    return all(file.read(len(chunk)) == chunk for chunk in chunks_of(copy, 0, size))


def _chunks(file: BufferedReader, start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    while chunk := file.read(min(end - file.tell(), 1 << 24)):
        yield chunk
