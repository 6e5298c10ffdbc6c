"""A user's regex as a tree, from the standard parser, and what the tree says of its cost."""

import re
import warnings
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)

_FIRST_STAND_IN = 0xD800  # Surrogates are in no text.
_NAMED_CLASS = re.compile(r"(\\[pP]\{[\w=&: ^-]+\})|\\.", re.DOTALL)
# To Python, a brace that opens no count and a colon after a bracket are text. The engine would read fuzzy matching or
# a POSIX class there.
_PLAIN_TEXT = re.compile(r"\\[pPN]\{[\w=&: ^-]+\}|\\.|\{(?:[0-9]+|[0-9]*,[0-9]*)\}|(\{|(?<=\[):)", re.DOTALL)
# The engine skips white space in more places than the parser, and a written surrogate would pass for a stand-in.
_INEXACT = re.compile(r"\(\?[a-zA-Z]*x|\\(u|U0000)[dD][89a-fA-F]")


class Syntax:
    """Raises `re.error`."""

    def __init__(self, source: str) -> None:
        self.named_classes: dict[int, str] = {}
        """The parser knows no `\\p{...}`, so in the tree each is a literal with one of these codes."""
        self.for_engine = _PLAIN_TEXT.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], source)
        """The source, so written that the `regex` engine reads it as Python does."""
        with warnings.catch_warnings(action="ignore"):
            self.tree = _parser.parse(_NAMED_CLASS.sub(self._stand_in, source))
        self.is_exact = not _INEXACT.search(source)
        """Whether the tree means what the engine takes the source to mean."""

    def nodes(self) -> Iterator[tuple[Any, Any]]:
        trees = [self.tree]
        while trees:
            for node in trees.pop():
                yield node
                trees += _subpatterns(node[1])

    def unrolled_size(self, *, with_members: bool = False) -> int:
        """The engine compiles a copy of a repeat's body for each time that it must match, and one for the rest."""

        def size_of(tree: Any) -> int:
            size = 0
            for operator, argument in tree:
                members = len(argument) if with_members and operator is _parser.IN else 1
                inner = sum(map(size_of, _subpatterns(argument))) or members
                size += inner * (argument[0] + 1) if operator in REPEATS else inner
            return size

        return size_of(self.tree)

    def _stand_in(self, found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        self.named_classes[code := _FIRST_STAND_IN + len(self.named_classes)] = found[1]
        return chr(code)


def _subpatterns(argument: Any) -> Iterator[Any]:
    if isinstance(argument, _parser.SubPattern):
        yield argument
    elif isinstance(argument, (tuple, list)):
        for part in argument:
            yield from _subpatterns(part)
