"""Disks that fail."""

import errno
import os
import threading

from meadows.events.disk import Disk


class SwitchedDisk(Disk):
    """Fails or stalls when told to. A failing write stores half of its bytes first."""

    sync_flag = 0

    @property
    def may_block_loop(self):
        return self.running.is_set()

    def __init__(self):
        super().__init__()
        self.failing = None
        """"write" or "sync"."""
        self.only = ""
        self.running = threading.Event()
        self.running.set()
        self.stalled = False

    def fails(self, operation, file):
        return self.failing == operation and self.only in str(file.name)

    def write(self, file, data):
        if self.fails("write", file):
            super().write(file, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        super().write(file, data)

    def sync(self, file):
        self.stalled = not self.running.is_set()
        self.running.wait()
        if self.fails("sync", file):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        super().sync(file)


class SimulatedDisk(SwitchedDisk):
    """Fails at random, and knows what a power cut would leave: only synced bytes under synced names."""

    def __init__(self, rng, root):
        super().__init__()
        self.rng = rng
        self.root = root
        self.failure_rate = 0.0
        self.syncs_until_cut = None
        self.is_cut = False
        self._lock = threading.RLock()
        self._synced_sizes = {path.stat().st_ino: path.stat().st_size for path in self._logs()}
        self._synced_names = set(self._logs())

    def fails(self, operation, file):
        return self.rng.random() < self.failure_rate

    def write(self, file, data):
        with self._lock:
            self._need_power()
            super().write(file, data)

    def sync(self, file):
        with self._lock:
            if self.syncs_until_cut is not None:
                self.syncs_until_cut -= 1
                self.is_cut |= self.syncs_until_cut < 0
            self._need_power()
            super().sync(file)
            status = os.fstat(file.fileno())
            self._synced_sizes[status.st_ino] = status.st_size

    def sync_directory(self, path):
        with self._lock:
            self._need_power()
            self._synced_names |= set(path.glob("*.jsonl"))

    def rename(self, source, target):
        with self._lock:
            self._need_power()
            if self._is_staged(source):
                self._synced_sizes[source.stat().st_ino] = source.stat().st_size
            super().rename(source, target)

    def truncate(self, path, size):
        with self._lock:
            self._need_power()
            rate, self.failure_rate = self.failure_rate, 0.0
            try:
                super().truncate(path, size)
            finally:
                self.failure_rate = rate

    def lose_unsynced(self):
        for path in self._logs():
            status = path.stat()
            if path in self._synced_names:
                os.truncate(
                    path, self.rng.randint(min(self._synced_sizes[status.st_ino], status.st_size), status.st_size)
                )
            else:
                path.unlink()

    def leave_holes(self):
        """Some file systems keep a file's size, with zeros for the bytes that had not reached the disk."""
        for path in self._logs():
            status = path.stat()
            synced = min(self._synced_sizes[status.st_ino], status.st_size)
            start, end = sorted(self.rng.randint(synced, status.st_size) for _ in range(2))
            with path.open("r+b") as file:
                file.seek(start)
                file.write(bytes(end - start))

    def _need_power(self):
        if self.is_cut:
            raise OSError(errno.EIO, "the power is off")

    def _logs(self):
        return sorted(path for path in self.root.rglob("*.jsonl") if not self._is_staged(path))

    def _is_staged(self, path):
        """A cluster's erasure writes and syncs these through another disk."""
        return path.is_relative_to(self.root / "index")


class Killed(BaseException):
    pass


class DyingDisk(Disk):
    sync_flag = 0

    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def sync(self, file):
        self.sync_directory(None)

    def sync_directory(self, path):
        self.steps -= 1
        if self.steps < 0:
            raise Killed
