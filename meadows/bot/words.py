"""The words of a command. Any language's quotation marks hold several together."""

import re

# Each opening mark, with those that close it in some language. Apostrophes open nothing, since chat is full of them.
_CLOSING = {
    '"': '"”',
    "“": '”"',
    "”": "”„",
    "„": '“”"',
    "‟": "”",
    "«": "»",
    "»": "«»",
    "‘": "’",
    "‚": "‘’",
    "‹": "›",
    "›": "‹›",
    "「": "」",
    "『": "』",
    "｢": "｣",
    "《": "》",
    "〝": "〞〟",
    "＂": "＂",
    "״": "״",
}
_UNSPACED = "「『｢《〝"
"""The languages that use these put no space after the closing mark."""


def _quoted(opening: str, closing: str) -> str:
    inside = f"[^{opening}{closing}]"
    if "’" in closing:
        inside = rf"(?:{inside}|’(?=\w))"
    return f"{opening}({inside}*+)[{closing}]" + ("" if opening in _UNSPACED else r"(?!\S)")


WORD = re.compile("|".join([*(_quoted(*marks) for marks in _CLOSING.items()), r"(\S+)"]))


def unquoted(word: re.Match[str]) -> str:
    text = word[word.lastindex or 0]
    return text.strip() if word[0].startswith(("«", "‹")) else text  # French sets a space inside each mark.
