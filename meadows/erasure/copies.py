"""Words that a bot has taken from an erased message and carried into things that others share, such as a list.

Those things stay, or one person's erasure would take everyone's work along. Only the words are cut out of them.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from meadows.erasure.scanning import Json

GAP = "[erased]"

_SHORTEST_CHARS = 4
_DISTINCTIVE_CHARS = 20
"""A shorter text that is not the person's own may be one of the bot's constants."""
_TEXT_FIELDS = ("content", "metadata", "value")


class Copies:
    def __init__(self) -> None:
        self._words: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        """By group and bot, each with the seq at which the bot got it."""
        self._patterns: dict[tuple[str, str], re.Pattern[str]] = {}

    @property
    def bots(self) -> set[str]:
        return {bot for (_, bot), words in self._words.items() if words}

    def note(self, group_id: str, bot: str, seq: int, value: object, source: str | None) -> None:
        """`source` is the text of the erased message that the value came from. None if all of it is the person's."""
        for text in _texts_in(value):
            if len(text) >= (_SHORTEST_CHARS if source is None or text in source else _DISTINCTIVE_CHARS):
                self._words[group_id, bot].setdefault(text, seq)

    def drop_earlier_words(self, group_id: str, record: Json) -> None:
        """What a bot had written before it got it, such as one of its form's choices, is not a copy."""
        if words := self._words.get((group_id, str(record.get("user_id")))):
            own = "\0".join(_texts_in([record.get(each) for each in _TEXT_FIELDS]))
            for word in [word for word, seq in words.items() if record.get("seq", seq) < seq and word in own]:
                del words[word]

    def cut_from(self, group_id: str, record: Json) -> Json:
        if not (words := self._words.get(key := (group_id, str(record.get("user_id"))))):
            return record
        if key not in self._patterns:
            spellings = sorted({each for word in words for each in (word, html.escape(word))}, key=len, reverse=True)
            # In Markdown, any character may have a backslash before it.
            self._patterns[key] = re.compile(
                "|".join("".join(rf"\\?{re.escape(c)}" for c in each) for each in spellings)
            )
        cut = {name: _cut(record[name], self._patterns[key]) for name in _TEXT_FIELDS if name in record}
        if cut.get("content") == record.get("content"):
            return {**record, **cut}
        return {name: value for name, value in {**record, **cut}.items() if name != "mentions"}


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _cut(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {name: _cut(each, pattern) for name, each in value.items()}
    if isinstance(value, list):
        return [_cut(each, pattern) for each in value]
    return pattern.sub(GAP, value) if isinstance(value, str) else value
