"""What counts as a word. Queries, the index and the final check all split text here."""

import re
import unicodedata

import regex

# These scripts put no spaces between words, so each character is one, and a run of them is found as a phrase.
_SINGLES = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\p{Extended_Pictographic}"
)
_WORD = regex.compile(rf"[{_SINGLES}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{_SINGLES}]]+", regex.V1)
_ASCII_WORD = re.compile("[a-z0-9]+")
# Accents, Hebrew and Arabic vowel points, and marks that only choose a glyph. Other scripts' marks are letters.
_IGNORED = re.compile("[\u00ad\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652\u200c\u200d\ufe00-\ufe0f]")
_STROKED = str.maketrans("øłđħı", "oldhi")


def plain(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _IGNORED.sub("", folded).translate(_STROKED))


def words_in(text: str) -> list[str]:
    text = plain(text)
    return _ASCII_WORD.findall(text) if text.isascii() else _WORD.findall(text)


def for_index(text: str) -> str:
    """SQLite's `ascii` tokenizer gives the same words from this. Its JSON functions would stop at a NUL."""
    return text if text.isascii() and "\0" not in text else " ".join(words_in(text))
