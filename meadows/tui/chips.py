"""The labels and reactions under a message."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

import msgspec
from rich.text import Text

from meadows.protocol import Label
from meadows.protocol.text import printable
from meadows.tui.naming import short
from meadows.tui.posts import PlacedLabel, Post

_LABELS_SHOWN, _REACTIONS_SHOWN = 12, 20
_GIST_WORD_CHARS, _GIST_CHARS, _VALUE_CHARS = 24, 32, 5_000


def labels(post: Post, width: int) -> Iterator[Text]:
    facts = sorted(post.labels.values(), key=attrgetter("seq"))
    if post.is_expanded:
        for fact in facts:
            yield from _in_full(fact)
        return
    facts = list({fact.label[:3]: fact for fact in facts}.values())  # Several bots may have applied the same.
    chips = [
        Text.assemble((f"◆ {short(fact.label.label)}", "magenta"), (f" {_gist(fact.label)}".rstrip(), "dim"))
        for fact in facts[:_LABELS_SHOWN]
    ]
    if len(facts) > _LABELS_SHOWN:
        chips.append(Text(f"{len(facts) - _LABELS_SHOWN:,} more", "dim italic"))
    yield from _in_rows(chips, width)


def reactions(post: Post, own_id: str, width: int) -> Iterator[Text]:
    users: defaultdict[str, list[str]] = defaultdict(list)
    for emoji, user_id in filter(None, post.reactions.values()):
        users[emoji].append(user_id)
    shown = list(users.items())[: None if post.is_expanded else _REACTIONS_SHOWN]
    chips = (Text(f"{short(emoji)} {len(who)}", "bold underline" if own_id in who else "") for emoji, who in shown)
    return _in_rows(chips, width)


def _in_rows(chips: Iterable[Text], width: int) -> Iterator[Text]:
    row = Text()
    for chip in chips:
        if row and row.cell_len + 2 + chip.cell_len > width:
            yield row
            row = Text()
        row.append("  " if row else "").append(chip)
    if row:
        yield row


def _gist(label: Label) -> str:
    """The first short word or, failing that, number in the metadata, as on the page."""
    fields = [(key, value) for key, value in (label.metadata or {}).items() if key != "request_id"]
    words = (value for _, value in fields if isinstance(value, str) and len(value) <= _GIST_WORD_CHARS)
    numbers = (f"{key} {value}" for key, value in fields if type(value) in (int, float))
    return short(next(words, None) or next(numbers, ""), _GIST_CHARS)


def _in_full(fact: PlacedLabel) -> Iterator[Text]:
    label = fact.label
    by = "" if fact.applied_by == label.origin else f", applied by {fact.applied_by}"
    yield Text.assemble(
        (f"◆ {printable(label.label)}", "magenta"), (printable(f" {label.origin}@{label.semver}{by}"), "dim")
    )
    for key, value in (label.metadata or {}).items():
        yield Text.assemble((f"  {short(key)}: ", "dim"), short(_as_text(value), _VALUE_CHARS))


def _as_text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
