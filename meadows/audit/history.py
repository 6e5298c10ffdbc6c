"""The records of several logs in the order of time: those that are there, and then those that come."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby

from meadows.audit.logs import LogFile, group_logs
from meadows.audit.reading import BLOCK_BYTES, Entry, Scanner, Warn
from meadows.events.layout import Layout

_ALL_BLOCKS_BYTES = 1 << 24


class History:
    def __init__(self, layout: Layout, group_id: str | None, warn: Warn) -> None:
        self._layout = layout
        self._group_id = group_id
        self._warn = warn
        self._scanners: dict[LogFile, Scanner] = {}
        self._versions: dict[LogFile, tuple[int, int, int]] = {}
        self._last: dict[str, Entry] = {}

    def new_entries(self) -> Iterator[Entry]:
        """What no earlier call has given. Each group's records keep their own order, whatever the clock did."""
        changed = [log for log in group_logs(self._layout, self._group_id) if self._has_changed(log)]
        groups = [list(logs) for _, logs in groupby(changed, key=lambda log: log.group_id)]
        block_bytes = min(BLOCK_BYTES, _ALL_BLOCKS_BYTES // (len(groups) + 1) + 1)
        streams = [self._of_group(logs, block_bytes) for logs in groups]
        return heapq.merge(*streams, key=lambda entry: entry.record.timestamp)

    def _of_group(self, logs: list[LogFile], block_bytes: int) -> Iterator[Entry]:
        group_id = logs[0].group_id
        scanners = (self._scanner(log, block_bytes) for log in logs)
        entries: Iterator[Entry] = chain.from_iterable(scanner.entries(self._warn) for scanner in scanners)
        entry = None
        if last := self._last.get(group_id):
            # A log is read again once it is archived or repaired, and a failed write gives its seq to a later one.
            seq, timestamp = last.record.seq, last.record.timestamp
            entries = (each for each in entries if each.record.seq > seq or each.record.timestamp > timestamp)
        for entry in entries:
            yield entry
        if entry:
            self._last[group_id] = entry

    def _scanner(self, log: LogFile, block_bytes: int) -> Scanner:
        if log not in self._scanners or not self._scanners[log].is_in_step():
            self._scanners[log] = Scanner(log, block_bytes)
        return self._scanners[log]

    def _has_changed(self, log: LogFile) -> bool:
        before = self._versions.get(log)
        with suppress(FileNotFoundError):  # The group has just been archived.
            status = log.path.stat()
            self._versions[log] = (status.st_ino, status.st_size, status.st_mtime_ns)
        return self._versions.get(log) != before
