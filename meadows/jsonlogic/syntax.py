"""A user's regex as a tree, from the standard parser, and what the tree says of its cost."""

import re
import warnings
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)

_FIRST_STAND_IN = 0xD800  # Surrogates are in no text.
_NAMED_CLASS = re.compile(r"(\\[pP]\{[\w=&: ^-]+\}|\[:[\w=&.^ /-]+:\])|\\.", re.DOTALL)
# The engine and the standard parser read these differently: POSIX classes, fuzzy matching and spacing.
_ENGINES_OWN = re.compile(r"\[:[^\]]*:\]|(?<!\\[pP])\{[^}]*[deis]|\\(u|U0000)[dD][89a-fA-F]")
_VERBOSE = re.compile(r"\(\?[a-zA-Z]*x")
_SPACED_COUNT = re.compile(r"(?<!\\)\{[\d,]*[\s#]")


class Syntax:
    """Raises `re.error`."""

    def __init__(self, source: str) -> None:
        self.named_classes: dict[int, str] = {}
        """The parser knows no `\\p{...}`, so in the tree each is a literal with one of these codes."""
        is_verbose = _VERBOSE.search(source)
        if is_verbose and _SPACED_COUNT.search(source):
            raise re.error("a count in braces has a space in it")
        with warnings.catch_warnings(action="ignore"):
            self.tree = _parser.parse(_NAMED_CLASS.sub(self._stand_in, source))
        self.is_exact = not (is_verbose or _ENGINES_OWN.search(source))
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
