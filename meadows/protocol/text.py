"""Users' text: decoding it, comparing it, cutting it, and giving it to a terminal."""

import codecs
import re
import unicodedata

# Control characters, Unicode's own line breaks, the marks that reorder the text after them, and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def text_in(body: bytes, charset: str | None) -> str:
    """A body in the charset that its sender declared, or else in UTF-8. Raises ValueError."""
    try:
        if charset and codecs.lookup(charset).name in ("idna", "punycode"):  # These take quadratic time.
            raise LookupError
        return body.decode(charset or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise ValueError("unknown charset") from None


def folded(name: str) -> str:
    """The same for names that differ only in case, in width, or in how their letters are composed."""
    return (
        name.lower()
        if name.isascii()
        else unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())
    )


def rest_of(text: str, start: int) -> str:
    """From the next word on. Several lines that begin on a line of their own keep the first one's indentation too."""
    rest = text[start:].lstrip()
    if "\n" not in rest.rstrip():
        return rest
    before = text[: len(text) - len(rest)].rpartition("\n")[2]
    return before + rest if before.isspace() else rest


def printable(text: str) -> str:
    """One line, with whatever a terminal would act on spelled out, as in `\\x1b` and `\\n`."""
    return text if text.isprintable() else _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable_json(line: str) -> str:
    """The same JSON value. Only white space between its tokens can hold a raw character below the space."""
    if line.isascii() and "\x7f" not in line and "\r" not in line:
        return line
    return _ACTIVE.sub(lambda found: " " if found[0] < " " else f"\\u{ord(found[0]):04x}", line)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
