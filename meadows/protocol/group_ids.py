"""From a group's name to its id, which is also the name of its file."""

import re
import unicodedata
from hashlib import blake2b

from meadows.protocol.text import folded

GROUP_ID = re.compile(r"[a-z0-9_-]{1,32}")
_ACCENTS = re.compile("[\u0300-\u036f]")


def group_id_for(name: str) -> str:
    """`Français` gives `francais`. Where more than accents would be lost, a digest keeps two names apart."""
    spelled = unicodedata.normalize("NFD", folded(name.strip())).replace(" ", "-")
    if GROUP_ID.fullmatch(plain := _ACCENTS.sub("", spelled)):
        return plain
    stem = "-".join(re.findall("[a-z0-9]+", plain))[:23].rstrip("-")
    return f"{stem or 'group'}-{blake2b(spelled.encode(), digest_size=4).hexdigest()}"
