"""The one grammar of mentions. Each of its parts reads a stretch of text a bounded number of times."""

from collections.abc import Callable, Sequence
from itertools import islice
from string import ascii_letters, digits

import regex

from meadows.protocol import Message, limits
from meadows.protocol.mentions import EVERYONE_HANDLES, Mention
from meadows.protocol.names import CHAT_TYPES
from meadows.protocol.text import folded

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""The scripts in which no space parts a name from the words around it."""
_LETTER = r"[\p{L}\p{M}\p{N}--[\ufe00-\ufe0f\u20e3]]"  # The marks that end an emoji are no part of a word.
_IN_ADDRESS = r"[^\s<>\u3001\u3002\uff01\uff09\uff0c\uff1b\uff1f]"  # Chinese punctuation ends one as a space does.

_MENTION = regex.compile(
    rf"""
    (?=[`~\n\\\[:.@\uff20])  # This lets the search pass quickly over all other characters.
    (?: (?: (?=[`~]{{3}}) (?<=^[ \t>]{{0,40}}) (?P<fence> `{{3,}}+(?=[^`\n]*+$) | ~{{3,}}+ ) (?s:.*?)
        (?: ^[ \t>]*+ (?P=fence) [`~]*+[ \t\r]*+$ | \Z )
      | \n[ \t\r]*+ \n(?:[ ]{{4}}|\t).*+ (?: \n(?:[ ]{{4}}|\t).*+ )*+                          # indented code
      | (?P<ticks> `{{1,8}}+ )(?!`) (?: [^`\n]++ | \n(?![ \t\r]*+\n) | (?!(?P=ticks)(?!`))`++ )*+ (?P=ticks)
      | `++
      | \\[\\`@\[]                                                                           # an escape
      | \[ [^\[\]\n]*+ \]\( [^\s()\[]*+                                                      # a link
      | (?: :// | :(?<=mailto:) | \.(?<=\bwww\.) | \.[a-z]{{2,24}}+/ ) {_IN_ADDRESS}*+        # a bare address
    ) (*SKIP)(*FAIL)
    | [@\uff20] (?<! [[{_LETTER}--{_UNSPACED}]@\uff20/] _{{0,3}} . )
      (?P<run> (?![.\-]) (?: [\p{{L}}\p{{N}}_.\-] [{_LETTER}&&\p{{M}}]{{0,8}}+ ){{1,128}}+ )
    )
    """,
    regex.VERBOSE | regex.MULTILINE | regex.VERSION1,
)
_ENDS_AN_ACCOUNT = frozenset(ascii_letters + digits)
_PLAIN_HANDLE = regex.compile(rf"{_UNSPACED}[{_UNSPACED}\p{{M}}\d_.\-]*|[^{_UNSPACED}]+", regex.VERSION1)
_POSSIBLE_END = regex.compile(rf"(?<={_UNSPACED})(?!\p{{M}})|(?={_UNSPACED})(?!\p{{M}})|(?=[_.\-]{{0,3}}$)")
_ENDS_TRIED = 16
_HANDLE_CHARS = 64


def has_at_sign(content: str) -> bool:
    return "@" in content or "\uff20" in content


def find_mentions(content: str, is_handle: Callable[[str], bool] = lambda written: False) -> tuple[Mention, ...]:
    """Where a name could end in several places, the longest that `is_handle` knows is meant."""
    # `in` would be slower than `count` here, since it stops at each space, whose byte this sign shares.
    if not (_has_free_sign(content) or content.count("\uff20")):
        return ()
    mentions = []
    last_sign = max(content.rfind("@"), content.rfind("\uff20"))
    for each in islice(_MENTION.finditer(content), limits.MENTIONS):
        start, handle = each.start(), _handle_in(each["run"], is_handle)
        mentions.append(Mention(handle, start, start + 1 + len(handle)))
        if start == last_sign:  # A command's arguments need not go through the grammar.
            break
    return tuple(mentions)


def _has_free_sign(content: str) -> bool:
    """Most at signs in a long text are in mail addresses, and this passes over it far more quickly than the grammar."""
    at = content.find("@")
    while at > 0 and content[at - 1] in _ENDS_AN_ACCOUNT:
        at = content.find("@", at + 1)
    return at >= 0


def lacks_mentions(message: Message) -> bool:
    """True for one that was stored before the hub put them on messages, or that was imported."""
    return message.mentions is None and message.type in CHAT_TYPES and has_at_sign(message.content)


def mentions_of(message: Message) -> Sequence[Mention]:
    return find_mentions(message.content) if lacks_mentions(message) else message.mentions or ()


def _handle_in(run: str, is_handle: Callable[[str], bool]) -> str:
    if run.isascii() and run[-1].isalnum():
        return run
    for end in reversed([each.start() for each in islice(_POSSIBLE_END.finditer(run, 1), _ENDS_TRIED)]):
        if end <= _HANDLE_CHARS and (folded(run[:end]) in EVERYONE_HANDLES or is_handle(run[:end])):
            return run[:end]
    plain = _PLAIN_HANDLE.match(run)
    return (plain and plain[0].rstrip("_.-")) or run
