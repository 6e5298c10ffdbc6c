"""Markdown in which a sender's text stays text. Little is escaped that need not be, since bots read it unrendered."""

import re
from urllib.parse import quote

from meadows.protocol.text import clipped

URL = r"https?://[^\s<>`\"]*[\w/=]"
_ACTIVE = re.compile(
    rf"(?P<url>{URL})"
    r"|[\\`*\[\]<~|]|&(?=#?\w{1,32};)|(?<![^\W_])_|_(?![^\W_])"
    r"|^(?:>|#(?=#{0,5}(?: |$))|[-+](?= |$)|[-=](?=[-=: ]*$))"
    r"|(?:(?<=^\d)|(?<=^\d\d))[.)](?= |$)",
    re.MULTILINE,
)
_INDENT = re.compile(r"(?:\r\n?|\n)[ \t]*")
_URL_CHARS = 4_000


def escaped(text: str, *, with_links: bool = True) -> str:
    def replace(found: re.Match[str]) -> str:
        if url := found["url"]:
            return f"<{url}>" if with_links else re.sub(r"[\\*\[\]~_]", r"\\\g<0>", url)
        return "\\" + found[0]

    return _ACTIVE.sub(replace, _INDENT.sub("\n", text))


def line(text: str, length: int = 200, *, with_links: bool = True) -> str:
    return escaped(_one_line(text, length), with_links=with_links)


def bold(markdown: str) -> str:
    return f"**{markdown}**" if markdown else ""


def code(text: str, length: int = 200) -> str:
    if not (text := _one_line(text, length)):
        return ""
    fence, pad = _fence_for(text, 1), " " * ("`" in text)
    return f"{fence}{pad}{text}{pad}{fence}"


def code_block(text: str) -> str:
    fence, text = _fence_for(text, 3), text.strip("\r\n")
    return f"{fence}\n{text}\n{fence}"


def link(text: str, url: str) -> str:
    """Only the text, unless the address is one that is safe to open."""
    if not is_address(url):
        return line(text)
    return f"[{line(text or url, with_links=False)}]({quote(url, safe='%/:?#@!$&+,;=')})"


def links(*named: tuple[str, str]) -> str:
    """Those that have an address, side by side."""
    return " · ".join(link(text, url) for text, url in named if is_address(url))


def is_address(url: str) -> bool:
    return len(url) <= _URL_CHARS and url[:8].lower().startswith(("http://", "https://", "mailto:"))


def quoted(markdown: str) -> str:
    return "\n".join(f"> {each}".rstrip() for each in markdown.split("\n")) if markdown else ""


def and_more(count: int) -> str:
    return f"- and {count:,} more" if count > 0 else ""


def _one_line(text: str, length: int) -> str:
    return clipped(" ".join(text[: 4 * length].split()), length)


def _fence_for(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
