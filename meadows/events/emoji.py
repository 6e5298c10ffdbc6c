"""One spelling for each emoji, since keyboards differ in whether they send U+FE0F."""

import unicodedata
from functools import lru_cache

import regex

_SELECTOR = "\N{VARIATION SELECTOR-16}"
_DRAWN_AS_TEXT = regex.compile(
    r"[\p{Emoji}--\p{Emoji_Presentation}--\p{ASCII}](?![\p{Emoji_Modifier}\ufe0e])|[0-9#*](?=\u20e3)", regex.VERSION1
)


@lru_cache(1_024)
def qualified(emoji: str) -> str:
    """With the selector wherever a character would be drawn as text without it, and nowhere else."""
    bare = unicodedata.normalize("NFC", emoji.replace(_SELECTOR, ""))
    return _DRAWN_AS_TEXT.sub(rf"\g<0>{_SELECTOR}", bare) or emoji
