"""`meadows log erase`: an erasure with no hub running."""

from contextlib import closing

from meadows.erasure import STREAM_NAME
from meadows.erasure.erasing import Erased, erase
from meadows.erasure.owners import give_to_owner
from meadows.events.clock import Clock
from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.loading import load
from meadows.events.locking import exclusive
from meadows.events.migrating import migrate
from meadows.events.records import FORMAT, ErasureFinished, ErasureOrdered, Record, StreamOpened
from meadows.events.stream import Stream


def erase_offline(layout: Layout, order: ErasureOrdered) -> Erased:
    """The order is stored first, so that the hub finishes it if this is killed and not run again."""
    owner = next(layout.root.rglob("*.jsonl"), layout.root).stat()
    with exclusive(layout), closing(Disk()) as disk:
        disk.make_directory(layout.private, 0o700)
        migrate(layout, disk, lambda size: None)
        stream = Stream(disk, layout.private_log(STREAM_NAME))
        if stream.path.exists():
            for _ in load(stream, lambda size: None):
                pass
        else:
            _store(stream, StreamOpened(timestamp=order.timestamp, format=FORMAT))
        _store(stream, order)
        give_to_owner(owner, *(path for path in layout.root.rglob("*") if path.lstat().st_uid == 0))
        result = erase(layout, order, disk)
        _store(stream, ErasureFinished(timestamp=Clock().now(), order_seq=order.seq, erased=result.messages))
        return result


def _store(stream: Stream, record: Record) -> None:
    stream.append(record)
    stream.store(write := stream.begin_write())
    stream.finish_write(write)
