"""Reading history: which records make a page, and their lines from the log.

Everything here stops at `last_seq`, the last record that has been released, because the projections
run ahead of the disk.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from meadows.events.records import decode, encode
from meadows.projections.group import Group
from meadows.projections.timeline import CHAT, HIDDEN
from meadows.protocol import Message, limits

_CHAT_AND_NOTES = re.compile(rb"[cLRX]")
_ALL_AND_NOTES = re.compile(rb"[^.]")
_FURTHEST_LOOK = 20_000


class Page(NamedTuple):
    seqs: list[int]
    has_more: bool


def page_before(group: Group, before: int, last_seq: int, limit: int, *, hidden_too: bool) -> Page:
    """The last messages before a seq, with their labels and reactions."""
    timeline, size_of = group.timeline, group.stream.size_of
    seqs: list[int] = []
    room = limits.PAGE_BYTES
    for count, seq in enumerate(_messages_back(group, min(before - 1, last_seq), hidden_too)):
        family = timeline.family(seq, last_seq, b"LRlr")
        room -= sum(map(size_of, family))
        if count == limit or (room < 0 and count):
            return Page(sorted(seqs), True)
        seqs += family if room >= 0 else _within(group, family, limits.PAGE_BYTES).seqs
    return Page(sorted(seqs), False)


def page_after(group: Group, after: int, last_seq: int, limit: int, *, hidden_too: bool) -> Page:
    """What happened after a seq, in order: messages, and annotations on messages of any age."""
    timeline = group.timeline
    first = timeline.first_seq
    wanted = _ALL_AND_NOTES if hidden_too else _CHAT_AND_NOTES
    seqs: list[int] = []
    room, at = limits.PAGE_BYTES, max(after + 1 - first, 0)
    while found := wanted.search(timeline.kinds, at, last_seq + 1 - first):
        seq, at = found.start() + first, found.end()
        limit -= timeline.is_message(seq)
        room -= group.stream.size_of(seq)
        if limit < 0 or (room < 0 and seqs):
            return Page(seqs, True)
        seqs.append(seq)
    return Page(seqs, False)


def with_labels(group: Group, message_ids: Iterable[str], last_seq: int) -> Page:
    wanted = sorted({seq for seq in map(group.seq_of, message_ids) if 0 < seq <= last_seq})
    families = chain.from_iterable(group.timeline.family(seq, last_seq, b"Ll") for seq in wanted)
    return _within(group, families, limits.FETCH_BYTES)


def trace(group: Group, seq: int, last_seq: int) -> Page:
    """A message, what it answers or quotes, and all that followed from it."""

    def related() -> Iterator[int]:
        if parent := group.parent_of(group.message(seq)):
            yield parent
        unvisited = [seq]
        for ancestor in unvisited:
            yield from group.timeline.family(ancestor, last_seq, b"LRXlrx")
            followers = islice(group.timeline.followers.of(ancestor), _FURTHEST_LOOK)
            unvisited += sorted(follower for follower in followers if follower <= last_seq)

    return _within(group, related(), limits.FETCH_BYTES)


def thread_context(group: Group, last_seq: int, limit: int) -> list[int]:
    """The last chat messages that are not removed."""
    recent = islice(_messages_back(group, last_seq, False), _FURTHEST_LOOK)
    standing = (seq for seq in recent if not group.is_removed(seq, last_seq))
    return _within(group, islice(standing, limit), limits.PAGE_BYTES).seqs


def lines(group: Group, seqs: list[int], last_seq: int) -> list[bytes]:
    """The records as stored, with `removed` folded in."""
    found = group.stream.lines(seqs)
    if not group.removed_at:
        return list(found)
    return [
        as_removed(line) if group.is_removed(seq, last_seq) else line for seq, line in zip(seqs, found, strict=True)
    ]


def as_removed(line: bytes) -> bytes:
    message = decode(line)
    if isinstance(message, Message):
        message.removed = True
    return encode(message)


def _messages_back(group: Group, from_seq: int, hidden_too: bool) -> Iterator[int]:
    kinds, first = group.timeline.kinds, group.timeline.first_seq
    end = max(from_seq + 1 - first, 0)
    while True:
        chat = kinds.rfind(CHAT, 0, end)
        while hidden_too and (end := kinds.rfind(HIDDEN, chat + 1, end)) >= 0:
            yield end + first
        if chat < 0:
            return
        yield chat + first
        end = chat


def _within(group: Group, seqs: Iterable[int], room: int) -> Page:
    """As many as fit, and at least one."""
    taken: set[int] = set()
    for seq in seqs:
        room -= group.stream.size_of(seq)
        if room < 0 and taken:
            return Page(sorted(taken), True)
        taken.add(seq)
    return Page(sorted(taken), False)
