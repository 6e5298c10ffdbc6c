"""`meadows cluster import`: a directory's logs into an empty database, byte for byte."""

import secrets
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from meadows.events.disk import Disk
from meadows.events.layout import ARCHIVE_NAME, Layout
from meadows.events.loading import load
from meadows.events.locking import exclusive
from meadows.events.migrating import migrate
from meadows.events.records import GroupDeleted
from meadows.events.stream import Stream
from meadows.protocol import Refusal
from meadows.server.cluster.commits import Commit, Lines
from meadows.server.cluster.database import Database, Position
from meadows.server.cluster.filling import Bookmark, name_of, opening_seq_of

_COMMIT_BYTES = 1_000_000


async def import_logs(layout: Layout, url: str, key: bytes) -> int:
    """All or nothing. Returns the number of bytes."""
    with exclusive(layout), closing(Disk()) as disk, closing(await Database.connect(url, may_idle=True)) as database:
        disk.make_directory(layout.private, 0o700)
        migrate(layout, disk, lambda size: None)
        bookmark, size = Bookmark(await database.enrol(key)), 0
        await database.commits_after(Position(), take_turn=True)
        if await database.head():
            raise Refusal("not_empty", "The database holds a cluster's logs already. Name an empty one.")
        archives = sorted(layout.archives(), key=_last_seq_in_name)
        async with database.transaction():
            for path in [*archives, *layout.group_logs(), *layout.private_logs()]:
                for lines in _pieces(layout, disk, path):
                    commit = Commit(bookmark.position.number + 1, secrets.randbits(63), "import", 0, [lines])
                    await database.end_turn(commit)
                    bookmark.position, size = Position(commit.number, commit.mark), size + len(lines.data)
                if path not in archives:
                    bookmark.logs[lines.log] = (opening_seq_of(path), path.stat().st_size)
                    if lines.ends_group:  # A crash came between its deletion and its archiving.
                        del bookmark.logs[lines.log]
                        disk.make_directory(layout.archive)
                        disk.rename(path, layout.free_archive_path(lines.log, lines.ends_group))
        bookmark.write(layout, disk)
        return size


def _pieces(layout: Layout, disk: Disk, path: Path) -> Iterator[Lines]:
    """Raises Damaged. Loading the log first also sets a torn last line aside."""
    stream, last = Stream(disk, path), None
    for batch in load(stream, lambda size: None):
        last = batch[-1][0]
    opening_seq = opening_seq_of(path)
    is_over = isinstance(last, GroupDeleted) or path.parent == layout.archive
    with path.open("rb") as file:
        while data := file.read(_COMMIT_BYTES) + file.readline():
            ends_group = stream.last_seq if is_over and file.tell() == stream.synced_bytes else 0
            yield Lines(name_of(layout, path), opening_seq, data, ends_group)
            opening_seq = 0


def _last_seq_in_name(path: Path) -> int:
    return int(named[2]) if (named := ARCHIVE_NAME.fullmatch(path.name)) else 0
