"""The query language. docs/search.md describes it for users."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from meadows.jsonlogic import Predicate, TooCostly
from meadows.jsonlogic.meter import Meter
from meadows.jsonlogic.predicate import separate
from meadows.jsonlogic.versions import compile_range, in_range
from meadows.protocol import Message, Refusal
from meadows.protocol.claims import name_in
from meadows.protocol.labels import AnyLabel, as_object
from meadows.protocol.refusal import shown
from meadows.protocol.times import timestamp_for
from meadows.search.words import plain, words_in

T = TypeVar("T")

_QUOTES = '"“”„«»「」'
_TERM = re.compile(
    rf"(-(?=\S))?(?:(in|from|label|after|before):)?(?:[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]?(\*?)|(\S*))", re.IGNORECASE
)
_MOST_TERMS = 32
_EXAMPLES = {
    "in": "in:general",
    "from": "from:NAME",
    "label": "label:urgent",
    "after": "after:7d",
    "before": "before:7d",
}


class Phrase(NamedTuple):
    words: tuple[str, ...]
    is_prefix: bool
    signs: str
    """What was typed, if that has no word in it."""

    def is_in(self, text: str, spaced_words: str) -> bool:
        if not self.words:
            return self.signs in text
        return f" {' '.join(self.words)}{'' if self.is_prefix else ' '}" in spaced_words


class LabelTerm(NamedTuple):
    name: str
    origin: str = ""
    versions: str = ""

    @property
    def is_name_alone(self) -> bool:
        return not (self.origin or self.versions)

    def fits(self, origin: str, name: str, semver: str) -> bool:
        is_named = name.casefold() == self.name and self.origin in ("", origin.casefold())
        return is_named and (not self.versions or in_range(self.versions, semver))


@dataclass
class Terms(Generic[T]):
    wanted: list[T] = field(default_factory=list)
    barred: list[T] = field(default_factory=list)

    def add(self, term: T, *, is_barred: bool) -> None:
        (self.barred if is_barred else self.wanted).append(term)

    def all_hold(self, holds: Callable[[T], bool]) -> bool:
        return all(map(holds, self.wanted)) and not any(map(holds, self.barred))

    def one_holds(self, holds: Callable[[T], bool]) -> bool:
        """A message has one group and one sender, so naming several can only mean any of them."""
        return (not self.wanted or any(map(holds, self.wanted))) and not any(map(holds, self.barred))


class Query:
    """Raises Refusal."""

    def __init__(self, text: str, predicate: dict[str, Any] | bool | None = None) -> None:
        self.phrases: Terms[Phrase] = Terms()
        self.labels: Terms[LabelTerm] = Terms()
        self.groups: Terms[str] = Terms()
        self.senders: Terms[str] = Terms()
        self.since = ""
        self.until = "9999"
        self.predicate = None if predicate is None else Predicate(predicate)
        terms = [each for each in _TERM.findall(text) if each[1] or each[2].strip() or each[4]]
        if len(terms) > _MOST_TERMS:
            raise _invalid(f"A query may have {_MOST_TERMS} terms. Leave some out.")
        if not terms and predicate is None:
            raise _invalid("The query is empty. Type a word, or a filter such as label:urgent.")
        for minus, key, quoted, star, bare in terms:
            self._add(key.lower(), quoted + star or bare, is_barred=bool(minus))
        for condition in separate(predicate)[0] if predicate else ():
            match condition:  # A name that the predicate needs lets the index find its messages.
                case {"===": [{"var": "label"}, str(name)]} | {"==": [{"var": "label"}, str(name)]}:
                    self.labels.add(LabelTerm(name.casefold()), is_barred=False)

    def is_sender(self, user_id: str, author: str) -> bool:
        handle = plain(name_in(user_id))
        return self.senders.one_holds(
            {plain(user_id), handle, handle.removeprefix("hook:"), plain(author)}.__contains__
        )

    def is_group(self, group_id: str) -> bool:
        return self.groups.one_holds(group_id.__eq__)

    def matches(self, message: Message, labels: Sequence[AnyLabel]) -> bool:
        """For a chat message as it stands, with the labels that stand."""
        if not (self.since <= message.timestamp < self.until and self.is_group(message.group_id)):
            return False
        if (self.senders.wanted or self.senders.barred) and not self.is_sender(message.user_id, message.author):
            return False
        if not self.labels.all_hold(
            lambda term: any(term.fits(each.origin, each.label, each.semver) for each in labels)
        ):
            return False
        spaced_words = f" {' '.join(words_in(message.content))} " if self.phrases.wanted or self.phrases.barred else ""
        return self.phrases.all_hold(lambda each: each.is_in(message.content, spaced_words)) and self._admits(labels)

    def _admits(self, labels: Sequence[AnyLabel]) -> bool:
        if (predicate := self.predicate) is None:
            return True
        meter = Meter()
        try:
            return any(predicate.matches(msgspec.structs.asdict(as_object(each)), meter) for each in labels)
        except TooCostly:
            raise Refusal("query_too_costly", "The predicate takes too long on some label. Make it simpler.") from None

    def _add(self, key: str, value: str, *, is_barred: bool) -> None:
        if key and not value:
            raise _invalid(f"Nothing follows {key}:. Write it without a space, as in {_EXAMPLES[key]}.")
        if key == "in":
            self.groups.add(plain(value).removeprefix("#"), is_barred=is_barred)
        elif key == "from":
            self.senders.add(plain(value).removeprefix("@"), is_barred=is_barred)
        elif key == "label":
            self.labels.add(_label_term(value), is_barred=is_barred)
        elif key and (key == "after") != is_barred:
            self.since = max(self.since, timestamp_for(value))
        elif key:
            self.until = min(self.until, timestamp_for(value))
        else:
            words = tuple(words_in(value))
            if value.endswith("*") and len(words) == 1 and len(words[0].encode()) < 2:
                raise _invalid(f"{shown(value)} would match too many words. Give at least two letters before the *.")
            self.phrases.add(Phrase(words, value.endswith("*"), value), is_barred=is_barred)


def _label_term(written: str) -> LabelTerm:
    named, _, versions = written.rpartition("@") if "@" in written else (written, "", "")
    origin, _, name = named.partition("/") if "/" in named else ("", "", named)
    if name.endswith("*"):
        raise _invalid(f"{shown(written)} has a *, but a label is found by its whole name. Write that out.")
    if not name:
        raise _invalid(f"{shown(written)} names no label. Write label:NAME or label:ORIGIN/NAME@RANGE.")
    if versions:
        compile_range(versions)
    return LabelTerm(name.casefold(), origin.casefold(), versions)


def _invalid(error: str) -> Refusal:
    return Refusal("invalid_query", error)
