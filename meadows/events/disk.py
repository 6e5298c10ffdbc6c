"""Every write to a log passes through here, so a test can put a faulty disk in its place."""

import errno
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

OWNER_ONLY = 0o600
"""Any log may hold private records."""

_OPEN_FILES = 128


class Disk:
    """Appends may come from several threads, one at a time for each file; reads come from one."""

    may_block_loop = True
    """False for one that can stall on purpose."""
    sync_flag = 0 if sys.platform == "darwin" else getattr(os, "O_DSYNC", 0)
    """Where the system has it, each write to a log returns only once it is on the disk."""

    def __init__(self) -> None:
        self._writers = _Handles("a+b", self.sync_flag)
        self._readers = _Handles("rb")

    def write(self, file: FileIO, data: bytes) -> None:
        view = memoryview(data)
        while view:
            view = view[file.write(view) :]

    def sync(self, file: FileIO) -> None:
        if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
            import fcntl

            with _if_supported():
                fcntl.fcntl(file, fcntl.F_FULLFSYNC)
                return
        getattr(os, "fdatasync", os.fsync)(file.fileno())

    def sync_directory(self, path: Path) -> None:
        if sys.platform != "win32":  # Windows cannot open a directory, and journals its names itself.
            descriptor = os.open(path, os.O_RDONLY)
            try:
                with _if_supported():
                    os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def make_directory(self, path: Path, mode: int = 0o777) -> None:
        if not path.is_dir():
            self.make_directory(path.parent)
            path.mkdir(mode, exist_ok=True)
            self.sync_directory(path.parent)

    def append(self, path: Path, data: bytes, *, to_synced: bool = False) -> None:
        """If all before is synced, one system call can do. A thread must wait for the interpreter after each."""
        file = self._writers.take(path)
        try:
            self.write(file, data)
            if not (to_synced and self.sync_flag):
                self.sync(file)
        finally:
            self._writers.give_back(path, file)

    def overwrite(self, path: Path, offset: int, data: bytes) -> None:
        with FileIO(path, "r+") as file:
            file.seek(offset)
            self.write(file, data)
            self.sync(file)

    def truncate(self, path: Path, size: int) -> None:
        with FileIO(path, "r+") as file:
            file.truncate(size)
            self.sync(file)

    def create(self, path: Path, chunks: Iterable[bytes], mode: int = OWNER_ONLY) -> None:
        """The file appears whole or not at all, in place of any that is there."""
        draft = draft_of(path)
        try:
            draft.unlink(missing_ok=True)
            with FileIO(draft, "x", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                for chunk in chunks:
                    self.write(file, chunk)
                self.sync(file)
            self.rename(draft, path)
        finally:
            draft.unlink(missing_ok=True)

    def rename(self, source: Path, target: Path) -> None:
        self.forget(source)
        os.replace(source, target)
        for directory in {source.parent, target.parent}:
            self.sync_directory(directory)

    def read(self, path: Path, start: int, end: int) -> bytes:
        file = self._readers.borrow(path)
        file.seek(start)
        return file.read(end - start)

    def release(self, path: Path) -> FileIO | None:
        """Like `forget`, but the caller gets the file if it was open, even one that has lost its name since."""
        file = self._writers.withdraw(path) or self._readers.withdraw(path)
        self.forget(path)
        return file

    def forget(self, path: Path) -> None:
        self._writers.close(path)
        self._readers.close(path)

    def close(self) -> None:
        self._writers.close_all()
        self._readers.close_all()


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


@contextmanager
def _if_supported() -> Iterator[None]:
    """Network and FUSE volumes lack some kinds of sync, and say so in these ways. Any other failure is real."""
    try:
        yield
    except OSError as problem:
        if problem.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):
            raise


class _Handles:
    """The most recently used open files. A file that is taken is out of reach of eviction."""

    def __init__(self, mode: str, flags: int = 0) -> None:
        self._mode = mode
        self._flags = flags
        self._idle: dict[Path, FileIO] = {}
        self._lock = threading.Lock()

    def withdraw(self, path: Path) -> FileIO | None:
        with self._lock:
            return self._idle.pop(path, None)

    def take(self, path: Path) -> FileIO:
        return self.withdraw(path) or FileIO(path, self._mode, opener=self._open)

    def borrow(self, path: Path) -> FileIO:
        """For the event loop, which needs no lock to use a file that is open already."""
        if (file := self._idle.get(path)) is None:
            self.give_back(path, file := self.take(path))
        return file

    def give_back(self, path: Path, file: FileIO) -> None:
        with self._lock:
            self._idle[path] = file
            if len(self._idle) > _OPEN_FILES:
                self._idle.pop(next(iter(self._idle))).close()

    def close(self, path: Path) -> None:
        if file := self.withdraw(path):
            file.close()

    def close_all(self) -> None:
        for path in list(self._idle):
            self.close(path)

    def _open(self, name: str, flags: int) -> int:
        """It never creates: a log that someone deleted must not come back without its beginning."""
        return os.open(name, (flags | self._flags) & ~os.O_CREAT)
