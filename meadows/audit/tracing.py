"""The story of one message or RPC request.

Only blocks that mention an id of the story are decoded, and a record always follows the one that it is about. So one
search of each log is enough, unless a reply in another group brings new ids.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from meadows.audit.calls import Calls
from meadows.audit.describing import as_json, summary
from meadows.audit.fields import milliseconds_between, subject_of
from meadows.audit.logs import LogFile
from meadows.audit.reading import Entry, Scanner, Warn
from meadows.events.records import ReactionRemoved
from meadows.multisearch import places_of
from meadows.protocol import Message, MessageType
from meadows.protocol.labels import request_id_of
from meadows.protocol.text import printable

_RPC = (MessageType.RPC_REQUEST, MessageType.RPC_RESPONSE)
_MOST_NEEDLES = 64  # With more, searching costs more than decoding.
_DEEPEST_INDENT = 20


@dataclass(eq=False)
class Node:
    entry: Entry
    parent_id: str | None
    children: list["Node"] = field(default_factory=list)


class _IdFinder:
    """Says whether a block may mention any of these ids."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.count = 0
        self._finders: dict[bytes, Callable[[bytes], object]] = {}
        for each in ids:
            self.add(each)

    def add(self, some_id: str) -> None:
        self.count += 1
        if len(self._finders) > _MOST_NEEDLES:
            return
        for escaped in (True, False):
            needle = json.dumps(some_id, ensure_ascii=escaped).encode(errors="replace")
            # With one needle this is a SIMD search, ten times as quick as `in`; with several it is slower than `in`.
            self._finders[needle] = places_of([needle])
        if some_id.isdecimal():  # A request id that was sent as a number has no quotes to look for.
            self._finders[some_id.encode()] = re.compile(rb'"request_id": *%b\b' % some_id.encode()).search

    def may_be_in(self, block: bytes) -> bool:
        return len(self._finders) > _MOST_NEEDLES or any(find(block) for find in self._finders.values())


class _Story:
    def __init__(self, wanted_id: str) -> None:
        self.finder = _IdFinder([wanted_id])
        self.nodes: dict[tuple[LogFile, int], Node] = {}
        self.messages: dict[str, Node] = {}
        self._wanted_id = wanted_id
        self._calls = Calls()

    def consider(self, entry: Entry) -> None:
        record = entry.record
        parent = subject_of(record)
        is_wanted = False
        if isinstance(record, Message):
            is_wanted = record.id == self._wanted_id
            if record.type in _RPC:
                is_wanted = is_wanted or request_id_of(record.labels) == self._wanted_id
                if record.type is MessageType.RPC_RESPONSE and (request := self._calls.finish(record)):
                    parent = request.id
        elif isinstance(record, ReactionRemoved) and record.reaction_id in self.messages:
            parent = record.reaction_id
        if (is_wanted or parent in self.messages) and (entry.log, entry.number) not in self.nodes:
            self.add(entry, parent)

    def add(self, entry: Entry, parent: str | None) -> None:
        node = self.nodes[entry.log, entry.number] = Node(entry, parent)
        if isinstance(record := entry.record, Message):
            self.messages.setdefault(record.id, node)
            self.finder.add(record.id)
            if record.type is MessageType.RPC_REQUEST:
                self._calls.begin(record)
                if request_id := request_id_of(record.labels):
                    self.finder.add(request_id)


def trace(logs: list[LogFile], wanted_id: str, warn: Warn) -> list[Node]:
    """The roots: usually one, but callers may use a request id again."""
    story = _Story(wanted_id)
    searched_for = dict.fromkeys(logs, 0)
    while due := [log for log, count in searched_for.items() if count < story.finder.count]:
        for log in due:
            for entry in Scanner(log).entries(warn, story.finder.may_be_in):
                story.consider(entry)
            searched_for[log] = story.finder.count
    _add_what_was_answered(story, logs, warn)

    roots: list[Node] = []
    placed: set[Node] = set()
    for node in story.nodes.values():  # Each was found after its parent.
        parent = story.messages.get(node.parent_id or "")
        (parent.children if parent and parent in placed else roots).append(node)
        placed.add(node)
    return roots


def _add_what_was_answered(story: _Story, logs: list[LogFile], warn: Warn) -> None:
    """Adds the message that the story's first one answers or quotes, without the other answers to that."""
    orphans = [node for node in story.nodes.values() if node.parent_id and node.parent_id not in story.messages]
    if not (missing := {node.parent_id for node in orphans if node.parent_id}):
        return
    finder = _IdFinder(missing)
    later, story.nodes = story.nodes, {}
    for log in sorted(logs, key=lambda each: each != orphans[0].entry.log):
        for entry in Scanner(log).entries(warn, finder.may_be_in) if missing else ():
            if isinstance(entry.record, Message) and entry.record.id in missing:
                story.add(entry, None)
                missing.remove(entry.record.id)
                if not missing:
                    break
    story.nodes |= later


def text_lines(roots: list[Node]) -> Iterator[str]:
    for node, parent, lasts in _walk(roots):
        record = node.entry.record
        indent = "".join("   " if last else "│  " for last in lasts[:-1])
        branch = ("└─ " if lasts[-1] else "├─ ") if parent else ""
        when = record.timestamp if parent is None else _delay(_milliseconds_after(parent, node))
        note = " (no response)" if _is_unanswered(node) else ""
        yield printable(f"{indent}{branch}{when} {node.entry.log.group_id}#{record.seq} {summary(record)}{note}")


def json_lines(roots: list[Node]) -> Iterator[str]:
    for node, parent, _ in _walk(roots):
        after_ms = _milliseconds_after(parent, node) if parent else None
        yield as_json(node.entry, parent_id=node.parent_id if parent else None, after_ms=after_ms)


def _walk(roots: list[Node]) -> Iterator[tuple[Node, Node | None, tuple[bool, ...]]]:
    """Depth first, with whether each level is at its last child. A chain of replies may outrun recursion."""
    stack: list[tuple[Node, Node | None, tuple[bool, ...]]] = [(root, None, ()) for root in reversed(roots)]
    while stack:
        node, _, lasts = step = stack.pop()
        yield step
        children = sorted(node.children, key=lambda child: child.entry.record.timestamp)[::-1]
        stack += [(child, node, (*lasts, child is children[0])[-_DEEPEST_INDENT:]) for child in children]


def _milliseconds_after(parent: Node, node: Node) -> float | None:
    return milliseconds_between(parent.entry.record.timestamp, node.entry.record.timestamp)


def _delay(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "+?"
    for unit, size in (("d", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1_000)):
        if milliseconds >= size:
            return f"+{milliseconds / size:.1f}{unit}"
    return f"{milliseconds:+.1f}ms"


def _is_unanswered(node: Node) -> bool:
    kinds = [getattr(each.entry.record, "type", None) for each in (node, *node.children)]
    return kinds[0] is MessageType.RPC_REQUEST and MessageType.RPC_RESPONSE not in kinds
