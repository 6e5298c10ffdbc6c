"""Finding the few lines that matter in a large file, and writing it again with those changed."""

import json
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from meadows.erasure.owners import give_to_owner
from meadows.events.disk import Disk
from meadows.events.loading import chunks_of
from meadows.multisearch import places_of

Json = dict[str, Any]

_BLOCK_BYTES = 1 << 20


class Line(NamedTuple):
    start: int
    text: bytes
    """Without its line ending."""


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


class Needles:
    def __init__(self, needles: Collection[bytes]) -> None:
        needles = list(filter(None, needles))  # An empty id names nothing, and the search would refuse it.
        self._is_empty, self._places_in = not needles, places_of(needles)

    def is_in(self, data: bytes) -> bool:
        return bool(self._places_in(data))

    def lines_in(self, path: Path) -> Iterator[Line]:
        for start, block in () if self._is_empty else _blocks(path):
            line_end = 0
            for at in self._places_in(block):
                if at >= line_end:
                    line_start, line_end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at) + 1 or len(block)
                    yield Line(start + line_start, block[line_start:line_end].rstrip(b"\r\n"))


def all_lines_in(path: Path) -> Iterator[Line]:
    start = 0
    with path.open("rb") as file:
        for text in file:
            yield Line(start, text.rstrip(b"\r\n"))
            start += len(text)


def spellings(text: str) -> set[bytes]:
    """How a text can stand within a JSON string: as the hub writes it, and as the published server did."""
    return {msgspec.json.encode(text)[1:-1], json.dumps(text)[1:-1].encode()}


def parsed(text: bytes) -> Json | None:
    try:
        value = msgspec.json.decode(text.removeprefix(BOM_UTF8))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def rewrite(path: Path, edits: list[Edit], disk: Disk) -> None:
    def chunks() -> Iterator[bytes]:
        done = 0
        for edit in sorted(edits):
            yield from chunks_of(path, done, edit.start)
            yield edit.text
            done = edit.end
        yield from chunks_of(path, done, before.st_size)

    before = path.stat()
    disk.create(path, chunks())
    give_to_owner(before, path)


def _blocks(path: Path) -> Iterator[tuple[int, bytes]]:
    start = 0
    try:
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES) + file.readline():
                yield start, block
                start += len(block)
    except FileNotFoundError:  # A dry run goes on beside the hub, which may have archived the log.
        return
