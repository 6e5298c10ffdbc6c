"""Whole numbers that are too long to be sent.

python-engineio, which the published clients use, silently drops any frame that holds one of over 100 characters.
"""

import re

LONGEST_INTEGER_CHARS = 100

_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_RUN = b"0" * LONGEST_INTEGER_CHARS
_STRIDE = 10
_SAMPLED_RUN = _RUN[::_STRIDE]
_STRING_OR_LONG_INTEGER = re.compile(
    rb'"(?:[^"\\]++|\\.)*+"?|(?<![0-9.eE+-])([0-9-][0-9]{%d,}+)(?![.eE])' % LONGEST_INTEGER_CHARS, re.DOTALL
)


def quote_long_integers(json: bytes) -> bytes:
    """The same JSON, with each such number as a string. Every frame comes by, so a sample of it is looked at first."""
    # On short bytes `partition` is much quicker than `find` or `in`, which take longer over their arguments.
    if not json[::_STRIDE].translate(_AS_ZEROS).partition(_SAMPLED_RUN)[1] or _RUN not in json.translate(_AS_ZEROS):
        return json
    return _STRING_OR_LONG_INTEGER.sub(lambda found: b'"%b"' % found[1] if found[1] else found[0], json)
