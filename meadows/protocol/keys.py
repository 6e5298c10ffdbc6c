"""Finding the key that signs tokens."""

import logging
import os
import re
import secrets
import tempfile
from pathlib import Path

from meadows.protocol.refusal import Refusal

DEFAULT_KEY_FILE = Path("shared_keys/jwt.key")
_MIN_KEY_BYTES = 32


def load_key(setting: str | None, *, create: bool = False) -> bytes:
    """The key that MEADOWS_JWT_SECRET (`setting`) names or is. Unset, the default file, made on request."""
    if setting is None:
        if create and not DEFAULT_KEY_FILE.exists():
            _generate(DEFAULT_KEY_FILE)
        setting = str(DEFAULT_KEY_FILE)
    if os.path.isfile(path := os.path.expanduser(setting)):
        key, source = Path(path).read_bytes(), f"The key in {setting}"
    elif _looks_like_path(setting):
        # Never fall back on the text itself: a path is easy to guess.
        raise Refusal(
            "no_key",
            f"There is no key file at {setting}. Set MEADOWS_JWT_SECRET to the server's key file, "
            "or leave it unset and work in the server's folder.",
        )
    else:
        key, source = os.fsencode(setting), "MEADOWS_JWT_SECRET names no file, and as a key it"
    if len(key.strip()) < _MIN_KEY_BYTES:
        raise Refusal(
            "weak_key",
            f"{source} is shorter than {_MIN_KEY_BYTES} bytes. Give a longer one, or none to have one made.",
        )
    return key


def hub_key(setting: str | None, *, is_new_hub: bool) -> bytes:
    """A named file is made only for a hub with no logs. Later it is a slip, and a new key would end every token."""
    if setting is not None and _looks_like_path(setting) and not os.path.isfile(path := os.path.expanduser(setting)):
        if not is_new_hub:
            raise Refusal(
                "no_key",
                f"There is no key file at {setting}, but this hub has logs. Correct MEADOWS_JWT_SECRET, or put the key "
                "back. To end every token instead, write 32 or more random bytes to that file.",
            )
        if not os.path.isdir(os.path.dirname(path) or ".") or os.path.lexists(path):
            raise Refusal(
                "no_key",
                f"No key can be made at {setting}. In MEADOWS_JWT_SECRET, name a file in a folder that exists.",
            )
        _generate(Path(path))
    elif setting is None and not is_new_hub and not DEFAULT_KEY_FILE.exists():
        logging.getLogger("meadows").warning(
            "This hub has logs but no key, so one is made at %s. For earlier tokens to work, set MEADOWS_JWT_SECRET "
            "to the key that signed them.",
            DEFAULT_KEY_FILE,
        )
    return load_key(setting, create=True)


def _looks_like_path(value: str) -> bool:
    base64_key = re.fullmatch(r"(?=.*[A-Z])(?=.*[0-9])[A-Za-z0-9+][A-Za-z0-9+/]*=*", value)
    return not base64_key and bool(re.search(r"[/\\]|\.(key|pem|txt|secret)$", value))


def _generate(path: Path) -> None:
    """Linked into place when whole, so that two first runs at once agree on one key."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)  # mode 0600
    try:
        with open(descriptor, "w", encoding="ascii") as file:
            file.write(secrets.token_hex(32))
            file.flush()
            os.fsync(descriptor)
        try:
            os.link(draft, path)
        except OSError:
            if not path.exists():  # FAT and many shared folders have no hard links.
                os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
