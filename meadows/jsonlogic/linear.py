"""Runs a regex on RE2, in time that is linear in the text, with the result that the `regex` engine would give.

RE2 has ideas of its own about case, classes and word boundaries, so it is never shown a real character. The engine
says which of the text's characters each atom of the regex accepts. Characters that no atom tells apart become the
same byte, and RE2 searches those bytes.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import regex

from meadows.jsonlogic.meter import Meter
from meadows.jsonlogic.syntax import Syntax

_WORD_BYTES = [code for code in range(128) if chr(code).isalnum() or chr(code) == "_"]
_NEWLINE = ord("\n")
_OTHER_BYTES = [code for code in range(256) if code != _NEWLINE and code not in _WORD_BYTES]
_CATEGORIES = {value[1][0][1]: name for name, value in _parser.CATEGORIES.items() if value[0] is _parser.IN}
_FLAGS = {re.IGNORECASE: "i", re.DOTALL: "s", re.ASCII: "a"}
_MOST_INLINE_WORK = 200_000
"""Instructions times characters. At worst, RE2 takes about 10 ns for each."""
_MOST_WORK = 200_000_000


class Unsupported(Exception):
    """The regex needs backtracking, or tells too many kinds of this text's characters apart."""


class LinearRegex:
    """Raises Unsupported."""

    def __init__(self, syntax: Syntax) -> None:
        self._named_classes = syntax.named_classes
        self._atoms: dict[str, int] = {}
        """Regexes for one character, numbered."""
        self._word_atom: int | None = None
        self._line_ends: set[str] = set()
        """Where anchors see a line end: at `any` newline, or only at one that is the `last` character."""
        self._template = self._sequence(syntax.tree, syntax.tree.state.flags | re.IGNORECASE)
        if not syntax.is_exact or len(self._line_ends) > 1:
            raise Unsupported

    def search(self, text: str, meter: Meter) -> str | None:
        """The matched text. Raises Unsupported."""
        kinds = self._kinds_in(text, meter)
        with meter.timing():
            subject, kind_by_byte = self._encode(text, kinds)
            program = _compile(self._template.format(*(_class(bit, kind_by_byte) for bit in self._atoms.values())))
        if (work := program.programsize * len(text)) > _MOST_WORK:
            raise Unsupported
        if work > _MOST_INLINE_WORK:
            found = meter.run_aside(partial(program.search, subject))
        else:
            with meter.timing():
                found = program.search(subject)
        return text[found.start() : found.end()] if found else None

    def _kinds_in(self, text: str, meter: Meter) -> dict[str, int]:
        """For each character, a bit for each atom that accepts it."""
        with meter.timing():
            kinds = dict.fromkeys(alphabet := _alphabet(text), 0)
        for atom, number in self._atoms.items():
            with meter.timing():
                bit = 1 << number
                for character in _finder(atom)(alphabet):
                    kinds[character] |= bit
        return kinds

    def _encode(self, text: str, kinds: dict[str, int]) -> tuple[bytes, dict[int, int]]:
        """Word characters get the bytes that RE2 takes for such, so that its `\\b` is right."""
        word_bit = 0 if self._word_atom is None else 1 << self._word_atom
        spare = defaultdict(lambda: iter(_WORD_BYTES), {0: iter(_OTHER_BYTES)})
        try:
            byte_of = {kind: next(spare[kind & word_bit]) for kind in sorted(set(kinds.values()))}
        except StopIteration:
            raise Unsupported from None
        table = {ord(character): byte_of[kind] for character, kind in kinds.items()}
        if "any" in self._line_ends:
            table[_NEWLINE] = _NEWLINE
        subject = text.translate(table).encode("latin-1")
        if "last" in self._line_ends and text.endswith("\n"):
            subject = subject[:-1] + b"\n"
        return subject, {_NEWLINE: kinds.get("\n", 0)} | {byte: kind for kind, byte in byte_of.items()}

    def _sequence(self, tree: Any, flags: int) -> str:
        return "".join(self._element(operator, argument, flags) for operator, argument in tree)

    def _element(self, operator: Any, argument: Any, flags: int) -> str:
        if operator is _parser.SUBPATTERN and not argument[1] & _parser.TYPE_FLAGS:
            return f"(?:{self._sequence(argument[3], (flags | argument[1]) & ~argument[2])})"
        if operator is _parser.BRANCH:
            return f"(?:{'|'.join(self._sequence(branch, flags) for branch in argument[1])})"
        if operator in (_parser.MAX_REPEAT, _parser.MIN_REPEAT):
            least, most, body = argument
            if most > 1 and not body.getwidth()[0]:
                raise Unsupported  # The two engines leave a loop that matched nothing at different points.
            count = f"{least},{'' if most == _parser.MAXREPEAT else most}"
            return f"(?:{self._sequence(body, flags)}){{{{{count}}}}}{'?' if operator is _parser.MIN_REPEAT else ''}"
        if operator is _parser.AT:
            return self._anchor(argument, flags)
        if operator is _parser.IN:
            atom = f"[{''.join(self._member(*member) for member in argument)}]"
        elif operator is _parser.NOT_LITERAL:
            atom = f"[^{self._member(_parser.LITERAL, argument)}]"
        else:
            atom = "." if operator is _parser.ANY else self._member(operator, argument)
        return f"{{{self._number(atom, flags)}}}"

    def _member(self, operator: Any, argument: Any) -> str:
        if operator is _parser.LITERAL:
            return self._named_classes.get(argument) or f"\\U{argument:08x}"
        if operator is _parser.RANGE and self._named_classes.keys().isdisjoint(argument):
            return "\\U{:08x}-\\U{:08x}".format(*argument)
        if operator is _parser.CATEGORY:
            return str(_CATEGORIES[argument])
        if operator is _parser.NEGATE:
            return "^"
        raise Unsupported

    def _anchor(self, place: Any, flags: int) -> str:
        if place in (_parser.AT_BOUNDARY, _parser.AT_NON_BOUNDARY):
            self._word_atom = self._number(r"\w", flags & re.ASCII)
            return r"\b" if place is _parser.AT_BOUNDARY else r"\B"
        by_line = flags & re.MULTILINE
        if place is _parser.AT_END or (place is _parser.AT_BEGINNING and by_line):
            self._line_ends.add("any" if by_line else "last")
            return "(?m:$)" if place is _parser.AT_END else "(?m:^)"
        return r"\z" if place is _parser.AT_END_STRING else r"\A"

    def _number(self, atom: str, flags: int) -> int:
        if flags & (re.ASCII | re.IGNORECASE) != re.IGNORECASE and r"\p" in atom.lower():
            raise Unsupported  # Under these flags, what the engine takes such a class to mean depends on its place.
        letters = "".join(letter for flag, letter in _FLAGS.items() if flags & flag)
        return self._atoms.setdefault(f"(?{letters}){atom}" if letters else atom, len(self._atoms))


def _class(atom_number: int, kind_by_byte: dict[int, int]) -> str:
    members = "".join([f"\\x{byte:02x}" for byte, kind in kind_by_byte.items() if kind >> atom_number & 1])
    return f"[{members}]" if members else r"[^\x00-\xff]"


@lru_cache(1)  # Every pattern is tried on one message before the next comes.
def _alphabet(text: str) -> str:
    return "".join(set(text))


@lru_cache(1_024)
def _finder(atom: str) -> Callable[[str], list[str]]:
    try:
        return partial(regex.compile(atom, regex.V0, cache_pattern=False).findall, concurrent=False)
    finally:
        regex.purge()


def _compile(source: str) -> Any:
    import re2  # Most hubs never need it.

    options = re2.Options()
    options.encoding, options.log_errors, options.max_mem = re2.Options.Encoding.LATIN1, False, 1 << 20
    try:
        return re2.compile(source.encode(), options)
    except re2.error:
        raise Unsupported from None
    finally:
        re2.purge()  # Each cached program would keep its megabyte.
