"""What an erasure covers, and what bots have made from that."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from meadows.erasure.copies import Copies
from meadows.erasure.scanning import Json, Needles, parsed, spellings
from meadows.events.records import ErasureOrdered
from meadows.protocol.envelope import form_handling_in

_LINKS = Needles([b'"quoted_message"', b'"reply_to"', b'"memory_set"'])
_KINDS = {"rpc_request": "call", "rpc_response": "call", "form_submission": "answer"}
_FRAGMENT_CHARS = 24
_SHORTEST_FRAGMENT_CHARS = 8


class Derived(NamedTuple):
    kind: str
    group_id: str
    user_id: str
    id: str | None = None


@dataclass
class Targets:
    user_id: str | None
    ids: set[str] = field(default_factory=set)
    memory: set[tuple[str, str, int]] = field(default_factory=set)
    """The `memory_set` records to erase, by group, bot and seq."""
    copies: Copies = field(default_factory=Copies)
    texts: set[tuple[str, int]] = field(default_factory=set)
    """The author and the hash of each text. A kept original may hold it under another id, or under none."""
    fragments: set[bytes] = field(default_factory=set)
    """The two ends of each text, by which it is recognised in a line too damaged to read."""
    derived: list[Derived] = field(default_factory=list)

    def add(self, message: Json) -> None:
        self.ids.add(message["id"])
        if isinstance(content := message.get("content"), str) and content:
            self.texts |= {(str(message.get("user_id")), hash(content)), ("", hash(content))}
            if len(content) >= _SHORTEST_FRAGMENT_CHARS:
                self.fragments |= spellings(content[:_FRAGMENT_CHARS]) | spellings(content[-_FRAGMENT_CHARS:])


def find_targets(logs: list[Path], order: ErasureOrdered) -> Targets:
    targets = Targets(order.user_id)
    field_name, wanted = ("user_id", order.user_id) if order.user_id else ("id", order.message_id or "")
    own: dict[str, tuple[str, Json]] = {}
    for group_id, record in _records(logs, Needles(spellings(wanted))):
        if _is_message(record) and record.get(field_name) == wanted and record.get("type") != "reaction":
            targets.add(record)
            own[record["id"]] = (group_id, record)
    sources, memory = set(targets.ids), dict[tuple[str, str, int], Json]()
    found_more = bool(sources)
    while found_more:  # What one log's records led to may be the source of records in a log that was read before.
        found_more = False
        for group_id, record in _records(logs, _LINKS):
            maker = str(record.get("user_id"))
            if record.get("event") == "memory_set":
                if record.get("message_id") in sources and (key := (group_id, maker, record["seq"])) not in memory:
                    memory[key] = record
                    targets.derived.append(Derived("memory", group_id, maker))
            elif _is_made_from(record, sources):
                found_more = len(logs) > 1
                sources.add(record["id"])
                kind = _KINDS.get(record.get("type", ""), "reply")
                targets.derived.append(Derived(kind, group_id, maker, record["id"]))
                if order.derived:
                    targets.add(record)
    if order.derived:
        targets.memory = set(memory)
        _find_copies(logs, targets.copies, own, memory)
    return targets


def _find_copies(
    logs: list[Path], copies: Copies, own: dict[str, tuple[str, Json]], memory: dict[tuple[str, str, int], Json]
) -> None:
    for (group_id, bot, seq), record in memory.items():
        source = own.get(record["message_id"], ("", {"seq": seq}))[1]
        copies.note(group_id, bot, source["seq"], record.get("value"), str(source.get("content")))
    answers = [each for each in own.values() if each[1].get("type") == "form_submission" and "reply_to" in each[1]]
    form_ids = Needles({each for _, answer in answers for each in spellings(answer["reply_to"])})
    senders = {record["id"]: record["user_id"] for _, record in _records(logs, form_ids) if _is_message(record)}
    for group_id, answer in answers:
        if (bot := senders.get(answer["reply_to"], "")).startswith("bot-"):
            response = form_handling_in(answer.get("metadata")).get("response")
            copies.note(group_id, bot, answer["seq"], response, None)
    for group_id, record in _records(logs, Needles({each for bot in copies.bots for each in spellings(bot)})):
        copies.drop_earlier_words(group_id, record)


def quoted_id(record: Json) -> Any:
    quoted = record.get("quoted_message")
    return quoted.get("id") if isinstance(quoted, dict) else None


def _is_made_from(record: Json, sources: set[str]) -> bool:
    if not _is_message(record) or record["id"] in sources:
        return False
    if record.get("reply_to") in sources:
        return True
    return quoted_id(record) in sources and str(record.get("user_id")).startswith("bot-")


def _is_message(record: Json) -> bool:
    return "event" not in record and isinstance(record.get("id"), str)


def _records(logs: list[Path], needles: Needles) -> Iterator[tuple[str, Json]]:
    for path in logs:
        for line in needles.lines_in(path):
            if record := parsed(line.text):
                yield path.name.partition(".")[0], record
