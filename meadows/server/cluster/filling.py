"""From the database into files that no hub is serving: at a start, and for the logs that an erasure has changed.

`cluster.json` names a commit that the files hold whole and synced, and how long each log was then. The files may go
further, so what they have beyond that is compared with the later commits, and only what they lack is written. Nothing
is ever cut off.
"""

import asyncio
import logging
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

import msgspec

from meadows.erasure.erasing import scrub_beside_logs
from meadows.erasure.scrubbing import Scrubber
from meadows.erasure.targets import find_targets
from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.loading import chunks_of, first_line, last_record
from meadows.events.records import decode
from meadows.protocol import Refusal
from meadows.server.cluster.commits import Commit, Lines, Scrubbed, disagreement
from meadows.server.cluster.database import Database, Position

logger = logging.getLogger("meadows")

_PRIVATE = "private/"
_REPORT_SECONDS = 1


class Bookmark(msgspec.Struct):
    cluster: str
    position: Position = Position()
    logs: dict[str, tuple[int, int]] = {}
    """For each log that is not archived, the seq that its file begins with, and its size."""

    @classmethod
    def read(cls, layout: Layout) -> "Bookmark | None":
        try:
            return msgspec.json.decode(layout.cluster_position.read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError):  # All of the files are then compared.
            return None

    def write(self, layout: Layout, disk: Disk) -> None:
        disk.create(layout.cluster_position, [msgspec.json.encode(self)])


def name_of(layout: Layout, path: Path) -> str:
    return _PRIVATE + path.stem if path.parent == layout.private else path.name.partition(".")[0]


def path_of(layout: Layout, log: str) -> Path:
    return layout.root / f"{log}.jsonl"


def opening_seq_of(path: Path) -> int:
    try:
        return decode(first_line(path)).seq
    except ValueError:
        raise disagreement(f"{path.name} does not begin with a record") from None


async def fill(database: Database, layout: Layout, disk: Disk, cluster_id: str) -> Bookmark:
    """Raises Refusal if the files hold anything that the database does not."""
    bookmark, head = Bookmark.read(layout) or Bookmark(cluster_id), await database.head()
    if not head and (layout.group_logs() or layout.archives()):
        raise Refusal(
            "not_imported",
            f"The database is empty and {layout.root} is not. Check MEADOWS_DATABASE_URL, or move these logs into the "
            "database with `meadows cluster import`.",
        )
    if is_foreign := bookmark.cluster != cluster_id:  # The same logs may have been imported anew.
        bookmark = Bookmark(cluster_id)
    await database.commits_after(bookmark.position)
    erasures = await database.erasures_after(started_from := bookmark.position.number)
    erased = {log for each in erasures for log in each.logs} if layout.group_logs() else set()
    filler, refusal = _Filler(layout, disk, bookmark, lambda log: log not in erased), None
    try:
        await filler.run(database, head := await database.head())
        if erased:
            bookmark.logs |= await stage(database, layout, erased, head)
            swap_in(layout, disk, erasures)
        filler.check_nothing_is_left()
    except Refusal as found:
        refusal = found
    if len(await database.erasures_after(started_from)) > len(erasures):  # Rows changed while they were being read.
        return await fill(database, layout, disk, cluster_id)
    if refusal and is_foreign:
        raise Refusal(
            "files_disagree",
            f"{layout.root} belongs to another cluster than this database's. Check MEADOWS_DATABASE_URL. To join this "
            "one, start the hub on an empty folder.",
        )
    if refusal:
        raise refusal
    bookmark.write(layout, disk)
    return bookmark


async def stage(database: Database, layout: Layout, logs: Collection[str], through: int) -> dict[str, tuple[int, int]]:
    """Writes these logs whole into a folder of their own, from which `swap_in` takes them."""
    staging, bookmark = _staging(layout), Bookmark("")
    shutil.rmtree(staging.root, ignore_errors=True)
    with closing(Disk()) as disk:
        disk.make_directory(layout.index, 0o700)
        disk.make_directory(staging.root, 0o700)
        await _Filler(staging, disk, bookmark, logs.__contains__).run(database, through)
    return {log: bookmark.logs.get(log, (0, 0)) for log in logs}


def swap_in(layout: Layout, disk: Disk, erasures: list[Scrubbed]) -> None:
    staging = _staging(layout)
    for erasure in erasures:  # The text that is still in the logs is what finds its copies beside them.
        targets = find_targets([*layout.group_logs(), *layout.archives()], erasure.order)
        scrub_beside_logs(layout, Scrubber(targets), disk)
    for staged in [*staging.archives(), *staging.group_logs()]:
        target = layout.root / staged.relative_to(staging.root)
        live = layout.group_log(name_of(staging, staged))
        if live.exists() and opening_seq_of(live) == opening_seq_of(staged):
            if _last_seq_of(live) > _last_seq_of(staged):
                raise disagreement(f"{live.name} has records that the database lacks")
            disk.make_directory(target.parent)
            disk.rename(live, target)
        disk.make_directory(target.parent)
        disk.forget(target)
        disk.rename(staged, target)
    shutil.rmtree(staging.root)


def _staging(layout: Layout) -> Layout:
    return Layout(layout.index / "staging")


def _last_seq_of(path: Path) -> int:
    with path.open("rb") as file:
        last = last_record(file, path.stat().st_size)[1]
    return last.seq if last else 0


def _is_remnant(held: bytes, data: bytes) -> bool:
    """A power cut can leave zeros in place of bytes that were not synced. No record holds one."""
    return data.startswith(held) or all(own in (0, due) for own, due in zip(held, data, strict=False))


class _Filler:
    def __init__(self, layout: Layout, disk: Disk, bookmark: Bookmark, is_wanted: Callable[[str], bool]) -> None:
        self._layout = layout
        self._disk = disk
        self._bookmark = bookmark
        self._is_wanted = is_wanted
        self._archives: dict[str, dict[int, Path]] = {}
        """By log, and by the seq that each begins with."""

    async def run(self, database: Database, through: int) -> None:
        bookmark, reported = self._bookmark, time.monotonic()
        while bookmark.position.number < through:
            commits = [
                each for each in (await database.commits_after(bookmark.position)).commits if each.number <= through
            ]
            await asyncio.to_thread(self._write, commits)
            bookmark.position = Position(commits[-1].number, commits[-1].mark)
            if (now := time.monotonic()) > reported + _REPORT_SECONDS:
                reported = now
                logger.info("Filling the logs from the database: commit %d of %d", commits[-1].number, through)

    def check_nothing_is_left(self) -> None:
        for path in [*self._layout.group_logs(), *self._layout.private_logs()]:
            if self._bookmark.logs.get(name_of(self._layout, path)) != (opening_seq_of(path), path.stat().st_size):
                raise disagreement(f"{path.name} has records that the database lacks")
        for log, (_, size) in self._bookmark.logs.items():
            if size and not path_of(self._layout, log).exists():
                raise disagreement(f"{log}.jsonl is gone")

    def _write(self, commits: list[Commit]) -> None:
        """Each file gets one write for all of these."""
        runs: dict[str, list[list[Lines]]] = {}
        for item in (each for commit in commits for each in commit.items):
            if type(item) is Lines and self._is_wanted(item.log):
                own = runs.setdefault(item.log, [[]])
                if item.opening_seq and own[-1]:
                    own.append([])
                own[-1].append(item)
        for log, own in runs.items():
            for run in own:
                self._add(log, run[0].opening_seq, b"".join(each.data for each in run), run[-1].ends_group)

    def _add(self, log: str, begins_at: int, data: bytes, ends_group: int) -> None:
        layout, disk, live = self._layout, self._disk, path_of(self._layout, log)
        opening_seq, offset = (begins_at, 0) if begins_at else self._bookmark.logs[log]
        self._bookmark.logs[log] = (opening_seq, offset + len(data))
        if path := self._file_of(log, opening_seq):
            held = b"".join(chunks_of(path, offset, offset + len(data)))
            if path.stat().st_size < offset or not _is_remnant(held, data):
                raise disagreement(f"{path.name} has other records")
            if b"\0" in held:
                disk.overwrite(path, offset, data[: len(held)])
            disk.append(path, data[len(held) :])  # Even if that is nothing, since what it held may not be synced.
        elif log.startswith(_PRIVATE) and live.exists() and opening_seq_of(live) > opening_seq:
            return  # It has been written anew since.
        elif offset or (live.exists() and not log.startswith(_PRIVATE)):
            raise disagreement(f"{live.name} is missing or is another group's")
        else:
            disk.make_directory(live.parent, 0o700)
            disk.forget(live)
            disk.create(path := live, [data])
        if ends_group:
            del self._bookmark.logs[log]
            if path == live:
                disk.make_directory(layout.archive)
                disk.rename(live, archived := layout.free_archive_path(log, ends_group))
                self._archives_of(log)[opening_seq] = archived

    def _file_of(self, log: str, opening_seq: int) -> Path | None:
        if (live := path_of(self._layout, log)).exists() and opening_seq_of(live) == opening_seq:
            return live
        return None if log.startswith(_PRIVATE) else self._archives_of(log).get(opening_seq)

    def _archives_of(self, log: str) -> dict[int, Path]:
        if log not in self._archives:
            self._archives[log] = {opening_seq_of(each): each for each in reversed(self._layout.archives(log))}
        return self._archives[log]
