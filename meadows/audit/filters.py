"""The options of `meadows log show`, as filters on records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce

import msgspec

from meadows.audit.fields import KINDS, actor_of, kind_of
from meadows.audit.reading import Entry
from meadows.events.labelling import routed_labels
from meadows.protocol import Label
from meadows.protocol.labels import AnyLabel, room_label
from meadows.protocol.refusal import Refusal, shown
from meadows.protocol.times import timestamp_for

Filter = Callable[[Entry], bool]


def filters_for(
    since: str | None = None,
    until: str | None = None,
    senders: Sequence[str] = (),
    kinds: Sequence[str] = (),
    label: str | None = None,
) -> list[Filter]:
    filters: list[Filter] = []
    if since is not None:
        first = timestamp_for(since)
        filters.append(lambda entry: entry.record.timestamp >= first)
    if until is not None:
        end = timestamp_for(until)
        filters.append(lambda entry: entry.record.timestamp < end)
    if senders:
        identities = {f"{role}{name}" for name in senders for role in ("", "user-", "bot-")}
        filters.append(lambda entry: actor_of(entry.record) in identities)
    if kinds:
        wanted = {_checked_kind(each.strip()) for listed in kinds for each in listed.split(",")}
        filters.append(lambda entry: kind_of(entry.record) in wanted)
    if label is not None:
        filters.append(_by_predicate(label) if label.lstrip().startswith("{") else _by_name(label))
    return filters


def passing(entries: Iterable[Entry], filters: list[Filter]) -> Iterator[Entry]:
    return reduce(lambda passed, keeps: filter(keeps, passed), filters, iter(entries))


def _checked_kind(kind: str) -> str:
    if kind not in KINDS:
        raise Refusal("unknown_type", f"{shown(kind)} is not a type of record. Use one of: {', '.join(KINDS)}.")
    return kind


def _routed_on(entry: Entry) -> Sequence[AnyLabel]:
    """The labels that a subscription would be matched against."""
    return routed_labels(entry.record, _room_label(entry.log.group_id))


_room_label = lru_cache(1_024)(room_label)


def _by_name(name: str) -> Filter:
    return lambda entry: name in [label.label for label in _routed_on(entry)]


def _by_predicate(text: str) -> Filter:
    from meadows.jsonlogic import Predicate, TooCostly  # It is slow to import, and seldom needed.

    try:
        predicate = Predicate(msgspec.json.decode(text))
    except (ValueError, RecursionError) as problem:
        raise Refusal(
            "invalid_predicate",
            f"--label is not valid JSON ({problem}). Put the rule in single quotes, as in "
            """'{"==": [{"var": "origin"}, "bot-triage"]}'.""",
        ) from None

    def holds(label: AnyLabel) -> bool:
        try:
            return predicate.matches({field: getattr(label, field) for field in Label._fields})
        except TooCostly:
            raise Refusal("too_costly", f"--label takes too long on {shown(label.label)}. Simplify it.") from None

    @lru_cache(4_096)
    def holds_without_metadata(origin: str, name: str, semver: str) -> bool:
        return holds(Label(origin, name, semver))

    return lambda entry: any(
        holds_without_metadata(each.origin, each.label, each.semver) if each.metadata is None else holds(each)
        for each in _routed_on(entry)
    )
