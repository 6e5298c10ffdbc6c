"""Slack's own markup as Markdown. Whatever Slack would show as plain text is escaped."""

import re
from functools import lru_cache

from meadows.hooks.markdown import URL, code, code_block, escaped, is_address, line, link, quoted

_MARKS = {"*": "**", "_": "*", "~": "~~"}
_INLINE = re.compile(
    r"`(?P<code>[^`]+)`"
    r"|<(?P<target>[^<>|\s]+)(?:\|(?P<label>[^<>]*))?>"
    rf"|(?P<url>{URL})"
    r"|(?<!\w):(?P<emoji>[a-z0-9_+-]{1,40}):(?!\w)"
    r"|(?<![\w*~])(?P<mark>[*_~])(?![\s*~])(?P<marked>(?:(?!(?P=mark)).|(?<=\w)_(?=\w)){1,500}?)(?<!\s)(?P=mark)(?!\w)"
)
_QUOTE = re.compile(r"(?:>|&gt;) ?")


def to_markdown(text: str) -> str:
    pieces = text.split("```")
    if len(pieces) % 2 == 0:  # The last fence is never closed.
        pieces[-2:] = ["```".join(pieces[-2:])]
    blocks = (code_block(unescaped(each)) if at % 2 else _prose(each) for at, each in enumerate(pieces))
    return "\n".join(filter(None, blocks))


def unescaped(text: str) -> str:
    """Slack has these three entities and no others."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


@lru_cache(1_024)
def emoji(name: str) -> str:
    from rich.emoji import Emoji  # Importing it would slow every start.

    return Emoji.replace(f":{name}:")


def _prose(text: str) -> str:
    lines, was_quote = [], False
    for each in text.strip().splitlines():
        quote = _QUOTE.match(each := each.strip())
        if was_quote and not quote:
            lines.append("")  # Markdown would take this line into the quote.
        lines.append(quoted(_inline(each[quote.end() :].strip())) if quote else _inline(each))
        was_quote = bool(quote)
    return "\n".join(lines)


def _inline(text: str, depth: int = len(_MARKS)) -> str:
    parts, end = [], 0
    for found in _INLINE.finditer(text) if depth else ():
        parts += [escaped(unescaped(text[end : found.start()])), _converted(found, depth)]
        end = found.end()
    return "".join([*parts, escaped(unescaped(text[end:]))])


def _converted(found: re.Match[str], depth: int) -> str:
    if found["code"]:
        return code(unescaped(found["code"]), 2_000)
    if found["emoji"]:
        return escaped(emoji(found["emoji"]))
    if mark := _MARKS.get(found["mark"]):
        return mark + _inline(found["marked"], depth - 1) + mark
    target, label = unescaped(found["target"] or ""), unescaped(found["label"] or "")
    if is_address(target):
        return link(label, target)
    if target.startswith(("!", "@", "#")):  # A mention, a channel or a date, which mean nothing outside Slack.
        return line(label or target.replace("!", "@", 1))
    return escaped(unescaped(found[0]))
