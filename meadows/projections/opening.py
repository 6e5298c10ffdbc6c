"""Start-up is a fold: from a directory of logs to the state."""

import logging
from itertools import chain

from meadows.events.disk import Disk
from meadows.events.layout import Layout
from meadows.events.loading import Damaged, Progress, load
from meadows.events.records import GroupCreated
from meadows.projections.group import Group
from meadows.projections.state import State

logger = logging.getLogger("meadows")


def fold_directory(layout: Layout, disk: Disk, progress: Progress = lambda size: None) -> State:
    """A damaged group is put out of service. A damaged private stream raises: it may hide a revocation."""
    state = State(layout, disk)
    state.archived_seqs = layout.archived_seqs()
    for register in state.registers:
        if register.stream.path.exists():
            for record in chain.from_iterable(load(register.stream, progress)):
                register.fold(record)
    for path in layout.group_logs():
        group = state.unborn_group(path.stem)
        try:
            _fold_group(group, progress)
        except Damaged as damage:
            logger.error("%s", damage)
            state.withdraw(group)
            state.damaged[group.id] = str(damage)
    return state


def archive(state: State, group: Group) -> None:
    """Move a deleted group's log aside, which frees its name. May be repeated after a failure."""
    stream, disk = group.stream, state.disk
    if stream.path.exists():
        disk.make_directory(state.layout.archive)
        disk.rename(stream.path, state.layout.free_archive_path(group.id, stream.last_seq))
    state.archived_seqs[group.id] = max(stream.last_seq, state.archived_seqs.get(group.id, 0))
    state.withdraw(group)


def _fold_group(group: Group, progress: Progress) -> None:
    records, fold = chain.from_iterable(load(group.stream, progress)), group.fold
    if not isinstance(first := next(records), GroupCreated):
        raise Damaged(group.stream.path, 1, "it does not begin with group_created")
    fold(first)
    for record in records:
        fold(record)
