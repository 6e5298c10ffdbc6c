"""From files to projections: at the start, and again whenever a log or the index turns out to have changed.

A group is folded from where the index stops, if the index fits its log. That is known at once for a file with the
same size and time as when it was indexed. For any other the last indexed record is checked here, and all the bytes
before it by `unconfirmed`, which the caller can run beside the hub.
"""

import asyncio
import logging
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import FileIO
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec

from meadows.events.copies import deleted_twin, misnamed
from meadows.events.layout import free_path
from meadows.events.loading import Batch, Damaged, Progress, checksum_of, chunks_of, damaged_at, first_line, load
from meadows.events.records import FORMAT, GroupCreated, GroupDeleted, UnknownRecord, decode
from meadows.events.stream import LogChanged, Stream
from meadows.index import IndexDamaged
from meadows.index.ids import SEQ_MASK
from meadows.projections.group import Group, Head
from meadows.projections.registers import Register
from meadows.projections.state import Outage, State, file_version
from meadows.protocol import Message

logger = logging.getLogger("meadows")


@dataclass
class Unconfirmed:
    """A log that has changed since it was indexed, as any does that was written to before a crash."""

    stream: Stream
    head: Head

    def confirm(self, stop: threading.Event) -> None:
        """Reads all that the index covers. Raises LogChanged unless that is what it was made from."""
        with suppress(FileNotFoundError):  # The group has been deleted meanwhile.
            chunks = takewhile(lambda _: not stop.is_set(), chunks_of(self.stream.path, 0, self.head.size))
            if checksum_of(chunks) != self.head.checksum:
                raise LogChanged(self.stream)


class Opener:
    def __init__(self, state: State, progress: Progress = lambda size: None) -> None:
        self.unconfirmed: list[Unconfirmed] = []
        self._state = state
        self._progress = progress

    async def open_all(self) -> None:
        """Also the logs that were being served or were out of service, so that one that is gone is noticed."""
        state = self._state
        heads = {number: msgspec.msgpack.decode(head, type=Head) for number, head in state.index.heads.items()}
        saved = {head.group_id: (number, head) for number, head in heads.items()}
        state.index.heads = {}
        for register in state.registers:
            await self.open(register.stream.path)
        known = [*(group.stream.path for group in state.groups.values()), *state.outages]
        for path in sorted({*state.layout.group_logs(), *(path for path in known if path.parent == state.layout.root)}):
            await self.open(path, saved.get(path.stem))
        for number in heads.keys() - state.by_number.keys():
            state.index.drop(number)

    async def open(self, path: Path, saved: tuple[int, Head] | None = None) -> None:
        """Take a file up in place of whatever was folded from it before, or put it out of service."""
        state = self._state
        register = next((each for each in state.registers if each.stream.path == path), None)
        earlier = None if register else state.groups.get(path.stem)
        outage = state.outages.pop(path, None)
        served = register.stream if register else earlier and earlier.stream
        acknowledged = served.synced_seq if served else outage.acknowledged_seq if outage else 0
        old_file = state.disk.release(path)
        try:
            if not path.exists():
                if acknowledged:
                    raise _shortened(path, 0, acknowledged)
            elif register:
                self._open_register(register, acknowledged)
            else:
                await self._open_group(path, saved, acknowledged)
        except IndexDamaged:
            state.outages[path] = Outage("The log is being read again.", acknowledged, None)
            raise
        except (Damaged, OSError) as damage:
            logger.error("%s", damage)
            state.outages[path] = Outage(str(damage), acknowledged, file_version(path))
            if old_file and not os.fstat(old_file.fileno()).st_nlink:
                self._rescue(old_file, path)
        finally:
            if old_file:
                old_file.close()
            if earlier and state.groups.get(earlier.id) is earlier:
                state.withdraw(earlier)

    def _rescue(self, old_file: FileIO, path: Path) -> None:
        """The log was replaced or deleted while it was open here, so this is the last copy of it."""
        state = self._state
        folder = state.layout.originals if path.parent == state.layout.root else path.parent
        with suppress(OSError):
            state.disk.make_directory(folder)
            old_file.seek(0)
            kept = free_path(folder / f"{path.name}.replaced")
            state.disk.create(kept, iter(partial(old_file.read, 1 << 20), b""))
            logger.error("%s as the hub last wrote it is kept in %s.", path.name, kept)

    def _open_register(self, register: Register[Any, Any], acknowledged: int) -> None:
        fresh = type(register)(self._state.private_stream(register.name))
        start = 0
        for batch in load(fresh.stream, self._progress):
            for record, end in batch:
                if isinstance(record, UnknownRecord):  # It might be a revocation with a letter changed.
                    raise damaged_at(fresh.stream.path, start, "its kind of record is unknown")
                fresh.fold(record)
                start = end
        if fresh.stream.synced_seq < acknowledged:
            raise _shortened(fresh.stream.path, fresh.stream.synced_seq, acknowledged)
        vars(register).update(vars(fresh))  # In place, since the register is referred to from many sides.

    async def _open_group(self, path: Path, saved: tuple[int, Head] | None, acknowledged: int) -> None:
        state = self._state
        if archived := path.stem in state.archived_seqs and deleted_twin(state.layout, path):
            state.disk.make_directory(state.layout.originals)
            state.disk.rename(path, kept := free_path(state.layout.originals / f"{path.name}.deleted-group"))
            logger.warning("%s is an old copy of the deleted group in %s. It was moved to %s.", path, archived, kept)
            return
        if (mode := path.stat().st_mode) & 0o077:
            with suppress(PermissionError):  # The file is someone else's, who has chosen to share it.
                path.chmod(mode & 0o700)
        stream = state.group_stream(path.stem)
        group = saved and self._resume(stream, *saved)
        try:
            if not stream.modified_ns:  # It is set only for a file that is just as it was when it was indexed.
                for batch in load(stream, self._progress):
                    group = group or state.new_group(stream, _opening_in(batch, path))
                    self._check_not_a_copy(group, batch)
                    await self._fold(group, batch)
            if stream.synced_seq < acknowledged:
                raise _shortened(path, stream.synced_seq, acknowledged)
        except BaseException:
            if group:
                group.forget()
            raise
        if group:
            if earlier := state.groups.get(group.id):
                state.withdraw(earlier)
            state.admit(group)

    def _resume(self, stream: Stream, number: int, head: Head) -> Group | None:
        """The group as the index has it, unless the log shows that to be another history."""
        status = stream.path.stat()
        try:
            created = decode(first_line(stream.path))
        except ValueError:
            return None
        if not (isinstance(created, GroupCreated) and created.group_id == head.group_id):
            return None
        if created.seq != head.first_seq or status.st_size < head.size:
            return None
        group = self._state.new_group(stream, created, (number, head))
        place = group.timeline.place(head.last_seq)
        try:
            line = b"".join(chunks_of(stream.path, place.start, head.size))
            last = created if head.last_seq == created.seq else decode(line)
        except ValueError:
            last = None
        if last is None or last.seq != head.last_seq or not line.endswith(b"\n"):
            group.forget()
            return None
        group.last_timestamp, group.deleted = last.timestamp, isinstance(last, GroupDeleted)
        stream.last_seq = stream.synced_seq = head.last_seq
        stream.last_bytes = stream.synced_bytes = head.size
        stream.checksum = head.checksum
        if (status.st_size, status.st_mtime_ns) == (head.size, head.modified_ns):
            stream.recognise(status)
            self._progress(head.size)
        else:
            self.unconfirmed.append(Unconfirmed(stream, head))
        return group

    def _check_not_a_copy(self, group: Group, batch: Batch) -> None:
        """One id of each batch is enough to notice a copied log. Looking up every id would double a start."""
        message = next((record for record, _ in batch if type(record) is Message), None)
        if message and (found := self._state.find(message.id)) and found[0].id != group.id:
            raise Damaged(
                f"{group.stream.path.name} has messages that are also in {found[0].stream.path.name}, and an id must "
                "be one message's. Move the copy out of the folder."
            )

    async def _fold(self, group: Group, batch: Batch) -> None:
        fold, index = group.fold, self._state.index
        for record, end in batch:
            fold(record, end)
        if index.is_tail_full:
            await index.saved()
            index.begin_save()
        await asyncio.sleep(0)


def archive(state: State, group: Group) -> None:
    """Move a deleted group's log aside, which frees its name. May be repeated after a failure."""
    stream, disk = group.stream, state.disk
    if stream.path.exists():
        disk.make_directory(state.layout.archive)
        disk.rename(stream.path, state.layout.free_archive_path(group.id, stream.last_seq))
    state.archived_seqs[group.id] = max(stream.last_seq, state.archived_seqs.get(group.id, 0))
    state.withdraw(group)


def _opening_in(batch: Batch, path: Path) -> GroupCreated:
    if not isinstance(created := batch[0][0], GroupCreated) or created.seq > SEQ_MASK // 2:
        raise damaged_at(path, 0, "it does not begin with group_created")
    if problem := misnamed(path, created):
        raise Damaged(f"{path.name} {problem}")
    if created.format != FORMAT:
        raise Damaged(f"{path.name} has log format {created.format}, not {FORMAT}. Restart the server to convert it.")
    return created


def _shortened(path: Path, last_seq: int, acknowledged: int) -> Damaged:
    now = f"now ends at seq {last_seq}" if last_seq else "is gone"
    return Damaged(
        f"{path.name} {now}, though records up to seq {acknowledged} were acknowledged. Put the whole log back, and "
        "it is taken up again. To go on without those records, restart the server."
    )
