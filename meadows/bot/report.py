"""What a pass over history did to the labels, or would do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from meadows.protocol import Label
from meadows.protocol.text import clipped, counted, printable

Fate = Literal["added", "superseded", "kept", "barred"]

_EXAMPLES = 2
_LABELS_SHOWN = 20
_HEADINGS: dict[Fate, tuple[str, str]] = {
    "added": ("Added", "Would add"),
    "superseded": ("Superseded", "Would supersede"),
    "kept": ("Kept", "Would keep"),
    "barred": ("Could not apply again", "Could not apply again"),
}


@dataclass
class Report:
    """Each count is by label, written as `name@version`, with `origin:` before it if that is not the bot."""

    own_id: str
    is_dry_run: bool
    messages: int = 0
    added: Counter[str] = field(default_factory=Counter)
    superseded: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    barred: Counter[str] = field(default_factory=Counter)
    """Those that the bot gave again, but that were superseded earlier."""
    posts: int = 0
    failures: int = 0
    _examples: dict[tuple[Fate, str], list[str]] = field(default_factory=dict, repr=False)

    def note(self, fate: Fate, label: Label, example: str) -> None:
        name = str(label).removeprefix(f"{self.own_id}:")
        getattr(self, fate)[name] += 1
        if len(examples := self._examples.setdefault((fate, name), [])) < _EXAMPLES:
            examples.append(clipped(example, 100))

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        yield (
            f"Read {counted(self.messages, 'message')}." + " This was a dry run: nothing was written." * self.is_dry_run
        )
        for fate, headings in _HEADINGS.items():
            counts: Counter[str] = getattr(self, fate)
            if counts or fate != "barred":
                yield f"{headings[self.is_dry_run]} {counted(counts.total(), 'label')}{':' if counts else '.'}"
            for name, count in sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:_LABELS_SHOWN]:
                yield f"  {count:,} {name}"
                yield from (f"      {example}" for example in self._examples[fate, name])
            if len(counts) > _LABELS_SHOWN:
                yield f"  and {len(counts) - _LABELS_SHOWN:,} more kinds"
        if self.barred:
            yield "A superseded label cannot come back. To say it again, raise the bot's version."
        if self.posts:
            yield f"{'Would post' if self.is_dry_run else 'Posted'} {counted(self.posts, 'message')}."
        if self.failures:
            yield f"{counted(self.failures, 'failure')} in the bot's log, so no older version's label is replaced."
