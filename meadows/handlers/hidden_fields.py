"""The values that a form's sender has fixed in its HTML.

The tags are found by a bounded regex, since `html.parser` takes quadratic time on some input.
"""

import html
import re
from functools import lru_cache

_FIELD = re.compile(r"""<(input|select|textarea|button)\b((?:"[^"]*+"|'[^']*+'|[^<>"']++){0,100}+)>""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")


@lru_cache(16)
def hidden_fields(form: str) -> dict[str, str | list[str]]:
    """A name that a visible field has too is left out: a hidden default before a checkbox is a common idiom."""
    hidden: dict[str, list[str]] = {}
    visible: set[str] = set()
    for tag, written in _FIELD.findall(form):
        attributes = {name.lower(): "".join(value) for name, *value in reversed(_ATTRIBUTE.findall(written))}
        name = html.unescape(attributes.get("name", ""))
        if tag.lower() == "input" and attributes.get("type", "").lower() == "hidden":
            hidden.setdefault(name, []).append(html.unescape(attributes.get("value", "")))
        else:
            visible.add(name)
    return {name: each if each[1:] else each[0] for name, each in hidden.items() if name and name not in visible}
